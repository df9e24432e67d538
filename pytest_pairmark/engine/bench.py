"""All that the steps of one race work with."""

import math
import random
import threading
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ..agents import CLIS
from ..errors import PairmarkError
from ..model import Agent, Base, Race, Task
from ..workspace.dependencies import Dependencies
from ..workspace.history import Secrets
from ..workspace.paths import clear, inside
from ..workspace.pool import BASE, WorkspacePool
from ..workspace.template import RepoTemplate, TemplateSpec
from ..workspace.tree import Step, Tree
from ..workspace.workspace import Workspace
from .hooks import Hooks
from .host import Host
from .journal import Journal
from .keys import Keys
from .threads import together


@dataclass
class Workshop:
    """What one process keeps from race to race."""

    host: Host
    yard: WorkspacePool = field(default_factory=WorkspacePool)
    seed: int = 0
    keep: bool = False
    parallel_checks: bool = False
    outputs: Collection[Path] = ()  # reports of earlier runs hold patches, so no tree gets them


class Bench:
    def __init__(self, workshop: Workshop, task: Task, hooks: Hooks, race: Race) -> None:
        self.workshop = workshop
        self.host = workshop.host
        self.task = task
        self.hooks = hooks
        self.journal = Journal(race, workshop.host, Keys(task))
        self.halt = threading.Event()

    @cached_property
    def recipe(self) -> TemplateSpec:
        task = self.task
        return TemplateSpec(
            base=self.journal.race.base or self._base(), history=task.history, secrets=Secrets.of(task)
        )

    @cached_property
    def seed(self) -> RepoTemplate:
        return self.workshop.yard.template(self.recipe, self.host.grow)

    @cached_property
    def dependencies(self) -> Dependencies:
        if self.task.workdir != "." and self.task.workdir not in self.seed.folders:
            raise PairmarkError(
                f"`workdir: {self.task.workdir}` is no folder of the base: write it from the top"
            )
        return Dependencies.of(self.task, self.seed, self.workshop.yard.scratch)

    def fresh(self, names: Sequence[str]) -> list[Workspace]:
        """Pristine trees. The judges' has no dependencies."""
        self.stop_if_halted()
        yard, seed = self.workshop.yard, self.seed
        dependencies = Dependencies() if BASE in names else self.dependencies
        slots = [yard.workspace(name) for name in names]
        try:
            together([partial(slot.reset, seed, dependencies) for slot in slots], self.halt)
        except BaseException:
            for name in names:
                yard.abandon(name)
            raise
        return slots

    def tree_to_read(self, judges: Sequence[Agent]) -> Workspace:
        """The base. Instruction files that a judge's CLI cannot be told to ignore get another name."""
        (slot,) = self.fresh([BASE])
        names = {name for judge in judges if judge.cli in CLIS for name in CLIS[judge.cli].always_loads}
        for path in sorted({*self.seed.files, *self.seed.folders} if names else (), reverse=True):
            if path.rpartition("/")[2] in names:
                (slot.path / path).rename(clear(slot.path, f"{path}.unloaded"))
        return slot

    def tree(self, slot: Workspace, log: str, limit: float = math.inf, **details: Any) -> Tree:
        """The tree for one step, whose output goes to the race's file `log` and whose clock starts now."""
        stdout = self.journal.file(log)
        stdout.write_bytes(b"")
        step = Step(
            stdout,
            deadline=time.monotonic() + limit,
            halt=self.halt,
            task_dir=self.task.path.parent,
            **details,
        )
        return slot.tree(self.task.workdir, step)

    def dice(self, *purpose: str) -> random.Random:
        """Chance that depends on the run's seed, and not on the order of races or on their worker."""
        return random.Random(repr((self.workshop.seed, self.task.name, self.journal.race.repeat, purpose)))

    def stop_if_halted(self) -> None:
        if self.halt.is_set():
            raise KeyboardInterrupt

    def _base(self) -> Base:
        task = self.task
        shared = inside(task.repo, [*task.races_folders, *self.workshop.outputs])
        base = self.host.base(task.repo, task.base, shared)
        own = inside(task.repo, [task.hidden, task.solution, *(agent.patch for agent in task.agents)])
        outside_shared = [
            path for path in own if not any(path.startswith(f"{folder}/") for folder in base.omitted)
        ]
        return base.but(omitted=[*base.omitted, *outside_shared])
