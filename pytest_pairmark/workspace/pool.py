"""The trees and templates of one process, kept from race to race.

Idle disk use is bounded: one tree for each name that a race has used, and the last few templates.
"""

import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

from ..process import watcher
from .scratch import delete_later, new_folder
from .template import RepoTemplate, TemplateSpec
from .workspace import Workspace

NAMES = ("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "mu", "nu")
BASE = "base"
KEPT_MARKER = ".kept-by-pairmark"
_TEMPLATES_KEPT = 3


class WorkspacePool:
    def __init__(self) -> None:
        self.scratch = new_folder()
        self._templates: dict[str, RepoTemplate] = {}  # the most recently used last
        self._workspaces: dict[str, Workspace] = {}

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def template(
        self, spec: TemplateSpec, build_template: Callable[[Path, TemplateSpec], None]
    ) -> RepoTemplate:
        key = spec.model_dump_json()
        if (template := self._templates.pop(key, None)) is None:
            template = RepoTemplate(self.folder())
            build_template(template.folder, spec)
        self._templates[key] = template
        if len(self._templates) > _TEMPLATES_KEPT:
            self._forget(self._templates.pop(next(iter(self._templates))))
        return template

    def workspace(self, name: str) -> Workspace:
        if name not in self._workspaces:
            self._workspaces[name] = Workspace(name, self.folder() / "index")
        return self._workspaces[name]

    def tidy_all_but(self, names: Collection[str]) -> None:
        for name in self._workspaces.keys() - names:
            self._workspaces[name].tidy()

    def keep(self, name: str) -> Path:
        """Hand a tree over to the user, as it is."""
        workspace = self._workspaces.pop(name)
        workspace.root.mkdir(exist_ok=True)
        (workspace.root / KEPT_MARKER).touch()
        watcher.delete_at_exit(workspace.root, doomed=False)
        return workspace.path

    def abandon(self, name: str) -> None:
        """Never use a tree again: something may still write to it, or a reset stopped half way."""
        if workspace := self._workspaces.pop(name, None):
            delete_later(workspace.root)

    def _forget(self, template: RepoTemplate) -> None:
        for name in [name for name, workspace in self._workspaces.items() if workspace.template is template]:
            self.abandon(name)
        delete_later(template.folder)
