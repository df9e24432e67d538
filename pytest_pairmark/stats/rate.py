"""The `task[rate]` result: did enough of a task's repeats meet `expect`?"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from ..model import Outcome, Race, Rate
from ..text import plural


def rates(races: Sequence[Race]) -> list[Rate]:
    by_task: dict[str, list[Race]] = defaultdict(list)
    for race in races:
        by_task[race.task].append(race)
    return [
        _rate(repeats, rate) for repeats in by_task.values() if (rate := repeats[0].expect.rate) is not None
    ]


def _rate(repeats: Sequence[Race], rate: float) -> Rate:
    """Passed or failed only where the repeats with no result could not change that."""
    outcomes, planned = Counter(race.outcome for race in repeats), repeats[0].repeats
    met, unknown = outcomes["passed"], planned - outcomes["passed"] - outcomes["failed"]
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
    absent = {"ended in an error": outcomes["error"], "did not run": unknown - outcomes["error"]}
    message += "".join(f"; {number} {why}" for why, number in absent.items() if number > 0)
    return Rate(task=repeats[0].task, outcome=outcome, message=message)
