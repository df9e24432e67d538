"""The folder in the store that keeps installed dependencies, for all commits with equal declarations."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from ..ecosystems.recipes import Recipe
from ..errors import PairmarkError
from ..store import Store
from ..tasks.fingerprint import digest
from ..workspace.paths import remove

_FOLDER = "dependencies"
_LOCKED = "locked"  # in place of a day
_IN_USE = "dependencies.lock"
_COMPLETE = "complete"


class DependencyCache:
    """It has a folder for each set of declarations, and in that an entry for each day."""

    def __init__(self, home: Path) -> None:
        self._store = Store(home)
        self.path = self._store.root / _FOLDER

    def entry(self, recipe: Recipe, day: date) -> Path:
        return self.path / digest(recipe.inputs) / (_LOCKED if recipe.is_locked else str(day))

    def holds(self, recipe: Recipe, day: date) -> bool:
        return (self.entry(recipe, day) / _COMPLETE).exists()

    def days(self, recipe: Recipe) -> list[date]:
        """The days as of which an install of these declarations was begun."""
        locks = (self.path / digest(recipe.inputs)).glob("????-??-??.lock")
        return [date.fromisoformat(lock.stem) for lock in locks]

    @contextmanager
    def filling(self, entry: Path) -> Iterator[bool]:
        """Hold an entry against other workers. If it is missing, give True and an empty folder to fill."""
        self._store.make(_FOLDER, entry.parent.name)
        with entry.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (entry / _COMPLETE).exists():
                yield False
                return
            remove(entry)  # an install was cut short
            entry.mkdir()
            yield True
            (entry / _COMPLETE).touch()

    def hold(self) -> int:
        """Keep `empty` away until the file descriptor that this returns is closed."""
        descriptor = os.open(self._store.make() / _IN_USE, os.O_RDWR | os.O_CREAT, 0o666)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        return descriptor

    def empty(self) -> int:
        """Remove every entry, and return how many there were. Raise PairmarkError if any may be in use."""
        if not self.path.exists():
            return 0
        with (self._store.root / _IN_USE).open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise PairmarkError(f"{self.path} is in use: wait for mining or the run to end") from None
            return self._remove_entries()

    def _remove_entries(self) -> int:
        marks = list(self.path.glob(f"*/*/{_COMPLETE}"))
        for mark in marks:  # first, so that no half of an entry is ever used
            mark.unlink()
        remove(self.path)
        return len(marks)
