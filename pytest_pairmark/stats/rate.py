"""The `task[rate]` result: did enough of a task's repeats meet `expect`?"""

import math
from collections import Counter
from collections.abc import Sequence

from ..model import Outcome, Race, Rate
from ..text import plural
from .counted import by_task


def rates(races: Sequence[Race]) -> list[Rate]:
    """The result of each task that expects a rate."""
    tasks = by_task(races).values()
    return [_rate(repeats, rate) for repeats in tasks if (rate := repeats[0].expect.rate) is not None]


def _rate(repeats: Sequence[Race], rate: float) -> Rate:
    """Passed or failed only where the repeats with no result could not change that."""
    outcomes = Counter(race.outcome for race in repeats)
    planned = repeats[0].repeats
    met = outcomes["passed"]
    unknown = planned - met - outcomes["failed"]
    needed = math.ceil(round(rate * planned, 9))  # 0.28 * 25 is a hair over 7
    message = f"{met} of {plural(planned, 'repeat')} met `expect`, and a rate of {rate:g} needs {needed}"
    outcome: Outcome
    if met >= needed:
        outcome = "passed"
    elif met + unknown < needed:
        outcome = "failed"
    else:
        outcome = "error" if outcomes["error"] else "skipped"
        message = f"cannot tell: {message}"
    errors = outcomes["error"]
    if errors:
        message += f"; {errors} ended in an error"
    if unknown > errors:
        message += f"; {unknown - errors} did not run"
    return Rate(task=repeats[0].task, outcome=outcome, message=message)
