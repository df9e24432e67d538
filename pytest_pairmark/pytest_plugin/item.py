"""A race as a pytest item."""

from pathlib import Path
from typing import Any, NamedTuple

import pytest

from ..errors import PairmarkError
from ..model import Outcome, Race, Task
from ..plan.coordinator import PlannedRace
from ..run.worker import Worker
from ..step.hooks import Hooks, explain
from ..step.redactor import Redactor
from ..text import one_line, plain
from .failure_message import failure_message

VERDICT = "verdict"


class RaceFailedError(Exception):
    """The race did not meet `expect`, or it regressed."""


class NoFairRaceError(Exception):
    """Reported as an error, not as a failure."""


class _Ending(NamedTuple):
    outcome: Outcome
    message: str
    xfailed: bool = False


class RaceItem(pytest.Item):
    def __init__(
        self, *, task: Task, planned: PlannedRace, repeat: int, worker: Worker, **keywords: Any
    ) -> None:
        super().__init__(**keywords)
        self.task = task
        self.planned = planned
        self._repeat = repeat
        self._worker = worker
        self._ending: _Ending | None = None
        for mark in task.marks:
            self.add_marker(mark)
        if self.config.pluginmanager.hasplugin("timeout"):
            self.add_marker(pytest.mark.timeout(0))  # a race has time limits of its own

    def follow(self, task: Task, planned: PlannedRace) -> None:
        """Take this race's part of its task's plan."""
        self.task = task
        self.planned = planned.but(race=planned.race.but(id=self.nodeid, repeat=self._repeat))

    def runtest(self) -> None:
        if self._ending is None:  # a rerun plugin must not pay for a second roll of the dice
            self._ending = self._race()
        outcome, message, xfailed = self._ending
        if xfailed:
            pytest.xfail(message.partition("\n")[0])
        if outcome == "error":
            raise NoFairRaceError(message)
        if outcome == "skipped":
            pytest.skip(message)
        if outcome == "failed":
            raise RaceFailedError(message)

    def add_report_section(self, when: str, key: str, content: str) -> None:
        """What hooks print or log reaches the terminal and JUnit XML this way."""
        super().add_report_section(when, key, content and Redactor(self.task).text(content))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if excinfo.errisinstance((RaceFailedError, NoFairRaceError)):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _race(self) -> _Ending:
        try:
            race, report = self._worker.run(self.task, self.planned, Hooks(self.ihook))
        except (OSError, PairmarkError) as error:
            why = Redactor(self.task).text(explain(error))
            return _Ending("error", plain(f"the race could not be stored: {why}"))
        self.user_properties += _junit_properties(race)
        if race.outcome == "skipped":
            return _Ending("skipped", plain(race.message))
        return _Ending(race.outcome, failure_message(race, report), race.xfailed)


def _junit_properties(race: Race) -> list[tuple[str, object]]:
    if race.result is None:
        return []
    rules = dict.fromkeys(str(duel.rule) for duel in race.duels if duel.rule)
    return [
        ("result", race.result),
        ("winner", race.winner or ""),
        ("rule", ",".join(rules)),
        (VERDICT, one_line(race.labelled_headline)),
    ]
