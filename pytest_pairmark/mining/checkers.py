"""The engine's `CheckRunner` for a task outside a run. Nothing is stored, and no agent is called."""

import threading
from pathlib import Path

from ..checks.check_runner import CheckRunner
from ..model import Race, Task
from ..plan.bases import BaseRequest, Bases
from ..step.hooks import Hooks
from ..step.recorder import Recorder
from ..step.redactor import Redactor
from ..step.run_files import LocalFiles
from ..step.trees import TaskTrees
from ..workspace.pool import WorkspacePool
from ..workspace.scratch import new_folder


class Checkers:
    """All checkers from one of these share a tree, so it serves one thread at a time."""

    def __init__(self, home: Path, halt: threading.Event | None = None) -> None:
        self._home = home
        self._halt = halt or threading.Event()
        self._folder = new_folder()
        self._pool = WorkspacePool()
        self._bases = Bases(home, self._folder)

    def for_task(self, task: Task, hooks: Hooks) -> CheckRunner:
        return CheckRunner(task, self.trees(task), hooks, self.recorder(task))

    def trees(self, task: Task) -> TaskTrees:
        base = self._bases.base(BaseRequest.of(task, self._home))
        return TaskTrees(task, base, self._pool, LocalFiles(self._home, self._folder), self._halt)

    def recorder(self, task: Task) -> Recorder:
        return Recorder(Race(id="", task=task.name, folder="logs"), self._folder, Redactor(task))
