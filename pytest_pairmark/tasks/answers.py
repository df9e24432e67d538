"""Where the task files of a races folder keep their answers, whichever of them are being raced."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from ..errors import PairmarkError
from ..selection import TASK_SUFFIXES
from .layers import KeyFile


def answers_of_all_tasks(folders: Iterable[Path]) -> set[Path]:
    """Every `hidden`, `solution` and `patch` that a task or a `_defaults.yaml` names, without links."""
    files = (file for folder in folders for file in _yaml_files(folder))
    return {answer for file in files for answer in _answers_in(file.path, file.stat().st_mtime_ns)}


def _yaml_files(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    for entry in list(os.scandir(folder)):
        if entry.is_file() and entry.name.lower().endswith(TASK_SUFFIXES):
            yield entry
        elif entry.is_dir(follow_symlinks=False) and not entry.name.startswith("_"):
            yield from _yaml_files(entry.path)


@cache
def _answers_in(file: str, version: int) -> list[Path]:
    """Those of one file. `version` is only there to have a changed file read again."""
    try:
        keys = dict(KeyFile.read(Path(file)).keys)
    except (PairmarkError, OSError):
        return []  # it is no task, or its own race reports the mistake
    named = [keys["hidden"], keys["solution"], *(entry.patch for entry in keys["agents"] or ())]
    return [path.resolve() for path in named if path]
