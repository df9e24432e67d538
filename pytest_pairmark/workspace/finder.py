"""Finding what to copy into the trees of a task, and holding it as the run first saw it."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from ..errors import PairmarkError
from ..model import Task
from . import above, beside, cargo, python, source, yarn
from .dependencies import Dependencies
from .originals import LiveOriginal, Original, private_copy
from .paths import folders_of, inside, is_below, name_of
from .python import Python
from .template import RepoTemplate

BESIDE_THE_TREE = "../venv"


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

        interpreter, venv = self._python(task, template, environments)
        if venv and all(each.origin != venv.origin for each in originals.values()):
            originals[BESIDE_THE_TREE] = venv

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
            borrowed_packages=python.installed_packages(interpreter),
        )

    def _environments(self, task: Task, template: RepoTemplate) -> tuple[Path, ...]:
        """The virtual environments in the checkout that git does not track."""
        found = []
        for folder in python.project_folders(task, template):
            found += self._environments_in(folder)
        return tuple(venv for venv in found if venv.relative_to(task.repo).as_posix() not in template.folders)

    def _python(
        self, task: Task, template: RepoTemplate, environments: tuple[Path, ...]
    ) -> tuple[Python | None, Original | None]:
        """The Python of the task's trees, and what to copy its environment from."""
        if own := self._own_environment(task.repo, task.repo / task.workdir, environments):
            venv = self._original(own)
            return Python(venv.origin), venv
        if borrowed := python.borrowed_python(task, template, self._scratch):
            return borrowed, Original(borrowed.folder)
        return None, None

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
    not_folders = folders_of([place]) - template.folders
    return not any(path in template.files for path in not_folders)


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
