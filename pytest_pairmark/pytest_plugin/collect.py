"""Task files as pytest items: the half of the session that runs wherever races do."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from ..agents import CLIS
from ..errors import PairmarkError
from ..model import Task
from ..plan.coordinator import Plan
from ..process import watcher
from ..run.worker import Worker
from ..selection import ONE_OFF_FOLDER, folder_of, is_task
from ..stats.gate.plan import enough_attempts
from ..step.hooks import Hooks
from ..tasks.lineup import LineupError
from ..tasks.loader import Loader
from ..text import plain
from .item import NoFairRaceError, RaceItem
from .plan import Planner, notices


class Collector:
    def __init__(
        self, config: pytest.Config, home: Path, folders: list[Path], wanted: list[Path], worker: Worker
    ) -> None:
        self.worker = worker
        self.planner = Planner(home, worker)
        self._config = config
        self._wanted = wanted
        self._loader = Loader(folders, CLIS, worker.options)
        self._files_by_name: dict[str, Path] = {}
        self._lacking: dict[Path, str] = {}  # the task files that cannot have an agent that a flag names
        self._repeat_for_gate: int | None = None

    def load(self, path: Path, hooks: Hooks) -> Task:
        try:
            task = self._loader.load(path, hooks.roles(), self._default_repeat(hooks))
        except LineupError as error:
            # That a task lacks a named agent matters only if it is to be raced, which is known later.
            self._lacking[path] = plain(str(error))
            own_lineup = self.worker.options.but(agents=None, judges=None)
            task = replace(self._loader, overrides=own_lineup).load(path, ("agents", "judges"))
        other = self._files_by_name.setdefault(task.name, path)
        if other != path:
            raise PairmarkError(
                f"{path}:1: {other} has the name `{task.name}` too: give one of them another `name`"
            )
        for mark in task.marks:
            self._config.addinivalue_line("markers", f"{mark}: from a pairmark task")
        solved = task.expect.solved or self.worker.options.solved_by_default(task.name)
        return task.but(expect=task.expect.but(solved=solved))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        folder = folder_of(file_path, self._loader.folders)
        if folder and folder_of(file_path, self._wanted) and is_task(file_path, folder):
            return TaskFile.from_parent(parent, path=file_path, collector=self)
        return None

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        self._keep_to_resumed_tasks(items)
        names = self.worker.options.only_races
        if names is not None:
            items[:] = [item for item in items if isinstance(item, RaceItem) and item.name in names]

    @pytest.hookimpl(tryfirst=True)  # before xdist tells the controller that this worker is ready
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        option = self._config.option
        self._refuse_lacking(session.items)
        races = [item for item in session.items if isinstance(item, RaceItem)]
        if option.collectonly or option.setuponly or not races:
            return
        tasks = self._fix_inputs(races)
        planned = [item.planned for item in races]
        order = self.worker.coordinator.plan(Plan(races=planned, notices=notices(tasks, planned)))
        places = {race_id: place for place, race_id in enumerate(order)}
        in_order = iter(sorted(races, key=lambda item: places.get(item.nodeid, len(places))))
        session.items[:] = [next(in_order) if isinstance(item, RaceItem) else item for item in session.items]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.excinfo and call.excinfo.errisinstance(NoFairRaceError):
            # To pytest only a failed setup is an error, but a race in setup() would run under --setup-plan.
            report.when, report.outcome = "setup", "failed"
            with suppress(AttributeError):
                del report.wasxfail  # an xfail mark excuses a lost race, not an error
        return report

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        watcher.dismiss()

    def _default_repeat(self, hooks: Hooks) -> int:
        """Once, or as often as a baseline needs to gate all tasks together, whichever are saved now."""
        if not self.worker.options.repeat_for_gate:
            return 1
        if self._repeat_for_gate is None:
            folders = [folder for folder in self._loader.folders if not folder.match(ONE_OFF_FOLDER)]
            chances = 0
            for file in (file for folder in folders for file in self._loader.task_files(folder)):
                with suppress(PairmarkError, OSError):  # collecting that file reports it
                    task = self._loader.load(file, hooks.roles())
                    chances += len(task.agents) * task.repeat
            self._repeat_for_gate = enough_attempts(chances)
        return self._repeat_for_gate

    def _refuse_lacking(self, items: list[pytest.Item]) -> None:
        """Make a collection error of each selected task that cannot have an agent that a flag names."""
        selected = [
            item for item in items if isinstance(item, RaceItem) and not item.get_closest_marker("skip")
        ]
        lacking = {
            item.path: item.nodeid.partition("::")[0] for item in selected if item.path in self._lacking
        }
        for path, file_id in lacking.items():
            report = pytest.CollectReport(file_id, "failed", self._lacking[path], result=[])
            self._config.hook.pytest_collectreport(report=report)
        items[:] = [item for item in items if item.path not in lacking]

    def _keep_to_resumed_tasks(self, items: list[pytest.Item]) -> None:
        """Deselect the races that a resumed run never had. Where it has none of them, the plan says so."""
        tasks = self.worker.options.only_tasks or []
        races = [item for item in items if isinstance(item, RaceItem)]
        others = [item for item in races if item.task.name not in tasks]
        if 0 < len(others) < len(races):
            self._config.hook.pytest_deselected(items=others)
            items[:] = [item for item in items if not isinstance(item, RaceItem) or item.task.name in tasks]

    def _fix_inputs(self, races: list[RaceItem]) -> list[Task]:
        """Plan each race, once for all repeats of a task. Return the tasks that no mark skips."""
        by_task: dict[str, list[RaceItem]] = defaultdict(list)
        for item in races:
            if item.get_closest_marker("skip"):
                item.follow(item.task, item.planned)
            else:
                by_task[item.task.name].append(item)
        for first, *others in by_task.values():
            task, planned = self.planner.fix(first.task, first.planned, Hooks(first.ihook))
            for item in (first, *others):
                item.follow(task, planned)
        return [repeats[0].task for repeats in by_task.values()]


class TaskFile(pytest.File):
    def __init__(self, *, collector: Collector, **keywords: Any) -> None:
        super().__init__(**keywords)
        self._collector = collector

    def collect(self) -> Iterator[RaceItem]:
        try:
            task = self._collector.load(self.path, Hooks(self.ihook))
            planned = self._collector.planner.outline(task)
        except (PairmarkError, OSError) as error:
            raise self.CollectError(plain(str(error))) from None
        for repeat in range(1, task.repeat + 1):
            name = planned.race.but(repeat=repeat).name
            yield RaceItem.from_parent(
                self,
                name=name,
                # Without it, pytest 9.2 takes `[2]` for part of the name, and --lf races everything.
                nodeid=f"{self.nodeid}::{name}",
                task=task,
                planned=planned,
                repeat=repeat,
                worker=self._collector.worker,
            )
