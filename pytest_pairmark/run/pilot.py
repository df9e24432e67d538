"""Racing a few tasks to learn what they cost, before the user agrees to pay for the rest."""

import threading
from collections import defaultdict
from collections.abc import Sequence

from ..model import Race
from ..plan.coordinator import PlannedRace, RaceRefusal

PILOT_TASKS = 3
_DECLINED = RaceRefusal(
    outcome="skipped", reason="not_confirmed", message="you chose not to go on. Compare again to pay for it"
)


class Pilot:
    """The first tasks that are paid for. Later ones wait until the user has answered.

    It has a lock of its own, as the question is asked while the coordinator's may be held by a worker.
    """

    def __init__(self, to_pay: Sequence[PlannedRace], waits_for_answer: bool) -> None:
        self.ended: list[Race] = []
        self.declined = False
        self._asked = False
        self._holding = waits_for_answer
        self._open: dict[str, set[str]] = defaultdict(set)  # by task and in order, the races yet to end
        for each in to_pay:
            self._open[each.race.task].add(each.race.id)
        self._paid: set[str] = set()
        self._changed = threading.Condition()

    @property
    def has_tasks(self) -> bool:
        return bool(self._open)

    def learn(self, race: Race) -> None:
        """Take in a race that has ended. A task that called no agent gives its place to the next."""
        with self._changed:
            self.ended.append(race)
            if race.task not in self._open:
                return
            self._open[race.task].discard(race.id)
            if any(not attempt.reused_from for attempt in race.attempts):
                self._paid.add(race.task)
            if not self._open[race.task] and race.task not in self._paid:
                del self._open[race.task]
            self._changed.notify_all()

    def is_time_to_ask(self) -> bool:
        """True once: when the first tasks have ended, and others are left."""
        with self._changed:
            races = list(self._open.values())
            if self._asked or any(races[:PILOT_TASKS]) or not races[PILOT_TASKS:]:
                return False
            self._asked = True
            return True

    def answer(self, go_on: bool) -> None:
        with self._changed:
            self.declined, self._holding = not go_on, False
            self._changed.notify_all()

    def wait_for_answer(self, planned: PlannedRace) -> None:
        """Return once a race may start or be refused."""
        with self._changed:
            self._changed.wait_for(lambda: not (self._holding and self._is_later(planned)))

    def refusal(self) -> RaceRefusal | None:
        return _DECLINED if self.declined else None

    def _is_later(self, planned: PlannedRace) -> bool:
        return planned.race.task in list(self._open)[PILOT_TASKS:]
