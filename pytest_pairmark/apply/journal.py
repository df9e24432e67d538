"""The record of an apply that is under way, and how to finish or undo one from that record alone.

This file is also a program: it waits until the process that applies has ended, however that happens, and
then cleans up after it. So it imports only the standard library.
"""

import json
import os
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

FOLDER = ".pairmark-apply"  # in the checkout, so that a file moves in or out by a rename
LOCK_TEXT = b"pairmark apply\n"  # tells our `index.lock` from one of git's


@dataclass(frozen=True)
class Places:
    """Where an apply keeps its files."""

    repo: Path
    index: Path | None  # the user's; None in a folder that is no repo

    @property
    def folder(self) -> Path:
        return self.repo / FOLDER

    @property
    def journal(self) -> Path:
        return self.folder / "journal.json"

    @property
    def old(self) -> Path:
        """The user's files, once they are replaced or removed."""
        return self.folder / "old"

    @property
    def new(self) -> Path:
        """The new files, until they are in place."""
        return self.folder / "new"

    @property
    def pending(self) -> Path:
        """The next index. The apply has taken place once this file is gone."""
        return Path(f"{self.index}.pairmark") if self.index else self.folder / "pending"

    @property
    def lock(self) -> Path | None:
        return Path(f"{self.index}.lock") if self.index else None


class Journal(NamedTuple):
    """The steps of an apply, in their order."""

    moved_out: list[str]
    folders_made: list[str]
    moved_in: dict[str, list[int] | None]  # with each file's stamp


def stamp(path: Path) -> list[int] | None:
    """What an edit of a file would change; None if there is no file."""
    try:
        facts = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return [facts.st_mode, facts.st_size, facts.st_mtime_ns]


def settle(places: Places) -> list[str]:
    """Undo an apply unless it has taken place, and remove its files. This can be repeated at any point.

    Return the files that could not be put back, because others are in their place. They stay in `old`.
    """
    stranded = []
    if places.journal.exists():
        journal = Journal(**json.loads(places.journal.read_bytes()))
        drafts_remain = any(os.path.lexists(places.new / path) for path in journal.moved_in)
        if places.pending.exists() or drafts_remain:
            stranded = _undo(places, journal)
        else:
            _remove_emptied_folders(places.repo, journal.moved_out)
    if not stranded:
        places.journal.unlink(missing_ok=True)
        places.pending.unlink(missing_ok=True)
        Path(f"{places.pending}.lock").unlink(missing_ok=True)
        shutil.rmtree(places.folder, ignore_errors=True)
    with suppress(FileNotFoundError):
        if places.lock and places.lock.read_bytes() == LOCK_TEXT:
            places.lock.unlink()
    return stranded


def _undo(places: Places, journal: Journal) -> list[str]:
    for path, written in journal.moved_in.items():
        is_in_place = not os.path.lexists(places.new / path)
        if is_in_place and stamp(places.repo / path) == written:
            (places.repo / path).rename(places.new / path)
    for folder in reversed(journal.folders_made):
        with suppress(OSError):  # it was never made, or it holds a file of the user's by now
            (places.repo / folder).rmdir()
    stranded = []
    for path in journal.moved_out:
        if not os.path.lexists(places.old / path):
            continue
        if os.path.lexists(places.repo / path) or not (places.repo / path).parent.is_dir():
            stranded.append(path)
        else:
            (places.old / path).rename(places.repo / path)
    return stranded


def _remove_emptied_folders(repo: Path, paths: list[str]) -> None:
    """As git does. It too spares the folder that the user is in."""
    for folder in {(repo / path).parent for path in paths}:
        with suppress(OSError):
            while folder not in (repo, Path.cwd()):
                folder.rmdir()
                folder = folder.parent


if __name__ == "__main__":
    sys.stdin.read()
    repo, index = sys.argv[1:]
    with suppress(OSError, ValueError, TypeError):  # the next apply tries again, and says what is wrong
        settle(Places(Path(repo), Path(index) if index else None))
