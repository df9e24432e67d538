"""The trees of one task: taken pristine from a worker's pool, and opened for one step at a time."""

import math
import threading
import time
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ..agents import CLIS
from ..errors import PairmarkError
from ..model import Agent, Base, Task
from ..workspace.dependencies import Dependencies
from ..workspace.history import Secrets
from ..workspace.paths import clear
from ..workspace.pool import BASE, WorkspacePool
from ..workspace.template import RepoTemplate, TemplateSpec
from ..workspace.tree import Step, Tree
from ..workspace.workspace import Workspace
from . import sealing
from .run_files import RunFiles
from .sealing_policy import Role
from .threads import together


class TaskTrees:
    """Nothing is built until it is asked for. Setting `halt` ends every process in these trees."""

    def __init__(
        self, task: Task, base: Base, pool: WorkspacePool, files: RunFiles, halt: threading.Event
    ) -> None:
        self.base = base
        self.pool = pool
        self.halt = halt
        self._task = task
        self._files = files

    @cached_property
    def template(self) -> RepoTemplate:
        """The git directory of the base, with the history that a tree may see."""
        spec = TemplateSpec(base=self.base, history=self._task.history, secrets=Secrets.of(self._task))
        return self.pool.template(spec, self._files.build_template)

    @cached_property
    def dependencies(self) -> Dependencies:
        workdir = self._task.workdir
        if workdir != "." and workdir not in self.template.folders:
            raise PairmarkError(f"`workdir: {workdir}` is no folder of the base: write it from the top")
        return Dependencies.of(self._task, self.template, self.pool.scratch)

    def fresh(self, names: Sequence[str]) -> list[Workspace]:
        """Workspaces that hold the base and its dependencies, and nothing else."""
        return self._reset(names, self.dependencies)

    def for_reading(self, readers: Sequence[Agent]) -> Workspace:
        """The base without dependencies. Instruction files that a reader's CLI would load are renamed."""
        (workspace,) = self._reset([BASE], Dependencies())
        loaded = {name for reader in readers if reader.cli in CLIS for name in CLIS[reader.cli].always_loads}
        if loaded:
            deepest_first = sorted({*self.template.files, *self.template.folders}, reverse=True)
            for path in deepest_first:
                if path.rpartition("/")[2] in loaded:
                    (workspace.path / path).rename(clear(workspace.path, f"{path}.unloaded"))
        return workspace

    def open(
        self,
        workspace: Workspace,
        log: Path,
        *,
        limit: float = math.inf,
        role: Role = "check",
        entry: Agent | None = None,
        **details: Any,
    ) -> Tree:
        """The tree for one step, whose output goes to `log` and whose clock starts now.

        `details` are further fields of its `Step`.
        """
        log.write_bytes(b"")
        step = Step(
            log,
            deadline=time.monotonic() + limit,
            halt=self.halt,
            task_dir=self._task.path.parent,
            sandbox=sealing.sandbox_for(self._task, workspace, role, entry),
            **details,
        )
        return workspace.tree(self._task.workdir, step)

    def stop_if_halted(self) -> None:
        if self.halt.is_set():
            raise KeyboardInterrupt

    def _reset(self, names: Sequence[str], dependencies: Dependencies) -> list[Workspace]:
        self.stop_if_halted()
        template = self.template
        workspaces = [self.pool.workspace(name) for name in names]
        try:
            together([partial(each.reset, template, dependencies) for each in workspaces], self.halt)
        except BaseException:
            for name in names:
                self.pool.abandon(name)
            raise
        return workspaces
