"""A race as a pytest item."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ..engine import pipeline
from ..engine.bench import Bench
from ..engine.hooks import Hooks, explain
from ..engine.settle import settle
from ..engine.story import story
from ..errors import PairmarkError
from ..model import Outcome, Race, Task
from ..text import one_line, plain
from .desk import Ticket
from .plan import Entry

if TYPE_CHECKING:
    from .collect import Collector

VERDICT = "verdict"


class RaceFailedError(Exception):
    """The race did not meet `expect`, or it regressed."""


class NoFairRaceError(Exception):
    """Reported as an error, not as a failure."""


class RaceItem(pytest.Item):
    def __init__(self, *, task: Task, entry: Entry, collector: "Collector", **keywords: Any) -> None:
        super().__init__(**keywords)
        self.task = task
        self._entry, self._collector = entry, collector
        self._bench: Bench | None = None
        self._ended: tuple[Outcome, str, bool] | None = None
        for mark in task.marks:
            self.add_marker(mark)
        if self.config.pluginmanager.hasplugin("timeout"):
            self.add_marker(pytest.mark.timeout(0))  # a race has time limits of its own

    @property
    def entry(self) -> Entry:
        skipped = self.get_closest_marker("skip") is not None
        return self._entry.but(race=self._entry.race.but(id=self.nodeid), skipped=skipped)

    def runtest(self) -> None:
        # A rerun plugin must not pay for a second roll of the dice.
        self._ended = outcome, message, within_rate = self._ended or self._run()
        if outcome == "error":
            raise NoFairRaceError(message)
        if outcome == "skipped":
            pytest.skip(message)
        if outcome == "failed" and within_rate:
            pytest.xfail(message.partition("\n")[0])
        if outcome == "failed":
            raise RaceFailedError(message)

    def halt(self) -> None:
        if self._bench:
            self._bench.halt.set()

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if excinfo.errisinstance((RaceFailedError, NoFairRaceError)):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _run(self) -> tuple[Outcome, str, bool]:
        collector, desk = self._collector, self._collector.desk
        if collector.halted:
            raise KeyboardInterrupt
        try:
            ticket = desk.admit(self.nodeid)
            self._bench = Bench(collector.workshop, self.task, Hooks(self.ihook), ticket.race)
            collector.racing = self
            race = _raced(self._bench, ticket)
            collector.host.send_files(race)
            desk.finish(race)
        except (OSError, PairmarkError) as error:
            return "error", plain(f"the race could not be stored: {explain(error)}"), False
        except KeyboardInterrupt:
            desk.give_up(self.nodeid)
            raise
        finally:
            collector.racing = self._bench = None
        self.user_properties += _properties(race)
        message = story(race, Path(ticket.report)) if race.outcome != "skipped" else plain(race.message)
        return race.outcome, message, race.expect.rate is not None and not race.regressed


def _raced(bench: Bench, ticket: Ticket) -> Race:
    """Do what the ticket says. Whatever goes wrong, what has been done so far is returned."""
    journal, started = bench.journal, time.monotonic()
    journal.tell("race_started", ticket.race.prompt)
    if ticket.action == "refuse":
        return journal.keys.record(ticket.race)
    outcome: Outcome
    try:
        if ticket.action == "race":
            journal.update(started=datetime.now(UTC))
            pipeline.race(bench)
        else:
            bench.host.fetch_files(ticket.race)
        if ticket.action == "rejudge":
            pipeline.judge(bench)
        settle(bench, ticket.always_solved)
        outcome, message = "passed", ""
    except (AssertionError, pytest.fail.Exception) as unmet:
        # An assertion in an earlier hook says nothing about the agents.
        outcome, message = (
            ("failed", str(unmet) or explain(unmet)) if journal.race.assessed else ("error", explain(unmet))
        )
    except pytest.skip.Exception as skip:
        outcome, message = "skipped", str(skip)
    except Exception as error:
        outcome, message = "error", explain(error)
    seconds = journal.race.seconds or time.monotonic() - started
    return journal.keys.record(journal.race.but(outcome=outcome, message=message, seconds=seconds))


def _properties(race: Race) -> list[tuple[str, object]]:
    if race.result is None:
        return []
    rules = ",".join(dict.fromkeys(str(duel.rule) for duel in race.duels if duel.rule))
    return [
        ("result", race.result),
        ("winner", race.winner or ""),
        ("rule", rules),
        (VERDICT, one_line(race.labelled_headline)),
    ]
