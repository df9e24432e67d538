"""What compilers have cached while the checks ran on a base, for later checks to start from.

A seal's HOME is empty, so Go would compile its whole library for each tree. An agent never gets this cache,
as it may hold a later commit's code. Nothing that a patch has compiled gets into it.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .paths import copy, remove

_MOST_BYTES = 1 << 30  # beyond this it stops growing, as each tree gets a copy


class BuildCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def lent(self, place: Path, *, is_base: bool) -> Iterator[None]:
        """Have a copy at a place beside a tree. What a base adds to it is kept."""
        if not os.path.lexists(place):
            if self._folder.exists():
                copy(self._folder, place)
            else:
                place.mkdir()
        yield
        if is_base and 0 < _size(place) < _MOST_BYTES:
            remove(self._folder)
            copy(place, self._folder)


def _size(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*"))
