"""A race as a pytest item, and the message of one that did not pass."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from ..errors import PairmarkError
from ..model import Attempt, CheckResult, Outcome, Race, Task
from ..plan.coordinator import PlannedRace
from ..run.worker import Worker
from ..step.hooks import Hooks, explain
from ..step.redactor import Redactor
from ..text import one_line, plain, some

VERDICT = "verdict"
_LOG_LINES = 6
_TESTS_SHOWN = 3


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
        return _Ending(race.outcome, _failure_message(race, report), race.xfailed)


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


def _failure_message(race: Race, report: Path) -> str:
    lines = [plain(race.message)]
    if not race.attempts:
        return lines[0]
    lines.append("")
    for duel in race.duels:
        lines.append(one_line(f"{' vs '.join(duel.agents)}: {duel.headline}. {duel.reason}", 500))
    for attempt in race.attempts:
        lines += _attempt(attempt, attempt.label)
    for attempt in race.retries:
        lines += _attempt(attempt, f"{attempt.label}, tried again")
    lines += [f"note: {one_line(note, 500)}" for note in race.notes]
    lines.append(f"report: {plain(str(report))}")
    return "\n".join(lines)


def _attempt(attempt: Attempt, title: str) -> Iterator[str]:
    status = f"{attempt.status}, " if attempt.status in ("timed_out", "crashed") else ""
    reason = attempt.solved_reason if attempt.available else attempt.detail
    yield one_line(f"{title}: {status}{attempt.standing}: {reason}", 500)
    if attempt.status == "crashed" and attempt.detail:
        yield f"  {one_line(attempt.detail, 500)}"
    for flag in attempt.flags:
        if flag.kind != "tests-touched":
            yield "  flag " + one_line(f"{flag.kind}: {flag.detail}", 300)
    for refused in attempt.withheld:
        yield f"  {one_line(refused, 300)}"
    if attempt.files:
        for check in attempt.checks:
            if not check.passed and not check.excused:
                yield from _failed_check(check)


def _failed_check(check: CheckResult) -> Iterator[str]:
    """Its failing tests with their messages, or else the end of its log."""
    why = check.note or some(check.failed_tests, _TESTS_SHOWN)
    yield "  check " + one_line(f"{check.name} {check.status}: {why}", 400).removesuffix(":")
    for failure in check.failures[:_TESTS_SHOWN]:
        if failure.message:
            yield "    " + one_line(f"{failure.id}: {failure.message}", 300)
    if not why:
        for row in check.log.strip().splitlines()[-_LOG_LINES:]:
            yield f"    {one_line(row)}"
