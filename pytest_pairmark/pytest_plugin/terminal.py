"""The header before the races, and the closing table after them."""

from collections.abc import Iterator

from ..model import Attempt, Gate, Race, Rate, Run, Standings, label
from ..stats.standings import describe
from ..text import count, duration, money, one_line, plural, table
from .desk import Desk
from .settings import Settings

_MOST_RACES = 40


def header(desk: Desk, settings: Settings, run_id: str) -> Iterator[str]:
    entries = [entry for entry in desk.to_race() if not entry.skipped]
    agent_calls = 0 if settings.rejudged else sum(len(entry.agents) for entry in entries)
    judge_calls = sum(entry.judge_calls for entry in entries)
    swaps = " (as many again to confirm by a swap)" if judge_calls else ""
    yield (
        f"pairmark: {plural(len(entries), 'race')} planned: "
        f"{plural(agent_calls, 'agent call')} and {plural(judge_calls, 'judge call')}{swaps}"
    )
    kept = len(desk.entries) - len(desk.to_race())
    yield f"pairmark: run {run_id}, seed {settings.seed}" + (
        f", resumed with {plural(kept, 'race')} done" if settings.resumed else ""
    )
    if settings.baseline is not None and settings.gate == "task":
        yield "pairmark: an agent that seems to regress is tried up to twice more"
    yield from (f"pairmark: {one_line(notice, 600)}" for notice in desk.notices)


def closing(run: Run) -> Iterator[str]:
    shown = (
        run.races
        if len(run.races) <= _MOST_RACES
        else [r for r in run.races if r.outcome != "passed"][:_MOST_RACES]
    )
    if shown:
        heads = ("race", "verdict", "agent", "result", "checks", "time", "tokens", "cost", "flags")
        yield from table([heads, *(row for race in shown for row in _race_rows(race))])
    if hidden := len(run.races) - len(shown):
        yield f"({plural(hidden, 'more race')} in the report)"
    yield from (remark for race in shown for remark in _remarks(race))
    if len({race.task for race in run.races if race.attempts}) > 1 or any(
        race.repeats > 1 for race in run.races
    ):
        yield from _standings(run.standings)
    for rate in run.rates:
        yield from _result(f"{rate.task}[rate]", rate)
    if run.gate:
        yield from _result("[gate]", run.gate)


def _result(title: str, result: Gate | Rate) -> list[str]:
    return ["", *(one_line(row, 600) for row in f"{title} {result.outcome}: {result.message}".splitlines())]


def _race_rows(race: Race) -> Iterator[tuple[str, ...]]:
    if not race.attempts:
        yield (race.name, race.outcome, *[""] * 7)
    for number, attempt in enumerate(race.attempts):
        first = (race.name, race.headline if race.assessed else race.outcome) if number == 0 else ("", "")
        yield (*first, *_attempt_cells(attempt))


def _attempt_cells(attempt: Attempt) -> tuple[str, ...]:
    passed = sum(check.passed for check in attempt.checks)
    return (
        attempt.label,
        attempt.standing + (", crashed" if attempt.status == "crashed" else ""),
        f"{passed}/{len(attempt.checks)}" if attempt.checks else "-",
        duration(attempt.seconds),
        "-" if attempt.tokens is None else count(attempt.tokens),
        "-" if attempt.cost_usd is None else money(attempt.cost_usd),
        ", ".join(flag.kind for flag in attempt.flags),
    )


def _remarks(race: Race) -> Iterator[str]:
    for duel in race.duels:
        if duel.result == "win":
            dissent = (opinion for opinion in duel.opinions if opinion.dissent)
            yield from (
                one_line(f"{race.name}: dissent: {o.label} picks {o.pick}: {o.reason}") for o in dissent
            )
    for attempt in race.attempts:
        outside = (flag.detail for flag in attempt.flags if flag.kind == "looked-outside")
        yield from (
            one_line(f"{race.name}: WARNING: {attempt.agent} looked outside its tree: {d}", 400)
            for d in outside
        )
        if attempt.kept:
            yield one_line(f"{race.name}: the tree of {attempt.agent} is kept at {attempt.kept}", 400)


def _standings(standings: Standings) -> Iterator[str]:
    rows = [
        (
            label(agent.agent, agent.kind),
            str(agent.tasks),
            "-" if agent.solve_rate is None else f"{agent.solve_rate:.0%}",
            "-" if agent.interval is None else "{:.0%} to {:.0%}".format(*agent.interval),
            *(
                "-" if figure is None else show(figure)
                for figure, show in (
                    (agent.seconds_per_solved, duration),
                    (agent.tokens_per_solved, count),
                    (agent.cost_per_solved, money),
                )
            ),
        )
        for agent in standings.agents
    ]
    heads = ("standings", "tasks", "solved", "95% interval", "time/solved", "tokens/solved", "cost/solved")
    yield from ("", *table([heads, *rows]))
    yield from (one_line(describe(pair), 400) for pair in standings.pairs)
    for judge in standings.judges:
        own = (
            f"picked its own patch {judge.own_picks} of {plural(judge.own_chances, 'time')}, "
            if judge.own_chances
            else ""
        )
        flips = f"flipped in {judge.flips} of {plural(judge.swaps, 'swap')}"
        yield f"judge {label(judge.judge, judge.kind)}: {own}{flips}"
