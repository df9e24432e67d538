"""What the terminal says of a run: its plan before anything is spent, and its results afterwards."""

from collections.abc import Iterator
from datetime import UTC, datetime

from ..model import Attempt, Figures, Gate, JudgeStanding, Race, Rate, Run, Standings, label
from ..report import turnout
from ..report.text.table import standings_table
from ..run.forecast import Forecast
from ..run.settings import Settings
from ..stats.decision.reason import points
from ..stats.standings import describe
from ..text import count, duration, if_known, money, one_line, plural, table

_MOST_RACES = 40
_RACE_HEADS = ("race", "verdict", "agent", "result", "checks", "time", "tokens", "cost", "flags")


def results(run: Run, *, list_passed: bool) -> Iterator[str]:
    """The decision first. Then the races that ran, their standings, and the results that span several."""
    opening = [*filter(None, [answer(run)]), *turnout.races_that_ran(run), *turnout.limits_met(run)]
    yield from opening
    raced = [
        race for race in run.races if race.outcome != "skipped" and race.stop_reason != "agent_unavailable"
    ]
    shown = raced
    if len(raced) > _MOST_RACES or not list_passed:
        shown = [race for race in raced if race.outcome != "passed"][:_MOST_RACES]
    if shown and opening:
        yield ""
    if shown:
        yield from table([_RACE_HEADS, *(row for race in shown for row in _race_rows(race))])
    if 0 < len(shown) < len(raced):
        yield f"({plural(len(raced) - len(shown), 'more race')} in the report)"
    for race in shown:
        yield from _dissents(race)
    for race in raced:
        yield from _remarks(race)
    if is_batch(run):
        yield from _standings(run.standings)
    for rate in run.rates:
        yield from _result(f"{rate.task}[rate]", rate)
    if run.gate:
        yield from _result("[gate]", run.gate)


def is_batch(run: Run) -> bool:
    tasks = {race.task for race in run.races if race.attempts}
    return len(tasks) > 1 or run.until_decided or any(race.repeats > 1 for race in run.races)


def answer(run: Run) -> str | None:
    """Which agent to use, in one sentence. None where the run compared nothing."""
    decision = run.standings.decision
    if decision is None or not is_batch(run) or len(run.standings.agents) < 2:
        return None
    return one_line(decision.reason, 1000)


def _result(title: str, result: Gate | Rate) -> list[str]:
    lines = f"{title} {result.outcome}: {result.message}".splitlines()
    return ["", *(one_line(line, 600) for line in lines)]


def _race_rows(race: Race) -> Iterator[tuple[str, ...]]:
    if not race.attempts:
        yield (race.name, race.outcome, *[""] * (len(_RACE_HEADS) - 2))
    verdict: str = "stopped" if race.stopped else race.outcome
    if race.assessed:
        verdict = race.headline
    for number, attempt in enumerate(race.attempts):
        first_cells = (race.name, verdict) if number == 0 else ("", "")
        yield (*first_cells, *_attempt_cells(attempt))


def _attempt_cells(attempt: Attempt) -> tuple[str, ...]:
    result = attempt.standing
    if attempt.status == "crashed" and not attempt.interrupted:
        result += ", crashed"
    if attempt.reused_from:
        result += ", reused"
    passed = sum(check.passed for check in attempt.checks)
    return (
        attempt.label,
        result,
        f"{passed}/{len(attempt.checks)}" if attempt.checks else "-",
        duration(attempt.seconds),
        if_known(attempt.tokens, count),
        if_known(attempt.cost_usd, money) + (" (estimate)" if attempt.cost_estimated else ""),
        ", ".join(flag.kind for flag in attempt.flags),
    )


def _dissents(race: Race) -> Iterator[str]:
    for duel in race.duels:
        for opinion in duel.opinions:
            if opinion.dissent and duel.result == "win":
                said = f"{opinion.label} picks {opinion.pick}: {opinion.keyed_reason}"
                yield one_line(f"{race.name}: dissent: {said}")


def _remarks(race: Race) -> Iterator[str]:
    for attempt in race.attempts:
        remarks = [f"{attempt.agent}: {refused}" for refused in attempt.withheld]
        for flag in attempt.flags:
            if flag.kind == "looked-outside":
                remarks.append(f"WARNING: {attempt.agent} looked outside its tree: {flag.detail}")
        if attempt.kept:
            remarks.append(f"the tree of {attempt.agent} is kept at {attempt.kept}")
        yield from (one_line(f"{race.name}: {remark}", 400) for remark in remarks)


def _standings(standings: Standings) -> Iterator[str]:
    yield ""
    yield from standings_table(standings)
    yield from (one_line(describe(pair), 400) for pair in standings.pairs)
    yield from map(_judge_habits, standings.judges)


def _judge_habits(judge: JudgeStanding) -> str:
    habits = f"flipped in {judge.flips} of {plural(judge.swaps, 'swap')}"
    if judge.own_chances:
        habits = f"picked its own patch {judge.own_picks} of {plural(judge.own_chances, 'time')}, {habits}"
    return f"judge {label(judge.judge, judge.kind)}: {habits}"


def header(forecast: Forecast, settings: Settings, run_id: str) -> Iterator[str]:
    """The calls that are planned, and the run's name."""
    calls = f"{plural(forecast.agent_calls, 'agent call')} and {plural(forecast.judge_calls, 'judge call')}"
    if forecast.judge_calls:
        calls += " (as many again to confirm by a swap)"
    yield f"{plural(forecast.races, 'race')} planned: {calls}"
    if settings.options.reuse or forecast.reused:
        yield reuse_line(forecast)
    if settings.options.until_decided:
        yield f"it stops as soon as the answer is known, with a margin of {points(settings.options.margin)}"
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
