"""Task files as pytest items, and the half of the session that races them."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from ..agents import CLIS
from ..engine import preflight
from ..engine.bench import Workshop
from ..engine.hooks import Hooks
from ..engine.host import Host
from ..errors import PairmarkError
from ..model import Task
from ..process import watcher
from ..selection import folder_of, is_task
from ..tasks.loader import Loader
from ..text import plain
from .desk import Desk
from .item import NoFairRaceError, RaceItem
from .plan import Plan, entry_for
from .settings import Terms


class Collector:
    def __init__(
        self,
        config: pytest.Config,
        folders: list[Path],
        wanted: list[Path],
        terms: Terms,
        desk: Desk,
        host: Host,
        alarm: Any,
    ) -> None:
        self.desk, self.host, self.terms = desk, host, terms
        self.racing: RaceItem | None = None
        self.halted = False
        self._config, self._wanted = config, wanted
        self._loader = Loader(folders, CLIS, terms.overrides)
        self._named: dict[str, Path] = {}
        if alarm is not None:
            alarm.setcallback(self._halt, endmarker=None)

    @cached_property
    def workshop(self) -> Workshop:
        terms, outputs = self.terms, [(self.host.home / path).resolve() for path in self.terms.outputs]
        return Workshop(
            self.host,
            seed=terms.seed,
            keep=terms.keep,
            parallel_checks=terms.parallel_checks,
            outputs=outputs,
        )

    def load(self, path: Path, hooks: Hooks) -> Task:
        task = self._loader.load(path, hooks.roles())
        if (other := self._named.setdefault(task.name, path)) != path:
            raise PairmarkError(
                f"{path}:1: {other} has the name `{task.name}` too: give one of them another `name`"
            )
        for mark in task.marks:
            self._config.addinivalue_line("markers", f"{mark}: from a pairmark task")
        return task.but(expect=task.expect.but(solved=task.expect.solved or self.terms.solved_by_default))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        folder = folder_of(file_path, self._loader.folders)
        if folder and folder_of(file_path, self._wanted) and is_task(file_path, folder):
            return TaskFile.from_parent(parent, path=file_path, collector=self)
        return None

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if (stored := self.terms.rejudged) is not None:
            items[:] = [item for item in items if isinstance(item, RaceItem) and item.name in stored]

    @pytest.hookimpl(tryfirst=True)  # before xdist tells the controller that this worker is ready
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        option = self._config.option
        if option.collectonly or option.setuponly:
            return
        items = [
            item
            for item in session.items
            if isinstance(item, RaceItem) and not item.get_closest_marker("skip")
        ]
        tasks = {item.task.name: item.task for item in items}.values()
        notices = (notice for task in tasks for notice in (*task.notes, *preflight.notices(task)))
        entries = [item.entry for item in session.items if isinstance(item, RaceItem)]
        self.desk.plan(Plan(entries=entries, notices=list(dict.fromkeys(notices))))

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

    def _halt(self, _: object) -> None:
        self.halted = True
        if self.racing:
            self.racing.halt()


class TaskFile(pytest.File):
    def __init__(self, *, collector: Collector, **keywords: Any) -> None:
        super().__init__(**keywords)
        self._collector = collector

    def collect(self) -> Iterator[RaceItem]:
        try:
            task = self._collector.load(self.path, Hooks(self.ihook))
            entry = entry_for(task, self._collector.host.home)
        except (PairmarkError, OSError) as error:
            raise self.CollectError(plain(str(error))) from None
        for repeat in range(1, task.repeat + 1):
            race = entry.race.but(repeat=repeat)
            # Without it, pytest 9.2 takes `[2]` for part of the name, and --lf races everything.
            nodeid = f"{self.nodeid}::{race.name}"
            yield RaceItem.from_parent(
                self,
                name=race.name,
                nodeid=nodeid,
                task=task,
                entry=entry.but(race=race),
                collector=self._collector,
            )
