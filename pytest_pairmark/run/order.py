"""The order of the races in a run that stops when it is decided."""

import random
from collections import defaultdict
from collections.abc import Sequence

from ..plan.coordinator import PlannedRace
from .stored_work import StoredWork


def order_for_deciding(
    planned: Sequence[PlannedRace], seed: int, stored: StoredWork, earlier: Sequence[str]
) -> list[PlannedRace]:
    """Tasks in an order drawn from the seed, each with its repeats. `earlier` are a resumed run's race ids.

    Tasks with stored attempts come first, in the order in which they were paid for. Asking again then
    replays the same evidence and stops at the same task. A new shuffle would be a second roll of the dice.
    """
    by_task: dict[str, list[PlannedRace]] = defaultdict(list)
    for each in planned:
        by_task[each.race.task].append(each)
    places = {race_id: place for place, race_id in enumerate(earlier)}

    def key(races: list[PlannedRace]) -> tuple[object, ...]:
        place_in_resumed_run = min(places.get(each.race.id, len(places)) for each in races)
        attempts = sum(len(each.agents) for each in races)
        share_stored = sum(len(stored.matches(each)) for each in races) / attempts
        drawn = random.Random(repr((seed, races[0].race.task))).random()
        return place_in_resumed_run, -share_stored, stored.first_place(races[0]), drawn

    return [each for races in sorted(by_task.values(), key=key) for each in races]
