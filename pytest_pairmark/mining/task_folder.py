"""The folder that `mine` writes to: task files, their hidden tests and solutions, and the defaults."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..agents import CLIS
from ..errors import PairmarkError
from ..model import Check, Overrides, Task
from ..model.task import HIDDEN_SUFFIX
from ..selection import TASK_SUFFIXES, git_top
from ..step.hooks import Hooks
from ..store import write_whole
from ..tasks.document import as_yaml
from ..tasks.layers import defaults_in
from ..tasks.loader import Loader
from ..text import one_line
from ..workspace.git import SYMLINK
from ..workspace.paths import clear, discard
from .commits import Commit
from .prompt import Prompt

_DEFAULTS = """\
# A mined task measures the agents. That none of them solves it is a result, not a failure.
expect:
  solved: optional
"""
_CARRY_REMARK = "# The tests need these generated files, which git ignores.\n"
_PRETTIER_SETTINGS = '{ "requirePragma": true }\n'  # Prettier then leaves this folder alone


def write_materials(commit: Commit, folder: Path) -> tuple[Path, Path]:
    """Write a commit's hidden tests and its solution into an empty folder. Return the paths of both."""
    hidden, solution = folder / "hidden", folder / "solution.diff"
    for path in commit.tests:
        # With the suffix, the project's own test runners and linters pass it by.
        file = hidden / f"{path}{HIDDEN_SUFFIX}"
        file.parent.mkdir(parents=True, exist_ok=True)
        content = commit.after(path) or b""
        if commit.modes[path] == SYMLINK:
            file.symlink_to(os.fsdecode(content))
        else:
            file.write_bytes(content)
            file.chmod(int(commit.modes[path][-3:], 8))
    solution.write_bytes(commit.diff(commit.rest))
    return hidden, solution


class TaskFolder:
    def __init__(
        self, path: Path, repo: Path, races_folders: list[Path], hooks: Hooks, author: str | None
    ) -> None:
        """`author` names the agent that drafts prompts. It becomes the judge of `pattern`."""
        self.path = path
        self._repo = repo
        self._races_folders = races_folders
        self._hooks = hooks
        self._author = author
        self._write_defaults()
        self._load_pattern()
        files = [file for folder in races_folders for file in folder.rglob("[!_]*") if file.is_file()]
        tasks = [file for file in files if file.suffix.lower() in TASK_SUFFIXES]
        self._known = "\n".join(f"{file.name}\n{file.read_text('utf-8', 'replace')}" for file in tasks)

    def has(self, commit: Commit) -> bool:
        """Whether a task was made from it, however that has been edited, renamed or moved since."""
        short_id = commit.id[:7]
        marks = rf"""x-commit: ["']?{commit.id}|-{short_id}\.(diff|yaml)\b"""
        return short_id in self._known and re.search(marks, self._known) is not None

    def carry(self, paths: Sequence[str]) -> bool:
        """Add `carry` to this folder's defaults. False if they have one already, which is the user's."""
        defaults = defaults_in(self.path)
        if defaults is None or "carry" in defaults.keys.model_fields_set:
            return False
        file = defaults.document.path
        if not file.read_bytes().startswith(_DEFAULTS.encode()):
            return False
        line = as_yaml({"carry": [*self.pattern.carry, *paths]})
        write_whole(file, f"{file.read_text('utf-8').rstrip()}\n{_CARRY_REMARK}{line}")
        self._load_pattern()
        return True

    def add(self, commit: Commit, trial: Task, prompt: Prompt, checks: list[Check] | None) -> str:
        """Write the task whose materials `trial` has, and return its file's name."""
        assert trial.hidden
        assert trial.solution
        hidden, solution = f"_hidden/{commit.stem}", f"_patches/{commit.stem}.diff"
        for name in ("_hidden", "_patches"):  # other workers write here too
            (self.path / name).mkdir(exist_ok=True)
        shutil.copytree(trial.hidden, clear(self.path, hidden), symlinks=True)
        shutil.copyfile(trial.solution, clear(self.path, solution))
        keys = {
            "prompt": f"{prompt.text}\n",
            "base": commit.parent,
            "hidden": hidden,
            "solution": solution,
            "allow": trial.allow,
            "x-commit": commit.id,
            **self._own_keys,
            "checks": {check.name: check.run for check in checks or ()},
            "marks": [*self.pattern.marks, "review"] if prompt.doubts else [],
        }
        remarks = "".join(f"# Review: {one_line(why)}.\n" for why in prompt.doubts)
        name = f"{commit.stem}.yaml"
        write_whole(self.path / name, remarks + as_yaml({key: value for key, value in keys.items() if value}))
        return name

    def _write_defaults(self) -> None:
        if any(self.path.glob("_defaults.*")):
            return
        self.path.mkdir(parents=True, exist_ok=True)
        write_whole(self.path / "_defaults.yaml", _DEFAULTS)
        if _uses_prettier(self._repo):
            write_whole(self.path / ".prettierrc", _PRETTIER_SETTINGS)

    def _load_pattern(self) -> None:
        """`pattern` is a task with all that the defaults give, and nothing of a commit."""
        task = self._load()
        self._own_keys: dict[str, Any] = {}
        if task.repo != self._repo or not git_top(self.path):
            self._own_keys["repo"] = os.path.relpath(self._repo, self.path)
        if task.expect.solved != "optional":
            self._own_keys["expect"] = {"solved": "optional"}
        # With no author, only the project's own code runs. That is sealed only where it is demanded.
        seal = "false" if task.seal == "auto" and not self._author else task.seal
        self.pattern = task.but(repo=self._repo, agents=[], sandboxed=False, seal=seal, mined=True)

    def _load(self) -> Task:
        name = f"_trial-{os.getpid()}.yaml"  # as data, it is never raced
        path = self.path / name
        loader = Loader(self._races_folders, CLIS, Overrides(judges=[self._author] if self._author else []))
        outside = {} if git_top(self.path) else {"repo": str(self._repo)}
        write_whole(path, as_yaml({"prompt": "none yet", **outside}))
        try:
            return loader.load(path, self._hooks.roles())
        except PairmarkError as error:
            raise PairmarkError(str(error).replace(f"{path}: --pairmark-judges", "--draft")) from None
        finally:
            discard(self.path, name)


def _uses_prettier(repo: Path) -> bool:
    return (repo / "node_modules/prettier").exists() or any(repo.glob("*prettier*"))
