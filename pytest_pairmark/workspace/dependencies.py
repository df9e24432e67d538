"""What a tree needs beside the base: installed packages, carried files and what lies around the repo."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import PairmarkError
from .originals import LiveOriginal, Original
from .python import Python, installed_packages
from .relocate import Relocation

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "MYPYPATH")


@dataclass(frozen=True)
class Dependencies:
    """What to copy into a tree. A place is a path from the top of the tree, which may start with `../`."""

    copies: dict[str, Path] = field(default_factory=dict)  # for each place, where the user has it
    origins: dict[Path, str] = field(default_factory=dict)  # folders whose path the copies may hold
    python: Python | None = None
    originals: dict[str, Original] = field(default_factory=dict)  # for each place, what to copy from
    overlays: dict[str, LiveOriginal] = field(default_factory=dict)  # the places that a sandbox mounts
    borrowed: tuple[Path, ...] = ()  # folders outside the tree that the copies refer to
    output_folders: dict[str, str] = field(default_factory=dict)  # variables, each naming a place
    checkout_name: str | None = None
    borrowed_packages: frozenset[str] = field(default=frozenset(), compare=False)  # as the race found them

    def original(self, place: str) -> Original:
        """What a place is copied from."""
        return self.originals.get(place) or Original(self.copies[place])

    def refuse_changed(self) -> None:
        """Raise an error if what trees read in place has changed: an overlay or a borrowed Python."""
        for original in self.overlays.values():
            original.refuse_changed()
        if changed := installed_packages(self.python) ^ self.borrowed_packages:
            raise PairmarkError(
                f"{min(changed)} was installed or removed during the race, so its contestants did not have "
                "the same dependencies: resume the run"
            )

    def relocation(self, tree: Path) -> Relocation:
        """What turns the user's paths into those of a tree."""
        moves = {origin: Path(os.path.normpath(tree / place)) for origin, place in self.origins.items()}
        return Relocation(moves)

    def environment(self, tree: Path) -> dict[str, str | None]:
        """The variables that point commands at a tree's own dependencies."""
        relocation = self.relocation(tree)
        env: dict[str, str | None] = {"GIT_CEILING_DIRECTORIES": str(tree.parent)}
        for name in _SEARCH_PATHS:
            if name in os.environ:
                folders = [_in_tree(folder, relocation) for folder in os.environ[name].split(os.pathsep)]
                env[name] = os.pathsep.join(folders)
        if self.python:
            venv = relocation.text(str(self.python.folder))
            folders = [f"{venv}/bin", env.get("PATH") or "", *self.python.programs]
            env["PATH"] = os.pathsep.join(filter(None, folders))
            env["VIRTUAL_ENV"] = venv
            env["UV_PROJECT_ENVIRONMENT"] = venv
        for name, place in self.output_folders.items():
            env[name] = str(tree / place)
        return env


def _in_tree(folder: str, relocation: Relocation) -> str:
    """A folder of a search path as a tree has it, or else as the user has it."""
    if folder.startswith("../"):
        folder = os.path.abspath(folder)  # noqa: PTH100 (a link on the way must stay)
    moved = relocation.text(folder)
    return moved if moved != folder and Path(moved).exists() else folder
