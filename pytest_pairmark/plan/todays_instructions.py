"""Mined tasks start from old commits. Their agents get today's instruction files, and what those import."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..agents import INSTRUCTION_FILES
from ..agents.imports import imports_of, is_prose
from ..model import Task
from ..workspace.git import GitError, users
from ..workspace.paths import inside, is_below
from .instructions import checkout_id

_NAMES = (*INSTRUCTION_FILES, "AGENTS.override.md")
_PATTERNS = [f":(glob)**/{name}" for name in (*_NAMES, ".claude/rules/**/*.md")]
_PATCHED = re.compile(r"^(?:--- a/|\+\+\+ b/|rename from |rename to )(.+?)\t?$", re.MULTILINE)


class TodaysInstructions:
    """The instruction files of one checkout, read once."""

    def __init__(self, repo: Path) -> None:
        self._repo = repo
        self._git = users(repo)

    def given_to(self, task: Task) -> Task:
        """The task with its `instructions`, and with the imports that must stay as its base has them."""
        of_entries = {path for agent in task.agents for path in agent.imports}
        if not (task.base and (task.mined or of_entries)):
            return task.but(kept_as_in_base=[path for path in of_entries if not is_prose(path)])
        with suppress(GitError):  # the race itself says what is wrong with its base
            imports = {*of_entries, *(self._imports if task.mined else ())}
            in_base = self._ids_in(task.base, [*_PATTERNS, *_literally(imports)])
            # Below the top, a file with an instruction file's name may be a part of the product.
            kept = _not_to_lay(task, {*imports, *(path for path in (*self._own, *in_base) if "/" in path)})
            task = task.but(kept_as_in_base=kept)
            if task.mined:
                left_alone = {*kept, *of_entries.difference(self._ids)}
                return task.but(instructions=self._differences(task, in_base, left_alone))
        return task

    def _differences(
        self, task: Task, in_base: dict[str, str], left_alone: Collection[str]
    ) -> dict[str, Path | None]:
        """By path, today's file where the base has another or none, and None where only the base has one."""
        omitted = inside(task.repo, task.races_folders)
        return {
            path: self._repo / path if path in self._ids else None
            for path in sorted({*self._ids, *in_base})
            if self._ids.get(path) != in_base.get(path)
            and path not in left_alone
            and not is_below(path, omitted)
        }

    def read(self, path: str) -> bytes | None:
        """The content of a file that an instruction may import. An ignored one may hold secrets."""
        file = self._repo / path
        if not (os.path.isfile(file) and os.access(file, os.R_OK)):  # noqa: PTH113 (any word may be asked for)
            return None
        if not path.endswith(".md") and self._git.fields(
            "ls-files", "-z", "-co", "--exclude-standard", "--", *_literally([path])
        ) != [path]:
            return None
        return file.read_bytes()

    @cached_property
    def _own(self) -> list[str]:
        """The instruction files: those at the top even if git ignores them."""
        listed = self._git.fields("ls-files", "-z", "-co", "--exclude-standard", "--", *_PATTERNS)
        return [path for path in dict.fromkeys([*_NAMES, *listed]) if (self._repo / path).is_file()]

    @cached_property
    def _imports(self) -> list[str]:
        imports = imports_of(self._own, self.read)
        targets = inside(self._repo, [(self._repo / path).resolve() for path in (*self._own, *imports)])
        return sorted({*imports, *targets} - {*self._own})  # a link is as new as the file behind it

    @cached_property
    def _ids(self) -> dict[str, str]:
        """The id that git would give each instruction file and import."""
        return {path: checkout_id(self._git, path) or "" for path in (*self._own, *self._imports)}

    def _ids_in(self, revision: str, pathspecs: list[str]) -> dict[str, str]:
        """The id of each file of a revision that matches. Unlike `ls-tree`, a diff takes patterns."""
        fields = self._git.fields(
            "diff-tree", "-r", "-z", "--end-of-options", self._empty_tree, revision, "--", *pathspecs
        )
        return {path: facts.split()[3] for facts, path in zip(fields[::2], fields[1::2], strict=True)}

    @cached_property
    def _empty_tree(self) -> str:
        return self._git.text("hash-object", "-t", "tree", "--stdin", input=b"")


def _not_to_lay(task: Task, paths: Iterable[str]) -> list[str]:
    """The files whose later version would give the answer away, or would not fit the base's code."""
    answer = set(task.hidden_files())
    if task.solution:
        answer.update(_PATCHED.findall(task.solution.read_bytes().decode(errors="replace")))
    return sorted(path for path in paths if path in answer or not is_prose(path))


def _literally(paths: Iterable[str]) -> list[str]:
    return [f":(literal){path}" for path in paths]
