"""List the stored runs, newest first."""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

from ..model import Run, Standings, label
from ..stats.standings import current_standings
from ..text import clip, money, plural, some, table
from .stored import all_runs

_HEADS = ("run", "started", "tasks", "solved", "result", "outcome", "cost")


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def main(options: Namespace) -> None:
    runs = all_runs()[::-1]
    if options.json:
        print(json.dumps([_facts(run) for run in runs], indent=1))
    elif runs:
        print(*table([_HEADS, *map(_row, runs)]), sep="\n")
    else:
        print('There is no run yet: start one with pairmark "task" or pytest races/')


def _facts(run: Run) -> dict[str, Any]:
    """What `--json` says of a run."""
    facts = run.model_dump(mode="json", include={"id", "started", "finished"})
    standings = current_standings(run).model_dump(mode="json", include={"agents", "decision"})
    races = [
        {"name": race.name, "outcome": race.outcome, "result": race.result, "winner": race.winner}
        for race in run.races
    ]
    return facts | {"folder": str(run.folder), "races": races, "cost_usd": run.cost_usd} | standings


def _row(run: Run) -> tuple[str, ...]:
    standings = current_standings(run)
    tasks = dict.fromkeys(race.task for race in run.races)
    return (
        run.id,
        f"{run.started.astimezone():%Y-%m-%d %H:%M}" if run.started else "",
        clip(some(tasks, 2), 50),
        _solve_rates(standings),
        run.races[0].labelled_headline if len(run.races) == 1 else _decision(standings),
        _outcomes(run),
        _cost(run),
    )


def _solve_rates(standings: Standings) -> str:
    rates = []
    for agent in standings.agents:
        name = label(agent.agent, agent.kind)
        rates.append(name if agent.solve_rate is None else f"{name} {agent.solve_rate:.0%}")
    return some(rates, 4)


def _decision(standings: Standings) -> str:
    decision = standings.decision
    assert decision
    if len(standings.agents) < 2:
        return "nothing to compare"
    tasks = plural(decision.tasks, "task")
    for agent in standings.agents:
        if agent.agent == decision.agent:
            return f"use {label(agent.agent, agent.kind)}: {decision.state}, {tasks}"
    return f"undecided, {tasks}"


def _outcomes(run: Run) -> str:
    counts = Counter(race.outcome for race in run.races)
    parts = [f"{number} {outcome}" for outcome, number in counts.items()]
    if run.gate:
        parts.append(f"gate {run.gate.outcome}")
    if not run.finished:
        parts.append("unfinished")
    return ", ".join(parts)


def _cost(run: Run) -> str:
    cost = run.cost_usd
    if cost is None:
        return "-"
    return f"{money(cost)} (estimate)" if any(call.cost_estimated for call in run.ledger) else money(cost)
