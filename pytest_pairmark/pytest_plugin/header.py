"""What the terminal says before anything is spent."""

from collections.abc import Iterator
from datetime import UTC, datetime

from ..model import Figures
from ..run.forecast import Forecast
from ..run.settings import Settings
from ..text import money, plural


def header(forecast: Forecast, settings: Settings, run_id: str) -> Iterator[str]:
    """The calls that are planned, and the run's name."""
    calls = f"{plural(forecast.agent_calls, 'agent call')} and {plural(forecast.judge_calls, 'judge call')}"
    if forecast.judge_calls:
        calls += " (as many again to confirm by a swap)"
    yield f"{plural(forecast.races, 'race')} planned: {calls}"
    if settings.options.reuse or forecast.reused:
        yield reuse_line(forecast)
    if settings.options.until_decided:
        points = settings.options.margin * 100
        yield f"it stops as soon as the answer is known, with a margin of {points:g} points"
    run = f"run {run_id}, seed {settings.options.seed}"
    if settings.resumed:
        run += f", resumed with {plural(forecast.finished, 'race')} done"
    yield run


def going_on(settings: Settings) -> Iterator[str]:
    """For a run that goes on from earlier sessions: its caps, and what those have used of them."""
    earlier = settings.resumed or settings.continued
    paid = Figures.total(settings.paid_before)
    caps = []
    if settings.options.max_cost is not None:
        caps.append(f"{money(paid.cost_usd or 0)} of {money(settings.options.max_cost)}")
    if settings.options.max_tokens is not None:
        caps.append(f"{paid.tokens or 0:,} of {settings.options.max_tokens:,} tokens")
    if earlier and caps:
        yield f"going on from run {earlier.id}, whose calls have reported {' and '.join(caps)}"


def reuse_line(forecast: Forecast) -> str:
    """How many attempts are reused, how old they are, and how many will be paid for."""
    dates = sorted(date for date in forecast.reused if date)
    ages = dict.fromkeys(_age(date) for date in (*dates[-1:], *dates[:1]))
    how_old = f" ({' to '.join(ages)} old)" if ages else ""
    return f"{plural(len(forecast.reused), 'attempt')} reused{how_old}, {forecast.agent_calls:,} to pay for"


def _age(date: datetime) -> str:
    age = datetime.now(UTC) - date.astimezone(UTC)
    minutes = max(0, int(age.total_seconds() // 60))
    if age.days >= 2:
        return plural(age.days, "day")
    if minutes >= 120:
        return plural(minutes // 60, "hour")
    return plural(minutes, "minute") if minutes else "under a minute"
