"""How a comparison's pytest session differs from a batch's: it asks first, and says little but the answer."""

import sys
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any

import pytest

from ...errors import flag
from ...model import Run
from ...pytest_plugin import summary
from ...pytest_plugin.summary import reuse_line
from ...run.admission import Admission
from ...run.forecast import Estimate, Forecast, forecast
from ...run.pilot import PILOT_TASKS, Pilot
from ...run.settings import Settings
from ...stats.decision.odds import Odds, odds
from ...store import Store
from ...text import count, duration, if_known, money, plural, table
from ..session import Command

NOT_CONFIRMED = 2
_LIKELY = 0.5


@dataclass(kw_only=True, eq=False)
class CompareCommand(Command):
    yes: bool
    dry_run: bool
    model_changes: list[str] = field(default_factory=list)  # those that its own calls showed
    declined: bool = False  # the user stopped it after the first tasks
    _admission: Admission | None = field(default=None, init=False)  # None while no race is planned

    def wait_for_turn(self, config: pytest.Config, store: Store) -> None:
        """Do nothing: `main` holds the store's lock already."""

    def announce(
        self, config: pytest.Config, admission: Admission, settings: Settings, run: Run, notices: list[str]
    ) -> list[str]:
        """Show the forecast, and end the session unless the user agrees."""
        self.model_changes = admission.stored.stale.model_changes
        self._admission = admission
        expected = forecast(admission)
        rule = admission.until_decided
        assert rule
        chances = odds(rule.stored_scores, rule.contestants, settings.options.margin)
        lines = [*_forecast_lines(expected), *_odds_lines(chances)]
        to_pay = [each for each in admission.planned.values() if admission.to_call(each)]
        is_costed = all(estimate.cost_usd is not None for estimate in expected.estimates)
        if not is_costed and len({each.race.task for each in to_pay}) > PILOT_TASKS:
            admission.pilot = Pilot(to_pay, waits_for_answer=not self.yes)
        if admission.pilot.has_tasks and not chances.already_decided:
            then = "shows" if self.yes else "asks again with"
            lines.append(
                f"As the cost is unknown, it races {PILOT_TASKS} tasks first, and then {then} real figures."
            )
        print(*lines, *notices, sep="\n", flush=True)
        if self.dry_run or not (self.yes or _user_agrees()):
            config.pluginmanager.unregister(name="terminalreporter")  # it would announce a failure
            pytest.exit("nothing was spent", 0 if self.dry_run else NOT_CONFIRMED)
        return []

    def pytest_runtest_logreport(self) -> None:
        """After the first tasks, show what the rest would cost, and ask again."""
        admission = self._admission
        if admission is None or not admission.pilot.is_time_to_ask():
            return
        pilot, go_on = admission.pilot, False
        try:
            assert admission.until_decided
            rest = forecast(admission, list(pilot.ended))
            if admission.until_decided.decided or self.model_changes or admission.budget.refusal():
                go_on = True  # nothing more will be paid for
            else:
                print(f"After the first {PILOT_TASKS} tasks:", *_forecast_lines(rest), sep="\n", flush=True)
                go_on = self.yes or _user_agrees()
        finally:  # on Ctrl-C too, or the workers would wait on
            self.declined = not go_on
            pilot.answer(go_on)

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self) -> Generator[None, Any, Any]:
        """Print no dots: the progress line says more."""
        category, _, word = yield
        return pytest.TestShortLogReport(category, "", word)

    def results(self, run: Run) -> Iterator[str]:
        return summary.results(run, list_passed=False)

    def answer(self, run: Run) -> None:
        """The command says it, after pytest's last line."""

    def session_flags(self, config: pytest.Config) -> list[str]:
        workers = config.getoption("numprocesses", None)
        flags = ["-n", str(workers)] if workers else []
        return [*flags, "--yes"] if self.yes else flags


def _user_agrees() -> bool:
    if not sys.stdin.isatty():
        print("There is no terminal to ask on: add --yes to go on.")
        return False
    try:
        return input("Go on? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _forecast_lines(forecast: Forecast) -> Iterator[str]:
    yield f"Forecast for {plural(forecast.races, 'race')}: {reuse_line(forecast)}."
    if forecast.estimates:
        heads = ("at most", "attempts", "time", "tokens", "money")
        yield from (f"  {row}" for row in table([heads, *map(_row, forecast.estimates)]))
        yield "The figures come from stored attempts. It stops paying as soon as the answer is known."
    if forecast.judge_calls:
        yield f"The judges add up to {plural(forecast.judge_calls, 'call')}, and as many for swaps."


def _odds_lines(found: Odds) -> Iterator[str]:
    """How likely the tasks are to give an answer."""
    tasks, chance = plural(found.tasks, "task"), _rough_chance(found.chance)
    more = f"Make more with `pairmark mine`, or accept a wider {flag('margin')}."
    if found.already_decided:
        yield "The stored attempts are enough for an answer."
    elif found.tasks < found.fewest_tasks:
        yield (
            f"Too few tasks for any answer: {tasks}, where it takes at least {found.fewest_tasks}, "
            f"and dozens if the agents are close. {more}"
        )
    elif found.chance < _LIKELY:
        yield (
            f"Probably too few tasks: if the agents are close, the chance of an answer from {tasks} "
            f"is {chance}. {more}"
        )
    else:
        yield f"If the agents are close, the chance of an answer from {tasks} is {chance}."


def _rough_chance(chance: float) -> str:
    if chance < 0.05:
        return "under 5%"
    return "over 95%" if chance > 0.95 else f"about {5 * round(20 * chance)}%"


def _row(estimate: Estimate) -> tuple[str, ...]:
    return (
        estimate.agent,
        f"{estimate.attempts:,}",
        if_known(estimate.seconds, duration, "unknown"),
        if_known(estimate.tokens, count, "unknown"),
        if_known(estimate.cost_usd, money, "unknown"),
    )
