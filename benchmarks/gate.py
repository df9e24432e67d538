"""How often each mode of the gate goes red: `python benchmarks/gate.py`. Seeded.

Each task has its own chance of being solved, drawn from Beta(0.6, 0.3): a mean of 67%, with most tasks
nearly always or nearly never solved. A worse agent loses each task entirely with some chance.
"""

import random

from pytest_pairmark.stats.statistics import ALPHA, Change, decline_test

TRIALS = 2000
TASKS = (5, 10, 20, 50, 100, 200)
FURTHER_TRIES = 2


def goes_red(dice: random.Random, tasks: int, attempts: int, lost: float) -> tuple[bool, bool]:
    """In mode `task` and in mode `suite`, for a run of one attempt a task."""
    changes, regressed = [], False
    for _ in range(tasks):
        before = dice.betavariate(0.6, 0.3)
        now = 0 if dice.random() < lost else before
        change = Change(
            sum(dice.random() < before for _ in range(attempts)), attempts, dice.random() < now, 1
        )
        changes.append(change)
        if change.before == 1 and not change.solved_now:
            regressed |= not any(dice.random() < now for _ in range(FURTHER_TRIES))
    suite = decline_test(changes) < ALPHA
    return regressed or suite, suite


if __name__ == "__main__":
    for attempts in (1, 3, 5):
        print(f"\nbaseline of {attempts} attempts; `task` / `suite`")
        for lost in (0, 0.1, 0.3):
            cells = []
            for tasks in TASKS:
                dice = random.Random(f"{attempts} {lost} {tasks}")
                outcomes = [goes_red(dice, tasks, attempts, lost) for _ in range(TRIALS)]
                cells.append(
                    " / ".join(f"{100 * sum(mode) / TRIALS:.1f}" for mode in zip(*outcomes, strict=True))
                )
            print(f"| {attempts} | {lost:.0%} | {' | '.join(cells)} |", flush=True)
