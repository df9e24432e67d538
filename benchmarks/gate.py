"""How often each mode of the gate fails a run: `python benchmarks/gate.py [RUNS]`. Seeded.

Each task has its own chance of being solved, drawn from Beta(0.6, 0.3): a mean of 67%, with most tasks
nearly always or nearly never solved. A worse agent loses each task entirely with some chance.
"""

import random
import sys

from pytest_pairmark.stats.exact import Change, decline_test
from pytest_pairmark.stats.gate_plan import (
    DIFFICULTY,
    TASK_MODE_FAILURES,
    exact_failures,
    exact_suite_level,
)
from pytest_pairmark.stats.statistics import ALPHA

TASKS = (5, 10, 20, 50, 100, 200)


def failures_running(dice: random.Random, chance: float, limit: int) -> int:
    """How often an agent fails before it first solves a task, up to a limit."""
    failures = 0
    while failures < limit and dice.random() >= chance:
        failures += 1
    return failures


def fails(dice: random.Random, tasks: int, attempts: int, lost: float) -> tuple[bool, bool, bool]:
    """Whether modes `exact`, `task` and `suite` fail a run of one attempt a task."""
    exact_limit = exact_failures(attempts, tasks)
    limit = max(exact_limit or 0, TASK_MODE_FAILURES)
    changes = []
    longest = 0  # the most failures running on a task that the baseline always solved
    for _ in range(tasks):
        chance_before = dice.betavariate(*DIFFICULTY)
        chance_now = 0 if dice.random() < lost else chance_before
        solved_before = sum(dice.random() < chance_before for _ in range(attempts))
        failures = failures_running(dice, chance_now, limit)
        changes.append(Change(solved_before, attempts, int(failures == 0), 1))
        if solved_before == attempts:
            longest = max(longest, failures)
    p_value = decline_test(changes)
    one_task_fails_exact = exact_limit is not None and longest >= exact_limit
    return (
        one_task_fails_exact or p_value < exact_suite_level([attempts] * tasks),
        longest >= TASK_MODE_FAILURES or p_value < ALPHA,
        p_value < ALPHA,
    )


def cell(runs: int, tasks: int, attempts: int, lost: float) -> str:
    dice = random.Random(f"{attempts} {lost} {tasks}")
    outcomes = [fails(dice, tasks, attempts, lost) for _ in range(runs)]
    return " / ".join(f"{100 * sum(mode) / runs:.1f}" for mode in zip(*outcomes, strict=True))


def main(runs: int) -> None:
    print("The percentage of runs that fail, as `exact` / `task` / `suite`.\n")
    print(f"| baseline attempts | tasks lost | {' | '.join(map(str, TASKS))} |")
    for attempts in (1, 3, 5):
        for lost in (0, 0.1, 0.3):
            cells = [cell(runs, tasks, attempts, lost) for tasks in TASKS]
            print(f"| {attempts} | {lost:.0%} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
