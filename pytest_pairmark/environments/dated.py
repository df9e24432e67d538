"""The dependencies of a commit's own time, for a task that has the key `dependencies`."""

import os
import shlex
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path

from ..ecosystems import ECOSYSTEMS, PATH_HOLDERS, ecosystem_of, kinds
from ..ecosystems.interface import Ecosystem
from ..ecosystems.recipes import TREE, Declared, InstallError, Recipe
from ..model import Task
from ..model.values import AS_OF
from ..selection import git_top
from ..text import decode
from ..workspace import source
from ..workspace.dependencies import Dependencies, Installed, Installer
from ..workspace.git import GITLINK, users
from ..workspace.manifest import MODE, stamps_below
from ..workspace.patch import Patch
from ..workspace.paths import clear, discard, is_below, name_of, parent_of
from ..workspace.relocate import Relocation
from ..workspace.scratch import delete_later, scratch_folder
from ..workspace.template import RepoTemplate
from ..workspace.workspace import Workspace
from .cache import DependencyCache
from .checkout import CheckoutEnvironment

_DOWNLOADS = "downloads"
# A seal has an empty HOME, in which each install would download everything again.
_SETTINGS = f"""\
export CI=true COREPACK_HOME="${{COREPACK_HOME:-$HOME/.cache/node/corepack}}"
export XDG_CACHE_HOME="$ROOT/{_DOWNLOADS}" XDG_DATA_HOME="$ROOT/{_DOWNLOADS}/data"
export npm_config_cache="$ROOT/{_DOWNLOADS}/npm" YARN_GLOBAL_FOLDER="$ROOT/{_DOWNLOADS}/yarn"
"""
_failures: dict[Path, str] = {}  # by entry. A later process tries again, as the network may have been down


class DatedEnvironment:
    """Installs what a task's base, its solution or another commit declares. All else is the checkout's."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._checkout = CheckoutEnvironment(scratch)
        self._held: set[Path] = set()

    def fix_carried(self, task: Task) -> None:
        self._checkout.fix_carried(task)

    def dependencies(
        self, task: Task, template: RepoTemplate, install: Installer, *, overlay: bool = False
    ) -> Dependencies:
        if task.dependencies is None:
            return self._checkout.dependencies(task, template, install, overlay=overlay)
        day, installs = _day_of(task), cache_of(task)
        if installs.path not in self._held:
            self._held.add(installs.path)
            weakref.finalize(self, os.close, installs.hold())
        installed = self._checkout.installed(task, template)
        for ecosystem, recipe in self.recipes(task, template).items():
            entry = installs.entry(recipe, day)
            with installs.filling(entry) as is_missing:
                if is_missing:
                    self._fill(entry, recipe, task, template, install)
            installed[ECOSYSTEMS.index(ecosystem)] = recipe.installed(entry)
        return self._checkout.around(installed, task, template, overlay=overlay)

    def has_installed(self, task: Task, template: RepoTemplate) -> bool:
        """Whether the cache holds all that a task's `dependencies` stand for."""
        recipes = self.recipes(task, template).values()
        return bool(recipes) and all(cache_of(task).holds(recipe, _day_of(task)) for recipe in recipes)

    def recipes(self, task: Task, template: RepoTemplate) -> dict[Ecosystem, Recipe]:
        """The installs that a task's `dependencies` stand for: those for the languages of its tests."""
        files = {path: template.read(path) for path in template.files if _declares(path)}
        files |= _changed_declarations(task, template)
        texts = {path: decode(content) for path, content in files.items() if content is not None}
        tests = [
            path for path in task.hidden_files() if task.workdir == "." or is_below(path, [task.workdir])
        ]
        starts = {ecosystem_of(path): parent_of(path) or "." for path in reversed(tests)}
        starts.pop(None, None)

        found = {}
        for ecosystem, today in zip(ECOSYSTEMS, self._checkout.installed(task, template), strict=True):
            if ecosystem in starts or not starts:
                own = {path: text for path, text in texts.items() if ecosystem.reads(path)}
                start = _outside_tests(starts.get(ecosystem, task.workdir))
                if recipe := ecosystem.find_recipe(Declared(template.files, own, start, today)):
                    found[ecosystem] = recipe
        return found

    def _fill(
        self, entry: Path, recipe: Recipe, task: Task, template: RepoTemplate, install: Installer
    ) -> None:
        if entry in _failures:
            raise InstallError(_failures[entry])
        attempts, outputs = recipe.attempts(_day_of(task)), []
        with self._workspace(recipe, task, template) as workspace:
            root = workspace.root
            start = f"export ROOT={shlex.quote(str(root))}\n{_SETTINGS}"
            start += f"cd {shlex.quote(str(workspace.path / recipe.folder))} || exit\n"
            recipe.prepare(root)
            for command in attempts:
                if (output := install(workspace, start + command)) is None:
                    recipe.finish(root)
                    _move(recipe.results(root), root, entry)
                    return
                outputs.append(output)
        _failures[entry] = f"`dependencies: {task.dependencies}` failed: {outputs[0]}"
        raise InstallError(_failures[entry])

    @contextmanager
    def _workspace(self, recipe: Recipe, task: Task, template: RepoTemplate) -> Iterator[Workspace]:
        """The base with nothing installed, and beside it what this worker has downloaded so far."""
        workspace = Workspace(TREE, Path(tempfile.mkdtemp(dir=self._scratch), "index"))
        bare = self._checkout.around([Installed() for _ in ECOSYSTEMS], task, template)
        workspace.reset(template, replace(bare, borrowed=(*bare.borrowed, *recipe.programs(_day_of(task)))))
        for path, content in _changed_declarations(task, template).items():
            if content is None:
                discard(workspace.path, path)
            else:
                clear(workspace.path, path).write_bytes(content)
        downloads = self._scratch / _DOWNLOADS
        downloads.mkdir(exist_ok=True)
        lent = downloads.rename(workspace.root / _DOWNLOADS)
        try:
            yield workspace
        finally:
            if lent.is_dir() and not lent.is_symlink():
                lent.rename(downloads)
            delete_later(workspace.root)
            delete_later(workspace.seal_state)


def cache_of(task: Task) -> DependencyCache:
    """It lies beside the runs, also where the task is about another repo."""
    return DependencyCache(git_top(task.path.parent) or task.repo)


def _day_of(task: Task) -> date:
    return date.fromisoformat(str(task.dependencies).partition(AS_OF)[2])


def _declares(path: str) -> bool:
    """A manifest among the tests is their data, but they may have requirements of their own."""
    if not any(each.reads(path) for each in ECOSYSTEMS):
        return False
    return not kinds.is_test(path) or name_of(path).endswith(".txt")


def _outside_tests(folder: str) -> str:
    while folder != "." and kinds.is_test(f"{folder}/file"):
        folder = parent_of(folder) or "."
    return folder


def _changed_declarations(task: Task, template: RepoTemplate) -> dict[str, bytes | None]:
    """The declarations that the task asks for in place of the base's. None removes a file."""
    whose = str(task.dependencies).partition(AS_OF)[0]
    if whose == "base":
        return {}
    if whose != "solution":
        return {**dict.fromkeys(filter(_declares, template.files)), **_declarations_of(task.repo, whose)}
    if task.solution is None:
        raise InstallError(
            f"`dependencies: {task.dependencies}` needs a `solution`: add one, or write `base`"
        )
    with scratch_folder() as scratch:
        patch = Patch.stored(template, scratch, task.copy_of(task.solution))
        return {path: patch.after(path) for path in patch.paths if _declares(path)}


@cache
def _declarations_of(repo: Path, commit: str) -> dict[str, bytes]:
    if not source.has_commit(repo, commit):
        raise InstallError(f"`dependencies` names the commit {commit}, which {repo} lacks: fetch it")
    git = users(repo)
    files = {path: entry for path, entry in git.listing(commit).items() if entry.mode != GITLINK}
    return {path: git("cat-file", "blob", entry.oid) for path, entry in files.items() if _declares(path)}


def _move(results: list[Path], root: Path, entry: Path) -> None:
    """Move what was installed in `root` to the cache, as if it had been installed there."""
    relocation = Relocation({root: entry}, PATH_HOLDERS)
    for result in results:
        kept = entry / result.relative_to(root)
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(result, kept)
        for part, stamp in stamps_below(kept).items():
            if relocation.may_change(f"{kept}{part}", stamp[MODE]):
                relocation.fix(Path(f"{kept}{part}"), Path(f"{result}{part}"))
