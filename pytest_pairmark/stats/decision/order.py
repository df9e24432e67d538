"""The one random order of a repo's tasks."""

import hashlib
from collections import Counter
from collections.abc import Iterable

from ...model import Race

DEFAULT_SEED = 0


def what_is_asked(race: Race) -> tuple[str | None, str | None]:
    """Digests of a task's prompt and base. They outlast a new name and new checks, as its attempts do."""
    return race.task_parts.get("prompt"), race.task_parts.get("base")


def task_order(races: Iterable[Race], seed: int) -> list[str]:
    """The names of the races' tasks, shuffled.

    A task draws its place from the seed and from what it asks, and from nothing else. So no result, stored
    attempt or other task can move it, and asking again is never a second roll of the dice.
    """
    tasks = {race.task: race for race in races}
    twins: Counter[object] = Counter()  # tasks that ask the same must not all come in a row
    places = {}
    for race in sorted(tasks.values(), key=lambda race: (race.task_fingerprint, race.task)):
        asked = what_is_asked(race)
        places[race.task] = hashlib.sha256(repr((seed, asked, twins[asked])).encode()).digest()
        twins[asked] += 1
    return sorted(places, key=places.__getitem__)
