"""Names that differ only in what some disks ignore: case, and how an accent is encoded."""

import os
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..workspace.paths import folders_of


def folded(path: str) -> str:
    """What all spellings of a path have in common."""
    return unicodedata.normalize("NFC", path).casefold()


def is_respelt(top: Path, old: str | None, new: str) -> bool:
    """Whether the disk takes a new path for an old one, as in `git mv readme README`."""
    try:
        return old is not None and os.path.samestat((top / old).lstat(), (top / new).lstat())
    except OSError:
        return False


def respell_folders(top: Path, removed: Collection[str], present: Collection[str]) -> None:
    """Give a folder its new spelling, once none of the `present` files has the old one."""
    needed = folders_of(present)
    old_names = {folded(folder): folder for folder in folders_of(removed) - needed}
    for folder in sorted(needed):
        if is_respelt(top, old := old_names.get(folded(folder)), folder):
            with suppress(OSError):  # the patch is applied, and the disk finds its files either way
                (top / str(old)).rename(top / folder)
