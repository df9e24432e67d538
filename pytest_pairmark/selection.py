"""Where the races are, and whether the user asked for them. Loaded by every pytest run: stdlib only."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

DEFAULT_FOLDERS = ("races",)
TASK_SUFFIXES = (".yaml", ".yml")
ONE_OFF_FOLDER = ".pairmark/tasks"  # where `pairmark "task"` writes its task files
STANDALONE = "PAIRMARK_STANDALONE"  # set by the `pairmark` command, whose Python need not be the project's


def git_top(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), None)


def races_folders(names: Sequence[str], rootdir: Path, near: Iterable[Path] = ()) -> list[Path]:
    """The races folders at the rootdir, and at the top of the repos that hold it or the paths `near`."""
    tops = dict.fromkeys([rootdir, *filter(None, map(git_top, (rootdir, *near)))])
    folders = (Path(os.path.normpath(top / name)) for top in tops for name in (*names, ONE_OFF_FOLDER))
    return list(dict.fromkeys(folder for folder in folders if folder.is_dir()))


def folder_of(path: Path, folders: Iterable[Path]) -> Path | None:
    """The races folder that a path is, or lies in."""
    return next((folder for folder in folders if path.is_relative_to(folder)), None)


def is_data(path: Path, folder: Path) -> bool:
    return any(part.startswith("_") for part in path.relative_to(folder).parts)


def is_task(path: Path, folder: Path) -> bool:
    # Editors and macOS leave dot-files beside a task.
    return (
        path.suffix.lower() in TASK_SUFFIXES and not path.name.startswith(".") and not is_data(path, folder)
    )
