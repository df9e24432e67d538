"""Races that exist only in memory, for the tests of the statistics."""

from datetime import UTC, datetime
from itertools import combinations

from pytest_pairmark.model import Attempt, CheckResult, Duel, Race, Run
from pytest_pairmark.store.upgrade import paid_calls_in

STARTED = datetime(2030, 5, 17, 9, 30, tzinfo=UTC)


def attempt(agent, given):
    """`given` is whether it solved the task, or its fields."""
    fields = given if isinstance(given, dict) else {"solved": bool(given)}
    return Attempt(**{"agent": agent, "kind": "cli", "cli": agent, "solved": True} | fields)


def duel(first, second):
    agents = [first.agent, second.agent]
    if not (first.available and second.available):
        return Duel(agents=agents, result="no_contest")
    if first.solved == second.solved:
        return Duel(agents=agents, result="tie")
    return Duel(agents=agents, result="win", winner=first.agent if first.solved else second.agent)


def race(task, agents, red=True, **fields):
    attempts = [attempt(agent, given) for agent, given in agents.items()]
    usual = {
        "id": f"races/{task}.yaml::{task}[{fields.get('repeat', 1)}]",
        "duels": [duel(first, second) for first, second in combinations(attempts, 2)],
        "base_checks": [CheckResult(name="test", run="true", status="failed" if red else "passed")],
        "assessed": True,
        "task_fingerprint": f"of {task}",
        "started": STARTED,
    }
    return Race(task=task, attempts=attempts, **usual | fields)


def batch(*stretches):
    """One race a task. Each stretch is a number of tasks, and what each agent does on them."""
    lineups = [agents for count, agents in stretches for _ in range(count)]
    return [race(f"t{number}", agents) for number, agents in enumerate(lineups)]


def run(number, races, **fields):
    fields = {"ledger": paid_calls_in(races)} | fields
    return Run(id=run_id(number), races=races, started=STARTED, finished=STARTED, **fields)


def run_id(number):
    return f"20300517-093000-{number:07}"
