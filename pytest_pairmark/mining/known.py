"""The tasks that earlier calls of `mine` have made, however they were edited, renamed or moved since."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..selection import TASK_SUFFIXES
from ..text import read_text
from .commits import Commit

_MARKS = re.compile(r"(?m)^marks:.*(?:\n[ -].*)*")


class KnownTasks:
    def __init__(self, races_folders: Sequence[Path]) -> None:
        files = {file for folder in races_folders for file in folder.rglob("[!_]*") if file.is_file()}
        tasks = [file for file in files if file.suffix.lower() in TASK_SUFFIXES]
        self._texts = [f"{file.name}\n{read_text(file)}" for file in tasks]
        self._all = "\n".join(self._texts)

    def has(self, commit: Commit) -> bool:
        """Whether a task was made from it, or from a copy of it."""
        return _names(self._all, commit)

    def count_ready(self, commits: Iterable[Commit]) -> tuple[int, int]:
        """How many mined tasks a comparison would race: of these commits, and of any others."""
        ready = [text for text in self._texts if "x-commit:" in text and not _is_held_back(text)]
        joined = "\n".join(ready)
        own = sum(_names(joined, commit) for commit in commits)
        return own, max(len(ready) - own, 0)


def _names(text: str, commit: Commit) -> bool:
    ids = [oid for oid in (commit.id, *commit.copies) if oid[:7] in text]
    return any(re.search(rf"""x-commit: ["']?{oid}|-{oid[:7]}\.(diff|yaml)\b""", text) for oid in ids)


def _is_held_back(text: str) -> bool:
    return any(re.search(r"\b(review|skip)\b", marks) for marks in _MARKS.findall(text))
