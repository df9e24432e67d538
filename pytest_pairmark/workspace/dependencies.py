"""What a tree needs beside the base: installed packages, carried files and what lies around the repo."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from ..errors import PairmarkError
from ..model import Task
from . import above, beside, cargo, python, source, yarn
from .originals import LiveOriginal, Original, private_copy
from .paths import folders_of, inside, is_below, name_of, parent_of
from .python import Python
from .relocate import Relocation
from .template import RepoTemplate

BESIDE_THE_TREE = "../venv"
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

    def original(self, place: str) -> Original:
        """What a place is copied from."""
        return self.originals.get(place) or Original(self.copies[place])

    def refuse_changed(self) -> None:
        """Raise an error if the user has changed a folder that trees see through an overlay."""
        for original in self.overlays.values():
            original.refuse_changed()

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
    return moved if Path(moved).exists() else folder


class DependencyFinder:
    """Finds the dependencies of tasks. Its first look at any part of the user's disk holds for the run."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._exists = cache(os.path.exists)
        self._environments_in = cache(python.environments_in)
        self._own_environment = cache(python.own_environment)
        self._settings_above = cache(above.settings_above)
        self._node_modules_above = cache(above.node_modules_above)
        self._parts_to_copy = cache(beside.parts_to_copy)
        self._matches = cache(_matches)
        self._private_copy = cache(partial(private_copy, scratch=scratch))
        self._originals: dict[Path, LiveOriginal] = {}
        self._beside: dict[tuple[Path, str, str], list[str]] = {}

    def fix_carried(self, task: Task) -> None:
        """Copy a task's carried files as they are now. A problem with them is left for its race to report."""
        with suppress(OSError, PairmarkError):
            self._carried(task)

    def find(self, task: Task, template: RepoTemplate, *, overlay: bool = False) -> Dependencies:
        """A task's dependencies. With `overlay`, large installed folders are left for a sandbox to mount."""
        repo = task.repo
        environments = self._environments(task, template)
        installed = [*self._node_places(repo, template), *inside(repo, environments)]
        carried = self._carried(task)
        originals = self._in_checkout(repo, template, installed, carried)

        interpreter: Python | None
        if own := self._own_environment(repo, repo / task.workdir, environments):
            venv = self._original(own)
            interpreter = Python(venv.origin)
            if all(each.origin != venv.origin for each in originals.values()):
                originals[BESIDE_THE_TREE] = venv
        elif interpreter := python.borrowed_python(task, template, self._scratch):
            originals[BESIDE_THE_TREE] = Original(interpreter.folder)

        origins = {each.origin: place for place, each in originals.items() if each.origin != repo / place}
        origins[repo] = "."
        if source.is_repo(repo):
            originals |= self._from_above(repo)
            for place in self._places_beside(task, template):
                origins[(repo / place).resolve()] = place
                originals |= self._from_beside(task, place)

        mountable = {*installed, BESIDE_THE_TREE} if overlay else set()
        return Dependencies(
            copies={place: each.origin for place, each in originals.items()},
            origins=origins,
            python=interpreter,
            originals=originals,
            overlays=_overlays(originals, mountable),
            borrowed=_borrowed(repo, interpreter, originals),
            output_folders=cargo.output_folders(task, template),
            checkout_name=repo.name,
        )

    def _environments(self, task: Task, template: RepoTemplate) -> tuple[Path, ...]:
        """The virtual environments in the checkout that git does not track."""
        found = []
        for folder in python.project_folders(task, template):
            found += self._environments_in(folder)
        return tuple(venv for venv in found if venv.relative_to(task.repo).as_posix() not in template.folders)

    def _node_places(self, repo: Path, template: RepoTemplate) -> list[str]:
        """Each `node_modules` of the checkout, and what Yarn installs in its place."""
        places = ["node_modules", *(f"{folder}/node_modules" for folder in template.folders)]
        for path in template.files:
            if name_of(path) == "yarn.lock":
                places += [path.removesuffix("yarn.lock") + name for name in yarn.INSTALLED]
        return [place for place in places if self._exists(f"{repo}/{place}")]

    def _carried(self, task: Task) -> dict[str, Original]:
        """What `carry` names, by place."""
        found = {}
        for wanted in task.carry:
            matches = self._matches(task.repo, wanted)
            if not matches:
                raise PairmarkError(
                    f"`carry: {wanted}` is not in {task.repo}: create it, or take it out of {task.path}"
                )
            for place in inside(task.repo, matches):
                found[place] = self._private_copy(task.repo / place)
        return found

    def _in_checkout(
        self, repo: Path, template: RepoTemplate, installed: list[str], carried: dict[str, Original]
    ) -> dict[str, Original]:
        """What to copy from the checkout: all that is installed or carried, where the base has nothing."""
        found: dict[str, Original] = {}
        for place in sorted({*installed, *carried}):
            if _is_free(place, template) and not is_below(place, found):
                found[place] = carried.get(place) or self._original(repo / place)
        for place, folder in carried.items():
            if place in template.folders:
                for inner, original in self._untracked_parts(place, folder, template):
                    found.setdefault(inner, original)
        return found

    def _untracked_parts(
        self, place: str, folder: Original, template: RepoTemplate
    ) -> Iterator[tuple[str, Original]]:
        """What to copy of a carried folder that git also has files in, such as a .gitkeep."""
        if not folder.source.is_dir():
            return
        for child in sorted(folder.source.iterdir()):
            inner = f"{place}/{child.name}"
            original = Original(folder.origin / child.name, child)
            if inner in template.folders:
                yield from self._untracked_parts(inner, original, template)
            elif inner in template.files:
                continue
            elif child.is_symlink() and original.origin.exists():
                yield inner, self._private_copy(original.origin)
            else:
                yield inner, original

    def _from_above(self, repo: Path) -> dict[str, Original]:
        found = dict(self._settings_above(repo))
        if node_modules := self._node_modules_above(repo):
            found["../node_modules"] = node_modules
        return {place: self._original(path) for place, path in found.items()}

    def _places_beside(self, task: Task, template: RepoTemplate) -> list[str]:
        key = (task.repo, task.workdir, template.tree)
        if key not in self._beside:
            above.refuse_workspace_above(task, template)
            self._beside[key] = beside.dependencies_beside(task, template)
        return self._beside[key]

    def _from_beside(self, task: Task, place: str) -> dict[str, Original]:
        """What to copy of a dependency beside the repo: nothing that holds the task or its answer."""
        private = [task.path, task.hidden, task.solution, *(agent.patch for agent in task.agents)]
        found: dict[str, Original] = {}
        for part in self._parts_to_copy(task.repo, place):
            origin = (task.repo / part).resolve()
            if not any(path and path.is_relative_to(origin) for path in private):
                found[part] = self._original(task.repo / part)
        return found

    def _original(self, path: Path) -> LiveOriginal:
        """A path of the user's, as it was when this was first asked."""
        if path not in self._originals:
            original = LiveOriginal(path.resolve(), self._scratch)
            if original.is_small:
                original.keep_copy_now()
            else:
                original.keep_copy_soon()
            self._originals[path] = original
        return self._originals[path]


def _matches(repo: Path, wanted: str) -> list[Path]:
    """The paths that an entry of `carry` names: itself, or else those that it matches as a glob."""
    if (repo / wanted).exists():
        return [repo / wanted]
    return [path for path in repo.glob(wanted) if path.exists()]


def _is_free(place: str, template: RepoTemplate) -> bool:
    """Whether the base has nothing at a place, and no file or link on the way to it."""
    if place in template.files or place in template.folders:
        return False
    return parent_of(place) in template.folders or not any(
        folder in template.files and folder not in template.folders for folder in folders_of([place])
    )


def _overlays(originals: dict[str, Original], mountable: set[str]) -> dict[str, LiveOriginal]:
    """Those of the `mountable` places where an overlay works and saves time."""
    return {
        place: original
        for place, original in originals.items()
        if place in mountable and isinstance(original, LiveOriginal) and original.suits_an_overlay
    }


def _borrowed(repo: Path, interpreter: Python | None, originals: dict[str, Original]) -> tuple[Path, ...]:
    """The folders that are used where they are: a borrowed Python's, and Yarn's global cache."""
    folders = set()
    if interpreter:
        folders |= {Path(folder) for folder in (*interpreter.sites, *interpreter.programs)}
    for place, original in originals.items():
        if name_of(place) in yarn.PACKAGE_MAPS:
            package_map = original.source.read_text(errors="replace")
            folders |= yarn.caches_outside(package_map, original.origin.parent, repo)
    return tuple(sorted(folders))
