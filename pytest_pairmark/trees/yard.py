"""The trees and seeds of one process, kept from race to race.

Idle disk use is bounded: one tree for each name that a race has used, and the last few seeds.
"""

import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

from ..process import watcher
from .scratch import delete_later, new_folder
from .seed import Recipe, Seed
from .slot import Slot

NAMES = ("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "mu", "nu")
BASE = "base"
KEPT_MARKER = ".kept-by-pairmark"
_SEEDS_KEPT = 3


class Yard:
    def __init__(self) -> None:
        self.scratch = new_folder()
        self._seeds: dict[str, Seed] = {}  # the most recently used last
        self._slots: dict[str, Slot] = {}

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def seed(self, recipe: Recipe, grow: Callable[[Path, Recipe], None]) -> Seed:
        key = recipe.model_dump_json()
        if (seed := self._seeds.pop(key, None)) is None:
            seed = Seed(self.folder())
            grow(seed.folder, recipe)
        self._seeds[key] = seed
        if len(self._seeds) > _SEEDS_KEPT:
            self._forget(self._seeds.pop(next(iter(self._seeds))))
        return seed

    def slot(self, name: str) -> Slot:
        if name not in self._slots:
            self._slots[name] = Slot(name, self.folder() / "index")
        return self._slots[name]

    def tidy_all_but(self, names: Collection[str]) -> None:
        for name in self._slots.keys() - names:
            self._slots[name].tidy()

    def keep(self, name: str) -> Path:
        """Hand a tree over to the user, as it is."""
        slot = self._slots.pop(name)
        slot.root.mkdir(exist_ok=True)
        (slot.root / KEPT_MARKER).touch()
        watcher.delete_at_exit(slot.root, doomed=False)
        return slot.path

    def abandon(self, name: str) -> None:
        """Never use a tree again: something may still write to it, or a reset stopped half way."""
        if slot := self._slots.pop(name, None):
            delete_later(slot.root)

    def _forget(self, seed: Seed) -> None:
        for name in [name for name, slot in self._slots.items() if slot.seed is seed]:
            self.abandon(name)
        delete_later(seed.folder)
