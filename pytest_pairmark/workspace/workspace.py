"""A place on disk that holds one tree after another.

A reset deletes whatever differs from the manifest, in the tree, its git directory, its dependencies and
its parent folder, and puts back only what is then missing. The result is the same as a new tree.
"""

import os
import shutil
import stat
from pathlib import Path

from .dependencies import Dependencies
from .git import GITLINK
from .manifest import Manifest, Stamp, is_folder
from .paths import CACHE_MARKERS, copy, folders_of, is_below
from .relocate import Relocation
from .scratch import new_folder
from .template import RepoTemplate
from .tree import Step, Tree

# Not worth a scan. The ignore rules of the template drop the rest of what is never captured.
_UNSCANNED = frozenset({".git", "node_modules", "__pycache__"})


class Workspace:
    def __init__(self, name: str, index: Path) -> None:
        self.name = name
        self.root = new_folder()  # a parent of its own: `ls ..` shows no rival
        self.path = self.root / name
        self.pristine = True
        self._index = index  # with file times, so that the tree's first `git status` is quick and right
        self._manifest = Manifest(self.root)
        self.template: RepoTemplate | None = None
        self._dependencies = Dependencies()
        self._copies: dict[str, Path] = {}

    def tree(self, workdir: str, step: Step) -> Tree:
        env = self._dependencies.environment(self.path)
        return Tree(self.name, self.path, self.path / workdir, env, step)

    def reset(self, template: RepoTemplate, dependencies: Dependencies) -> None:
        """Make the tree the base with its dependencies, and nothing else."""
        self.root.mkdir(exist_ok=True)
        self.root.chmod(0o700)
        wanted = self._switch(template, dependencies)
        missing = self._manifest.sweep() | wanted
        self._restore(template, missing)
        self._manifest.let_the_clock_tick()
        self.pristine = False  # it is about to be used

    def tidy(self) -> None:
        """Leave an idle tree with no hidden test or patch that another agent could read."""
        if not self.pristine and self.template:
            self.reset(self.template, self._dependencies)
        self.pristine = True

    def changes(self) -> tuple[list[str], list[str]]:
        """The files that were written since the reset, ignored or not, and the base's files that are gone."""
        assert self.template
        stamps, template, start = self._manifest.stamps, self.template, len(self.name) + 1
        written, present = [], set[str]()

        def visit(key: str, stamp: Stamp) -> bool:
            path = key[start:]
            if key in self._copies:
                return False
            if stamps.get(key) == stamp:
                present.add(path)
                return True
            if is_folder(stamp):
                return self._open_up(key, stamp, stat.S_IRWXU) and (
                    path in template.folders or self._is_source(key)
                )
            if (stat.S_ISREG(stamp[0]) or stat.S_ISLNK(stamp[0])) and path.rpartition("/")[2] != ".git":
                self._open_up(key, stamp, stat.S_IRUSR)
                written.append(path)
                present.add(path)
            return False

        if self.path.is_dir() and not self.path.is_symlink():
            self.path.chmod(self.path.stat().st_mode | stat.S_IRWXU)
            self._manifest.scan(self.name, visit)
        gone = [path for path in template.files.keys() - present if template.files[path].mode != GITLINK]
        return written, gone

    def _is_source(self, key: str) -> bool:
        folder = self.root / key
        return folder.name not in _UNSCANNED and not any((folder / name).exists() for name in CACHE_MARKERS)

    def _open_up(self, key: str, stamp: Stamp, needed: int) -> bool:
        if stamp[0] & needed != needed and not stat.S_ISLNK(stamp[0]):
            (self.root / key).chmod(stamp[0] | needed)
        return True

    def _switch(self, template: RepoTemplate, dependencies: Dependencies) -> set[str]:
        """Forget what another base or other dependencies left here. Return what the new ones add."""
        if template is self.template and dependencies == self._dependencies:
            return set()
        old = self.template.files if self.template else {}
        differing = {
            path for path in old.keys() | template.files.keys() if old.get(path) != template.files.get(path)
        }
        if any(path.endswith(".gitattributes") for path in differing):
            differing = old.keys() | template.files.keys()  # line endings may differ anywhere
        copies = {
            os.path.normpath(f"{self.name}/{path}"): origin for path, origin in dependencies.copies.items()
        }
        copies[f"{self.name}/.git"] = template.git_dir
        same_rewriting = dependencies.origins == self._dependencies.origins
        kept = {key for key, origin in copies.items() if same_rewriting and self._copies.get(key) == origin}
        files = {f"{self.name}/{path}" for path in template.files}
        folders = folders_of([*files, *copies])
        changed = {f"{self.name}/{path}" for path in differing}
        below_kept = tuple(f"{key}/" for key in kept)
        self._manifest.stamps = {
            key: stamp
            for key, stamp in self._manifest.stamps.items()
            if (key in files and key not in changed)
            or (key in folders and is_folder(stamp))
            or f"{key}/".startswith(below_kept)
        }
        index = template.git.using(GIT_INDEX_FILE=self._index).within(self.root)
        index("read-tree", "--reset", "-i", template.tree)
        self.template, self._dependencies, self._copies = template, dependencies, copies
        return (files | folders | copies.keys()) - self._manifest.stamps.keys()

    def _restore(self, template: RepoTemplate, missing: set[str]) -> None:
        start, index = len(self.name) + 1, f"{self.name}/.git/index"
        below_copies = tuple(f"{key}/" for key in self._copies)
        copied = {key for key in missing if f"{key}/".startswith(below_copies)}
        files = [key[start:] for key in missing - copied if key[start:] in template.files]
        for key in sorted(missing - copied):
            if key[start:] not in template.files:
                (self.root / key).mkdir(exist_ok=True)
        template.git.using(GIT_INDEX_FILE=self._index).within(self.path).write_out(sorted(files), "--index")
        self._manifest.record(missing - copied)
        relocation = self._dependencies.relocation(self.path)
        for key in copied - {index}:
            if key.rpartition("/")[0] not in copied:
                self._copy(key, relocation)
        if files or index not in self._manifest.stamps:
            shutil.copy2(self._index, self.root / index)
            self._manifest.record([index])

    def _copy(self, key: str, relocation: Relocation) -> None:
        top = next(top for top in self._copies if is_below(key, [top]))
        origin = Path(f"{self._copies[top]}{key[len(top) :]}")
        if not os.path.lexists(origin):  # the user's own copy has lost it since
            return
        copy(origin, self.root / key)
        stamps = self._manifest.stamps
        for each in self._manifest.record_all(key):
            if relocation.concerns(each, stamps[each][0]):
                touched = relocation.fix(self.root / each, Path(f"{self._copies[top]}{each[len(top) :]}"))
                self._manifest.record([each] if touched else [])
