"""The forecast that `pairmark compare` shows before it asks."""

from collections.abc import Callable, Iterator

from ..pytest_plugin.header import reuse_line
from ..run.forecast import Estimate, Forecast
from ..text import count, duration, money, plural, table


def forecast_lines(forecast: Forecast) -> Iterator[str]:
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
        _known(estimate.seconds, duration),
        _known(estimate.tokens, count),
        _known(estimate.cost_usd, money),
    )


def _known(figure: float | None, show: Callable[[float], str]) -> str:
    return "unknown" if figure is None else show(figure)
