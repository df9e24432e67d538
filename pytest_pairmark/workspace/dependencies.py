"""What a tree needs beside the base: installed packages, carried files and what lies around the repo."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..errors import PairmarkError
from ..model import Task
from .originals import LiveOriginal, Original
from .relocate import PathHolders, Relocation
from .template import RepoTemplate

if TYPE_CHECKING:
    from .workspace import Workspace

# It runs a shell command as a sealed install. It returns the end of the output if that fails, or else None.
Installer = Callable[["Workspace", str], str | None]

_MISE_TRUST = "MISE_TRUSTED_CONFIG_PATHS"


@dataclass(frozen=True)
class Installed:
    """What one ecosystem has installed for a project. Its paths are the user's, and a tree's follow them."""

    places: Sequence[str] = ()  # in the checkout
    elsewhere: Mapping[str, Path] = field(default_factory=dict)  # by the place for it, if it is in no other
    variables: Mapping[str, str] = field(default_factory=dict)
    programs: Sequence[str] = ()  # folders for the start of PATH
    borrowed_programs: Sequence[str] = ()  # folders for its end, which are used where they are
    borrowed_packages: Sequence[str] = ()  # folders that are used where they are too
    package_record: str = "*"  # a glob for what names a package with its version in those
    cache: Path | None = None  # the folder of ours that holds all of `elsewhere`, if it is not the user's

    def list_borrowed(self) -> frozenset[Path]:
        """The records of the borrowed packages, as they are now."""
        folders = map(Path, self.borrowed_packages)
        return frozenset(record for folder in folders for record in folder.glob(self.package_record))


@dataclass(frozen=True)
class Dependencies:
    """What to copy into a tree. A place is a path from the top of the tree, which may start with `../`."""

    copies: dict[str, Path] = field(default_factory=dict)  # for each place, where the user has it
    origins: dict[Path, str] = field(default_factory=dict)  # folders whose path the copies may hold
    installed: Sequence[Installed] = ()
    holders: PathHolders = field(default_factory=PathHolders)
    originals: dict[str, Original] = field(default_factory=dict)  # for each place, what to copy from
    overlays: dict[str, LiveOriginal] = field(default_factory=dict)  # the places that a sandbox mounts
    borrowed: tuple[Path, ...] = ()  # folders outside the tree that the copies refer to
    checkout_name: str | None = None
    borrowed_packages: frozenset[Path] = field(default=frozenset(), compare=False)  # as the race found them
    # By tree. Each remembers where the folders of the search paths lead, which every step asks again.
    _for_variables: dict[Path, Relocation] = field(default_factory=dict, init=False, compare=False)

    def original(self, place: str) -> Original:
        """What a place is copied from."""
        return self.originals.get(place) or Original(self.copies[place])

    def refuse_changed(self) -> None:
        """Raise an error if what trees read in place has changed: an overlay or borrowed packages."""
        for original in self.overlays.values():
            original.refuse_changed()
        now = {record for each in self.installed for record in each.list_borrowed()}
        if changed := now ^ self.borrowed_packages:
            raise PairmarkError(
                f"{min(changed)} was installed or removed during the race, so its contestants did not have "
                "the same dependencies: resume the run"
            )

    def relocation(self, tree: Path) -> Relocation:
        """What turns the user's paths into those of a tree."""
        moves = {origin: Path(os.path.normpath(tree / place)) for origin, place in self.origins.items()}
        return Relocation(moves, self.holders)

    def environment(self, tree: Path) -> dict[str, str | None]:
        """The variables that point commands at a tree's own dependencies."""
        relocation = self._for_variables.get(tree) or self.relocation(tree)
        self._for_variables[tree] = relocation
        env: dict[str, str | None] = {"GIT_CEILING_DIRECTORIES": str(tree.parent)}
        # mise trusts a project's settings by their path, and its shims fail in any other.
        env[_MISE_TRUST] = os.pathsep.join(filter(None, [str(tree), os.environ.get(_MISE_TRUST)]))
        for name in ("PATH", *self.holders.variables):
            if name in os.environ:
                folders = [_in_tree(folder, relocation) for folder in os.environ[name].split(os.pathsep)]
                env[name] = os.pathsep.join(folders)
        for each in self.installed:
            env |= {name: relocation.text(value) for name, value in each.variables.items()}
            if each.programs:
                folders = [
                    *map(relocation.text, each.programs),
                    env.get("PATH") or "",
                    *each.borrowed_programs,
                ]
                env["PATH"] = os.pathsep.join(filter(None, folders))
        return env


class Environment(Protocol):
    """Where the dependencies of trees come from."""

    def fix_carried(self, task: Task) -> None:
        """Have every later tree get a task's carried files as they are now."""

    def dependencies(
        self, task: Task, template: RepoTemplate, install: Installer, *, overlay: bool = False
    ) -> Dependencies:
        """A task's dependencies. With `overlay`, large installed folders are left for a sandbox to mount."""


def _in_tree(folder: str, relocation: Relocation) -> str:
    """A folder of a search path as a tree has it, or else as the user has it."""
    if folder.startswith("../"):
        folder = os.path.abspath(folder)  # noqa: PTH100 (a link on the way must stay)
    moved = relocation.text(folder)
    return moved if moved != folder and Path(moved).exists() else folder
