"""Dependencies from the user's checkout and what lies around it, held as the run first saw them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..ecosystems import ECOSYSTEMS, PATH_HOLDERS, REWRITTEN
from ..ecosystems.files import is_readable_file
from ..ecosystems.interface import FirstLook
from ..ecosystems.recipes import TREE
from ..errors import PairmarkError
from ..model import Task
from ..sandbox import is_within
from ..text import read_text
from ..workspace import source
from ..workspace.dependencies import Dependencies, Installed, Installer
from ..workspace.originals import LiveOriginal, Original, private_copy
from ..workspace.paths import folders_of, inside, is_below
from ..workspace.template import RepoTemplate
from . import beside

_INHERITED_SETTINGS = (".editorconfig", ".tool-versions")
_CREDENTIAL = re.compile(r"(?i)token|password|npmAuth")  # a sealed agent must not be shown one


class CheckoutEnvironment:
    """Finds the dependencies of tasks. Its first look at any part of the user's disk holds for the run."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._once = FirstLook(scratch)
        self._beside: dict[tuple[Path, str, str], list[str]] = {}

    def fix_carried(self, task: Task) -> None:
        """Copy a task's carried files as they are now. A problem with them is left for its race to report."""
        with suppress(OSError, PairmarkError):
            self._carried(task)

    def dependencies(
        self, task: Task, template: RepoTemplate, install: Installer, *, overlay: bool = False
    ) -> Dependencies:
        return self.around(self.installed(task, template), task, template, overlay=overlay)

    def installed(self, task: Task, template: RepoTemplate) -> list[Installed]:
        """What the user has installed, for each ecosystem."""
        return [ecosystem.find_installed(task, template, self._once) for ecosystem in ECOSYSTEMS]

    def around(
        self, installed: list[Installed], task: Task, template: RepoTemplate, *, overlay: bool = False
    ) -> Dependencies:
        """These installed packages, with the carried files and what lies around the repo."""
        repo = task.repo
        caches = [each.cache for each in installed if each.cache]
        places = [place for each in installed for place in each.places]
        elsewhere = {place: path for each in installed for place, path in each.elsewhere.items()}
        originals = self._in_checkout(repo, template, places, self._carried(task))
        for place, path in elsewhere.items():
            original = Original(path)
            if is_within(path, caches):  # nobody changes it, so it needs no private copy
                original = self._once(LiveOriginal, path, self._scratch, REWRITTEN)
            elif not path.is_relative_to(self._scratch):
                original = self._original(path)
            if _is_free(place, template) and all(
                each.origin != original.origin for each in originals.values()
            ):
                originals[place] = original

        origins = {each.origin: place for place, each in originals.items() if each.origin != repo / place}
        origins[repo] = "."
        for cache in caches:
            origins |= {cache: "..", cache / TREE: "."}
        if source.is_repo(repo):
            originals |= {place: self._original(path) for place, path in self._once(_above, repo).items()}
            for place in self._places_beside(task, template):
                origins[(repo / place).resolve()] = place
                originals |= self._from_beside(task, place)

        borrowed: set[Path] = set()
        for ecosystem, each in zip(ECOSYSTEMS, installed, strict=True):
            borrowed.update(map(Path, (*each.borrowed_packages, *each.borrowed_programs)))
            borrowed.update(*(ecosystem.borrowed_by(original, repo) for original in originals.values()))
        return Dependencies(
            copies={place: each.origin for place, each in originals.items()},
            origins=origins,
            installed=installed,
            holders=PATH_HOLDERS,
            originals=originals,
            overlays=_overlays(originals, {*places, *elsewhere}) if overlay else {},
            borrowed=tuple(sorted(borrowed)),
            checkout_name=repo.name,
            borrowed_packages=frozenset(record for each in installed for record in each.list_borrowed()),
        )

    def _carried(self, task: Task) -> dict[str, Original]:
        """What `carry` names, by place."""
        found = {}
        for wanted in task.carry:
            matches = self._once(_matches, task.repo, wanted)
            if not matches:
                raise PairmarkError(
                    f"`carry: {wanted}` is not in {task.repo}: create it, or take it out of {task.path}"
                )
            for place in inside(task.repo, matches):
                found[place] = self._once(private_copy, task.repo / place, self._scratch)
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
                yield inner, self._once(private_copy, original.origin, self._scratch)
            else:
                yield inner, original

    def _places_beside(self, task: Task, template: RepoTemplate) -> list[str]:
        key = (task.repo, task.workdir, template.tree)
        if key not in self._beside:
            for ecosystem in ECOSYSTEMS:
                ecosystem.refuse_workspace_above(task.repo, template)
            self._beside[key] = beside.dependencies_beside(task, template)
        return self._beside[key]

    def _from_beside(self, task: Task, place: str) -> dict[str, Original]:
        """What to copy of a dependency beside the repo: nothing that holds the task or its answer."""
        private = [task.path, task.hidden, task.solution, *(agent.patch for agent in task.agents)]
        found: dict[str, Original] = {}
        for part in self._once(beside.parts_to_copy, task.repo, place):
            origin = (task.repo / part).resolve()
            if not any(path and path.is_relative_to(origin) for path in private):
                found[part] = self._original(task.repo / part)
        return found

    def _original(self, path: Path) -> LiveOriginal:
        """A path of the user's, as it was when this was first asked."""
        return self._once(_held, path, self._scratch)


def _held(path: Path, scratch: Path) -> LiveOriginal:
    original = LiveOriginal(path.resolve(), scratch, REWRITTEN)
    if original.is_small:
        original.keep_copy_now()
    else:
        original.keep_copy_soon()
    return original


def _above(repo: Path) -> dict[str, Path]:
    """What tools find in the folders above the checkout, by the place above a tree where its copy goes."""
    found: dict[str, Path] = {}
    for folder in repo.parents:
        names = list(_INHERITED_SETTINGS)
        for ecosystem in ECOSYSTEMS:
            names += ecosystem.inherited_settings.split()
            names += ecosystem.home_settings.split() if str(folder) != os.environ.get("HOME") else []
        for name in names:
            if is_readable_file(folder / name) and not _CREDENTIAL.search(read_text(folder / name)):
                found.setdefault(f"../{name}", folder / name)
    return found | {f"../{path.name}": path for each in ECOSYSTEMS for path in each.find_above(repo)}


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
