"""From one commit to one validated task file."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..agents import CLIS
from ..engine.preflight import refuse_unready
from ..errors import PairmarkError
from ..grading import kinds
from ..grading.cases import red_checks
from ..model import Check, Overrides, Task
from ..selection import TASK_SUFFIXES
from ..store import write_whole
from ..tasks.document import as_yaml
from ..tasks.loader import Loader
from ..text import one_line, slug
from ..workspace.git import SYMLINK
from ..workspace.paths import discard
from .commits import Commit
from .draft import draft
from .narrow import narrower
from .prompt import Prompt, prompt_for
from .validator import GreenBaseError, TaskValidator, UnsolvedError

_MOST_FILES, _MOST_LINES = 30, 1000
_DEFAULTS = """\
# A mined task measures the agents. That none of them solves it is a result, not a failure.
expect:
  solved: optional
"""
_FENCE = "_hidden/conftest.py"
_FENCE_TEXT = """\
# These tests belong to old commits. A pytest without the pairmark plugin would collect them.
collect_ignore_glob = ["*"]
"""


class DroppedError(Exception):
    """Why a commit makes no task."""


class Miner:
    def __init__(self, validator: TaskValidator, out: Path, folders: list[Path], author: str | None) -> None:
        self._validator, self._out, self._drafts = validator, out, author is not None
        overrides = Overrides(judges=[author] if author else [])
        self._loader = Loader(folders, CLIS, overrides)
        files = (file for folder in folders for file in folder.rglob("[!_]*") if file.is_file())
        self._known = b"\n".join(file.read_bytes() for file in files if file.suffix.lower() in TASK_SUFFIXES)

    def has(self, commit: Commit) -> bool:
        """Whether a task was made from it, however that has been edited, renamed or moved since."""
        stem = _stem(commit)
        marks = (f"x-commit: {commit.id}", f"x-commit: '{commit.id}'", f"_patches/{stem}.diff")
        return any(mark.encode() in self._known for mark in marks) or (self._out / f"{stem}.yaml").exists()

    def mine(self, commit: Commit) -> str:
        """Write its task and say what was kept. Nothing is left of a commit that is dropped."""
        if len(commit.rest) > _MOST_FILES or len(commit.added_lines(commit.code)) > _MOST_LINES:
            raise DroppedError(f"it changes over {_MOST_FILES} files or adds over {_MOST_LINES:,} lines")
        stem = _stem(commit)
        trial = f"_{stem}.yaml"  # as data, it is never raced
        with ExitStack() as undo:
            for path in (f"_hidden/{stem}", f"_patches/{stem}.diff", trial):
                undo.callback(discard, self._out, path)
            keys = self._write_materials(commit, stem)
            task = self._load(trial, keys)
            if task.repo != commit.repo:
                keys["repo"] = os.path.relpath(commit.repo, self._out)
            if task.expect.solved != "optional":
                keys["expect"] = {"solved": "optional"}
            task = self._load(trial, keys).but(repo=commit.repo)
            for author in task.judges:
                refuse_unready(author, full_auto=False)
            try:
                if checks := self._validated(task, commit):
                    keys["checks"] = {check.name: _as_keys(check) for check in checks}
            except GreenBaseError:
                raise DroppedError("the checks pass without its code") from None
            except PairmarkError as error:
                raise DroppedError(error) from None
            prompt = self._prompt(task, commit)
            write_whole(self._out / f"{stem}.yaml", _task_file(keys, prompt))
            undo.pop_all()
        if any(path.endswith(".py") for path in commit.tests) and not (self._out / _FENCE).exists():
            write_whole(self._out / _FENCE, _FENCE_TEXT)
        discard(self._out, trial)
        remarks = [*["with narrowed checks"] * bool(checks), *(f"review it: {why}" for why in prompt.doubts)]
        return "; ".join([f"kept as {stem}.yaml", *remarks])

    def _write_materials(self, commit: Commit, stem: str) -> dict[str, Any]:
        if not any(self._out.glob("_defaults.*")):
            write_whole(self._out / "_defaults.yaml", _DEFAULTS)
        discard(self._out, f"_hidden/{stem}")
        modes = commit.git.listing(commit.id)
        for path in commit.tests:
            file, content = self._out / "_hidden" / stem / path, commit.after(path) or b""
            file.parent.mkdir(parents=True, exist_ok=True)
            if modes[path].mode == SYMLINK:
                file.symlink_to(os.fsdecode(content))
            else:
                file.write_bytes(content)
                file.chmod(int(modes[path].mode[-3:], 8))
        (self._out / "_patches").mkdir(exist_ok=True)
        (self._out / "_patches" / f"{stem}.diff").write_bytes(commit.diff(commit.rest))
        keys = {"base": commit.parent, "hidden": f"_hidden/{stem}", "solution": f"_patches/{stem}.diff"}
        return {"prompt": "none yet", **keys, "allow": commit.allowed, "x-commit": commit.id}

    def _load(self, name: str, keys: dict[str, Any]) -> Task:
        path = self._out / name
        write_whole(path, as_yaml(keys))
        try:
            return self._loader.load(path, self._validator.hooks(path).roles())
        except PairmarkError as error:
            raise PairmarkError(str(error).replace(f"{path}: --pairmark-judges", "--draft")) from None

    def _validated(self, task: Task, commit: Commit) -> list[Check] | None:
        """None if the task is valid as it is, or else the narrower checks that make it so."""
        try:
            self._validator.validate(task)
        except UnsolvedError as unsolved:
            results = zip(unsolved.base.checks, unsolved.attempt.checks, strict=True)
            kept = (
                check if result.passed else self._narrower(task, commit, check) for check, result in results
            )
            checks = [check.but(optional=False) for check in kept if check]
            was_red = {result.name for result in red_checks(unsolved.base.results)}
            if checks == unsolved.base.checks or was_red.isdisjoint(check.name for check in checks):
                raise
            self._validator.validate(task.but(checks=checks))
            return checks
        return None

    def _narrower(self, task: Task, commit: Commit, check: Check) -> Check | None:
        tests = [os.path.relpath(path, task.workdir) for path in commit.tests if kinds.is_runnable_test(path)]
        if check.optional or not tests:
            return None
        seed = self._validator.checker(task).trees.template

        def read(path: str) -> bytes | None:
            return seed.read(os.path.normpath(f"{task.workdir}/{path}"))

        for command in narrower(self._validator.with_solution(task, check), tests, read):
            if self._validator.with_solution(task, narrow := check.but(run=command)).passed:
                return narrow
        return None

    def _prompt(self, task: Task, commit: Commit) -> Prompt:
        text = (
            draft(self._validator.checker(task), task.judges[0], commit) if self._drafts else commit.message
        )
        return prompt_for(commit, text)


def _stem(commit: Commit) -> str:
    return f"{slug(commit.subject.lower().replace('_', '-').replace('.', '-'), 50, 'task')}-{commit.id[:7]}"


def _as_keys(check: Check) -> object:
    keys = check.model_dump(include={"run", "junit", "timeout"}, exclude_none=True)
    return keys if len(keys) > 1 else check.run


def _task_file(keys: dict[str, Any], prompt: Prompt) -> str:
    keys = {key: value for key, value in keys.items() if value} | {"prompt": f"{prompt.text}\n"}
    remarks = "".join(f"# Review: {one_line(why)}.\n" for why in prompt.doubts)
    return remarks + as_yaml(keys | ({"marks": ["review"]} if prompt.doubts else {}))
