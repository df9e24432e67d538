"""How often each mode of the gate fails a run: `python benchmarks/gate.py [RUNS]`. Seeded.

Each task has its own chance of being solved, drawn from Beta(0.6, 0.3): a mean of 67%, with most tasks
nearly always or nearly never solved. A worse agent loses each task entirely with some chance.
"""

import random
import sys

from pytest_pairmark.stats.gate.exact import Shift, decline_test
from pytest_pairmark.stats.gate.plan import enough_attempts, exact_failures, exact_suite_level
from pytest_pairmark.stats.statistics import ALPHA

TASKS = (5, 10, 20, 50, 100, 200)
DIFFICULTY = (0.6, 0.3)


def failures_running(dice: random.Random, chance: float, limit: int) -> int:
    """How often an agent fails before it first solves a task, up to a limit."""
    failures = 0
    while failures < limit and dice.random() >= chance:
        failures += 1
    return failures


def fails(dice: random.Random, tasks: int, attempts: int, lost: float) -> tuple[bool, bool]:
    """Whether modes `exact` and `suite` fail a run of one attempt a task."""
    exact_limit = exact_failures(attempts, tasks, tasks)
    limit = exact_limit or 1
    changes = []
    longest = 0  # the most failures running on a task that the baseline always solved
    for _ in range(tasks):
        chance_before = dice.betavariate(*DIFFICULTY)
        chance_now = 0 if dice.random() < lost else chance_before
        solved_before = sum(dice.random() < chance_before for _ in range(attempts))
        failures = failures_running(dice, chance_now, limit)
        changes.append(Shift(solved_before, attempts, int(failures == 0), 1))
        if solved_before == attempts:
            longest = max(longest, failures)
    p_value = decline_test(changes)
    one_task_fails_exact = exact_limit is not None and longest >= exact_limit
    return one_task_fails_exact or p_value < exact_suite_level([attempts] * tasks, tasks), p_value < ALPHA


def cell(runs: int, tasks: int, attempts: int, lost: float) -> str:
    dice = random.Random(f"{attempts} {lost} {tasks}")
    outcomes = [fails(dice, tasks, attempts, lost) for _ in range(runs)]
    return " / ".join(f"{100 * sum(mode) / runs:.1f}" for mode in zip(*outcomes, strict=True))


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main(runs: int) -> None:
    print("The failures running that are a regression, with one agent.\n")
    row("baseline attempts", *TASKS)
    for attempts in (1, 3, 5, 10):
        row(attempts, *(exact_failures(attempts, tasks, tasks) or "-" for tasks in TASKS))
    print("\nThe percentage of runs that fail, as `exact` / `suite`.\n")
    row("baseline attempts", "tasks lost", *TASKS)
    for attempts in ("default", 1, 5):
        for lost in (0, 0.1, 0.3):
            saved = {tasks: enough_attempts(tasks) if attempts == "default" else attempts for tasks in TASKS}
            row(attempts, f"{lost:.0%}", *(cell(runs, tasks, saved[tasks], lost) for tasks in TASKS))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
