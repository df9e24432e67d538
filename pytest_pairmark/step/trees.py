"""The trees of one task: taken pristine from a worker's pool, and opened for one step at a time."""

import math
import shutil
import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ..agents import CLIS, credentials
from ..ecosystems import GENERATED, TOOLCHAIN
from ..errors import PairmarkError
from ..model import Agent, Base, Task
from ..text import plain, tail
from ..workspace.dependencies import Dependencies
from ..workspace.history import Secrets
from ..workspace.paths import clear, name_of
from ..workspace.pool import BASE, WorkspacePool
from ..workspace.template import RepoTemplate, TemplateSpec
from ..workspace.tree import Step, Tree
from ..workspace.workspace import Workspace
from . import sealing
from .hooks import Hooks
from .pass_env_hint import advice_on
from .redactor import Redactor
from .run_files import RunFiles
from .sealing_policy import Role
from .threads import together

_NEARLY_FULL = 1 << 20  # bytes free
_QUOTED_LOG = 600
_BUILD_CACHE = "pairmark.build"  # beside a tree. A reset removes it


class TaskTrees:
    """Hands out one task's workspaces, reset to its base, for agents, checks and judges.

    Nothing is built until it is asked for. Setting `halt` ends every process in these trees.

    `may_overlay` says that only sealed steps will read the dependencies: no hook, and not the user.
    """

    def __init__(
        self,
        task: Task,
        base: Base,
        pool: WorkspacePool,
        files: RunFiles,
        halt: threading.Event,
        *,
        may_overlay: bool = False,
        extra_usage: bool = False,
    ) -> None:
        self.base = base
        self.pool = pool
        self.halt = halt
        self._task = task
        self._files = files
        self._may_overlay = may_overlay
        self._extra_usage = extra_usage

    @cached_property
    def template(self) -> RepoTemplate:
        """The git directory of the base, with the history that a tree may see."""
        spec = TemplateSpec(
            base=self.base, history=self._task.history, secrets=Secrets.of(self._task), generated=GENERATED
        )
        return self.pool.template(spec, self._files.build_template)

    @cached_property
    def dependencies(self) -> Dependencies:
        """What each tree gets beside the base."""
        workdir = self._task.workdir
        if workdir != "." and workdir not in self.template.folders:
            raise PairmarkError(f"`workdir: {workdir}` is no folder of the base: write it from the top")
        overlay = self._may_overlay and sealing.overlays(self._task)
        return self.pool.environment.dependencies(self._task, self.template, self._install, overlay=overlay)

    def fresh(self, names: Sequence[str]) -> list[Workspace]:
        """Workspaces for checks. They hold the base and its dependencies, and nothing else."""
        return self._reset(names, self.dependencies, for_checks=True)

    def for_agents(self, names: Sequence[str]) -> list[Workspace]:
        """The same for agents, whose trees go by these names and not by the checkout's."""
        return self._reset(names, self.dependencies)

    def for_reading(self, readers: Sequence[Agent]) -> Workspace:
        """The base without dependencies. Instruction files that a reader's CLI would load are renamed."""
        (workspace,) = self._reset([BASE], Dependencies())
        loaded = {name for reader in readers if reader.cli in CLIS for name in CLIS[reader.cli].always_loads}
        if loaded:
            deepest_first = sorted({*self.template.files, *self.template.folders}, reverse=True)
            for path in deepest_first:
                if name_of(path) in loaded:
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
        if role == "install":
            details["credentials"] = TOOLCHAIN.credentials.split()
        elif entry and entry.kind != "patch":
            details["credentials"] = credentials.of_command(entry)  # a CLI narrows them to its own
        step = Step(
            log,
            deadline=time.monotonic() + limit,
            halt=self.halt,
            task_dir=self._task.path.parent,
            sandbox=sealing.sandbox_for(self._task, workspace, role, entry),
            pass_env=self._task.pass_env,
            extra_usage=self._extra_usage,
            **details,
        )
        variables = {}
        if role == "check" and (workspace.root / _BUILD_CACHE).is_dir():
            names = TOOLCHAIN.build_cache_variables.split()
            variables = {name: str(workspace.root / _BUILD_CACHE / name.lower()) for name in names}
        return workspace.tree(self._task.workdir, step, variables)

    def build_cache(self, workspace: Workspace, *, is_base: bool) -> AbstractContextManager[None]:
        """Lend checks the cache of earlier bases, unless they are unsealed and have the user's own."""
        if not sealing.seals_checks(self._task):
            return nullcontext()
        return self.pool.build_cache.lent(workspace.root / _BUILD_CACHE, is_base=is_base)

    def set_up(self, workspace: Workspace, log: Path, hooks: Hooks, redactor: Redactor) -> Tree:
        """Run the task's `setup` and the prepare hooks. A command that fails raises PairmarkError."""
        tree = self.open(workspace, log, role="install")
        try:
            hooks.call("prepare", task=self._task, tree=tree)
        except PairmarkError as error:
            lines = filter(None, [str(error), advice_on(self._task, str(error))])
            raise PairmarkError(redactor.text("\n".join(lines))) from None
        finally:
            self.stop_if_halted()
            redactor.file(log)
        return tree

    def refuse_unfair_checks(self) -> None:
        """Raise an error if the checks that have just run may have failed for a reason of this machine's."""
        self.dependencies.refuse_changed()
        if shutil.disk_usage(self.pool.scratch).free < _NEARLY_FULL:
            raise PairmarkError(
                f"the temporary folder {self.pool.scratch.parent} is full, so the checks prove nothing: "
                "make room or set TMPDIR, then resume the run"
            )

    def stop_if_halted(self) -> None:
        """Raise KeyboardInterrupt once the race has been told to stop."""
        if self.halt.is_set():
            raise KeyboardInterrupt

    def _install(self, workspace: Workspace, command: str) -> str | None:
        """Run a command that fills the cache of dependencies. Return the end of its output if it fails."""
        log = self.pool.folder() / "install.log"
        ended = self.open(workspace, log, limit=self._task.timeouts.check, role="install").stream(command)
        self.stop_if_halted()
        if ended.timed_out:
            return "the install took longer than `timeouts.check`"
        if ended.code == 0:
            return None
        Redactor(self._task).file(log)
        return plain(tail(log, _QUOTED_LOG)).strip()

    def _reset(
        self, names: Sequence[str], dependencies: Dependencies, *, for_checks: bool = False
    ) -> list[Workspace]:
        self.stop_if_halted()
        template = self.template
        workspaces = [self.pool.workspace(name) for name in names]
        resets = [partial(each.reset, template, dependencies, for_checks=for_checks) for each in workspaces]
        try:
            together(resets, self.halt)
        except BaseException:
            for name in names:
                self.pool.abandon(name)
            raise
        return workspaces
