"""How a comparison's pytest session differs from a batch's: it asks first, and says little but the answer."""

import sys
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any

import pytest

from ...model import Run
from ...pytest_plugin import summary
from ...pytest_plugin.summary import reuse_line
from ...run.admission import Admission
from ...run.forecast import Estimate, Forecast, forecast
from ...run.settings import Settings
from ...store import Store
from ...text import count, duration, if_known, money, plural, table
from ..session import Command

_NOT_CONFIRMED = 2


@dataclass(kw_only=True, eq=False)
class CompareCommand(Command):
    yes: bool
    dry_run: bool
    model_changes: list[str] = field(default_factory=list)  # those that its own calls showed

    def wait_for_turn(self, config: pytest.Config, store: Store) -> None:
        """Do nothing: `main` holds the store's lock already."""

    def announce(
        self, config: pytest.Config, admission: Admission, settings: Settings, run: Run, notices: list[str]
    ) -> list[str]:
        """Show the forecast, and end the session unless the user agrees."""
        self.model_changes = admission.stored.stale.model_changes
        print(*_forecast_lines(forecast(admission)), *notices, sep="\n", flush=True)
        if self.dry_run or not (self.yes or _user_agrees()):
            config.pluginmanager.unregister(name="terminalreporter")  # it would announce a failure
            pytest.exit("nothing was spent", 0 if self.dry_run else _NOT_CONFIRMED)
        return []

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self) -> Generator[None, Any, Any]:
        """Print no dots: the progress line says more."""
        category, _, word = yield
        return pytest.TestShortLogReport(category, "", word)

    def results(self, run: Run) -> Iterator[str]:
        return summary.results(run, list_passed=False)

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


def _row(estimate: Estimate) -> tuple[str, ...]:
    return (
        estimate.agent,
        f"{estimate.attempts:,}",
        if_known(estimate.seconds, duration, "unknown"),
        if_known(estimate.tokens, count, "unknown"),
        if_known(estimate.cost_usd, money, "unknown"),
    )
