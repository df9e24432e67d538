"""The trees and templates of one process, kept from race to race.

Idle disk use is bounded: one tree for each name that a race has used, one copy of the dependencies, and
the last few templates.
"""

import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from ..process import watcher
from .build_cache import BuildCache
from .dependencies import Environment
from .scratch import delete_later, new_folder
from .template import RepoTemplate, TemplateSpec
from .workspace import Workspace

NAMES = ("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "mu", "nu")
BASE = "base"
KEPT_MARKER = ".kept-by-pairmark"
_TEMPLATES_KEPT = 3


class WorkspacePool:
    """Hands out workspaces by name, and what they are reset with."""

    def __init__(self, environment: Callable[[Path], Environment], *, keeps_caches: bool = False) -> None:
        """`environment` makes the source of dependencies, given a folder for its copies."""
        self._keeps_caches = keeps_caches
        self.scratch = new_folder()
        self.environment = environment(self.scratch)
        self.build_cache = BuildCache(self.scratch / "build-cache")
        self._templates: dict[str, RepoTemplate] = {}  # the most recently used last
        self._workspaces: dict[str, Workspace] = {}

    def folder(self) -> Path:
        """A new empty folder that lasts as long as the pool."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def template(
        self, spec: TemplateSpec, build_template: Callable[[Path, TemplateSpec], None]
    ) -> RepoTemplate:
        """The template for a spec. `build_template` makes it, unless it is among those kept."""
        key = spec.model_dump_json()
        template = self._templates.pop(key, None)
        if template is None:
            template = RepoTemplate(self.folder())
            build_template(template.folder, spec)
        self._templates[key] = template
        if len(self._templates) > _TEMPLATES_KEPT:
            oldest = next(iter(self._templates))
            self._forget(self._templates.pop(oldest))
        return template

    def workspace(self, name: str) -> Workspace:
        """The workspace of this name, as its last user left it."""
        if name not in self._workspaces:
            self._workspaces[name] = Workspace(name, self.folder() / "index", keeps_cache=self._keeps_caches)
        return self._workspaces[name]

    def tidy_all_but(self, names: Collection[str]) -> None:
        """Reset the trees that are not about to be used."""
        for name in self._workspaces.keys() - names:
            self._workspaces[name].tidy()

    def keep(self, name: str) -> Path:
        """Hand a tree over to the user as it is, and return its path."""
        workspace = self._workspaces.pop(name)
        watcher.delete_at_exit(workspace.root, doomed=False)
        delete_later(workspace.seal_state)
        with suppress(OSError):  # on a full disk the tree matters more than its marker
            workspace.root.mkdir(exist_ok=True)
            (workspace.root / KEPT_MARKER).touch()
        return workspace.path

    def abandon(self, name: str) -> None:
        """Never use a tree again: something may still write to it, or a reset stopped half way."""
        if workspace := self._workspaces.pop(name, None):
            delete_later(workspace.root)
            delete_later(workspace.seal_state)

    def _forget(self, template: RepoTemplate) -> None:
        for name, workspace in list(self._workspaces.items()):
            if workspace.template is template:
                self.abandon(name)
        delete_later(template.folder)
