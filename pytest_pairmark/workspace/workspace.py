"""A private folder that holds one tree after another.

A reset deletes whatever differs from the manifest, in the tree, its git directory, its dependencies and
its parent folder, and puts back only what is then missing. The result is the same as a new tree.

A place is a path from the top of the tree. A key is its name in the manifest.
"""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from ..errors import PairmarkError
from ..process import watcher
from .changes import Changes, changes_in
from .dependencies import Dependencies
from .manifest import MODE, TREE, Manifest, is_folder
from .originals import Original
from .overlay import make_upper_layer, upper_parts
from .paths import folders_of, is_below, parent_of, remove
from .relocate import Relocation
from .scratch import new_folder
from .template import RepoTemplate
from .tree import Step, Tree

_CACHE = "pairmark.cache"


class Workspace:
    """One tree with its dependencies, which can be reset to a base again and again."""

    def __init__(self, name: str, index: Path, *, keeps_cache: bool = False) -> None:
        """`keeps_cache` gives test runners a folder that outlasts resets. No agent's patch may run here."""
        self.name = name
        self._keeps_cache = keeps_cache
        self.root = new_folder()  # a parent of its own: `ls ..` shows no rival
        self.seal_state = Path(f"{self.root}.seal")  # a sandbox makes it, for its home and temporary folders
        watcher.delete_at_exit(self.seal_state)
        self.pristine = True
        self.template: RepoTemplate | None = None
        self._index = index  # with file times, so that the tree's first `git status` is quick and right
        self._manifest = Manifest(self.root / name, spared=[_CACHE] if keeps_cache else [])
        self._dependencies = Dependencies()
        self._copies: dict[str, Original] = {}  # by place
        self._relocated: set[str] = set()  # the keys of copied files that hold the tree's path
        self._upper_parts: dict[str, list[str]] = {}  # by place

    @property
    def path(self) -> Path:
        """The top of the tree. A reset may change its last part."""
        return self._manifest.tree

    @property
    def borrowed(self) -> list[Path]:
        """The folders outside the workspace that its dependencies need."""
        return list(self._dependencies.borrowed)

    @property
    def copies(self) -> dict[Path, Path]:
        """For each dependency here, copied or overlaid, where the user has it."""
        return {self._path_of(place): origin for place, origin in self._dependencies.copies.items()}

    @property
    def overlays(self) -> dict[Path, Path]:
        """For each folder here that is only the upper layer of an overlay, the lower layer."""
        overlays = self._dependencies.overlays
        return {self._path_of(place): original.source for place, original in overlays.items()}

    @property
    def environment(self) -> dict[str, str | None]:
        """The variables that point commands at the tree's own dependencies and cache."""
        cache = str(self.root / _CACHE) if self._keeps_cache else None
        return self._dependencies.environment(self.path) | {"PAIRMARK_CACHE": cache}

    def tree(self, workdir: str, step: Step, variables: Mapping[str, str] = {}) -> Tree:
        """The tree, for one step of a race, which may have `variables` of its own."""
        return Tree(self.name, self.path, self.path / workdir, self.environment | dict(variables), step)

    def reset(self, template: RepoTemplate, dependencies: Dependencies, *, for_checks: bool = False) -> None:
        """Make the tree the base with its dependencies, and nothing else.

        `for_checks` names its folder like the checkout's, which a test suite may count on.
        """
        self.root.mkdir(exist_ok=True)
        self.root.chmod(0o700)
        remove(self.seal_state)
        self._rename(self._folder_name(dependencies, for_checks))
        added = self._switch(template, dependencies)
        missing = self._manifest.sweep() | added
        self._restore(template, missing)
        self._make_upper_layers()
        self._manifest.let_the_clock_tick()
        self.pristine = False  # it is about to be used

    def tidy(self) -> None:
        """Leave an idle tree with no hidden test or patch that another agent could read."""
        if not self.pristine and self.template:
            self.reset(self.template, self._dependencies)
        self.pristine = True

    def changes(self) -> Changes:
        """What was written and deleted in the tree since the reset."""
        assert self.template
        copies = {_key(place) for place in (*self._dependencies.copies, ".git")}
        return changes_in(self.path, self.template, self._manifest.stamps, copies)

    def _path_of(self, place: str) -> Path:
        return self._manifest.path_of(_key(place))

    def _folder_name(self, dependencies: Dependencies, for_checks: bool) -> str:
        beside = {place.split("/")[1] for place in dependencies.copies if place.startswith("../")}
        if self.name in beside:
            raise PairmarkError(f"the dependency ../{self.name} has the name of a tree: rename its folder")
        wanted = dependencies.checkout_name
        # A folder with a colon in its name cannot be on PATH.
        if for_checks and wanted and wanted not in beside and os.pathsep not in wanted:
            return wanted
        return self.name

    def _rename(self, new: str) -> None:
        """Give the tree's folder another name. The files that hold its path are marked to be copied again."""
        if new == self.path.name:
            return
        remove(self.root / new)
        if os.path.lexists(self.path):
            self.path.rename(self.root / new)
        self._manifest.tree = self.root / new
        self._manifest.outdate(self._relocated)
        self._relocated.clear()

    def _switch(self, template: RepoTemplate, dependencies: Dependencies) -> set[str]:
        """Forget what another base or other dependencies left here. Return the keys that the new ones add."""
        if template is self.template and dependencies == self._dependencies:
            return set()
        copied_places = dependencies.copies.keys() - dependencies.overlays.keys()
        copies = {place: dependencies.original(place) for place in copied_places}
        copies[".git"] = Original(template.git_dir)
        files = {_key(path) for path in template.files}
        folders = folders_of([*files, *map(_key, [*copies, *dependencies.overlays])])

        same_files = {_key(path) for path in self._unchanged_files(template)}
        same_copies = tuple(f"{_key(place)}/" for place in self._unchanged_copies(copies, dependencies))
        self._manifest.stamps = {
            key: stamp
            for key, stamp in self._manifest.stamps.items()
            if key in same_files or (key in folders and is_folder(stamp)) or f"{key}/".startswith(same_copies)
        }
        index = template.git.using(GIT_INDEX_FILE=self._index).within(self.root)
        index("read-tree", "--reset", "-i", template.tree)
        self.template = template
        self._dependencies = dependencies
        self._copies = copies
        self._upper_parts.clear()
        return files.union(folders, map(_key, copies)) - self._manifest.stamps.keys()

    def _unchanged_files(self, template: RepoTemplate) -> set[str]:
        """The files of the present base that another one has too."""
        old = self.template.files if self.template else {}
        same = {path for path, entry in template.files.items() if old.get(path) == entry}
        differing = (old.keys() | template.files.keys()) - same
        if any(path.endswith(".gitattributes") for path in differing):
            return set()  # line endings may differ anywhere
        return same

    def _unchanged_copies(self, copies: dict[str, Original], dependencies: Dependencies) -> list[str]:
        """The places whose present copies would come out the same."""
        if dependencies.origins != self._dependencies.origins:
            return []
        return [place for place, original in copies.items() if self._copies.get(place) == original]

    def _restore(self, template: RepoTemplate, missing: set[str]) -> None:
        """Put back the missing keys: the base's files from git, and the rest from their originals."""
        copies = {_key(place): original for place, original in self._copies.items()}
        inside_copies = tuple(f"{key}/" for key in copies)
        copied = {key for key in missing if f"{key}/".startswith(inside_copies)}
        files_written = self._check_out(template, missing - copied)

        index = _key(".git/index")
        relocation = self._dependencies.relocation(self.path)
        for key in copied - {index}:
            if parent_of(key) not in copied:  # else it comes with its folder
                top = next(top for top in copies if is_below(key, [top]))
                self._copy(copies[top], key.removeprefix(top), key, relocation)
        if files_written or index not in self._manifest.stamps:
            shutil.copy2(self._index, self._manifest.path_of(index))
            self._manifest.record([index])

    def _check_out(self, template: RepoTemplate, keys: set[str]) -> bool:
        """Make these folders and files of the base. Return whether there was a file among them."""
        prefix = f"{TREE}/"
        files = []
        for key in sorted(keys):
            path = key.removeprefix(prefix)
            if key.startswith(prefix) and path in template.files:
                files.append(path)
            else:
                self._manifest.path_of(key).mkdir(exist_ok=True)
        template.git.using(GIT_INDEX_FILE=self._index).within(self.path).write_out(files, "--index")
        self._manifest.record(keys)
        return bool(files)

    def _copy(self, original: Original, part: str, key: str, relocation: Relocation) -> None:
        """Copy a part of an original to `key`, and point what it holds at this tree."""
        for below, stamp in original.copy_to(self._manifest.path_of(key), part).items():
            each = key + below
            self._manifest.stamps[each] = stamp
            if not relocation.may_change(each, stamp[MODE]):
                continue
            if relocation.fix(self._manifest.path_of(each), Path(f"{original.origin}{part}{below}")):
                self._manifest.record([each])
                self._relocated.add(each)

    def _make_upper_layers(self) -> None:
        """They stay out of the manifest, so each sweep deletes them with all that a mount left in them."""
        relocation = self._dependencies.relocation(self.path)
        for place, original in self._dependencies.overlays.items():
            folder = self._path_of(place)
            if place not in self._upper_parts:
                self._upper_parts[place] = upper_parts(original, folder, relocation)
            make_upper_layer(original, self._upper_parts[place], folder, relocation)


def _key(place: str) -> str:
    if place.startswith("../"):
        return place.removeprefix("../")
    return f"{TREE}/{place}"
