"""When a race may make a paid call, and which calls it makes again.

The coordinator knows the usage limits and the caps of the whole run. The waiting is done here, in the
worker, so that Ctrl-C ends it and no other race is held up.
"""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..model import Attempt, Hearing, Role
from ..plan.coordinator import Coordinator, RaceRefusal
from .prepare import RefusedRaceError

_FURTHER_TRIES = 2  # after an outage
_LONGEST_PAUSE = 30
# A timer stands still while a laptop sleeps. So a wait is many short ones, and the clock says when it ends.
_SECONDS_BETWEEN_LOOKS = 1


@dataclass(frozen=True)
class Permits:
    """Decides about the paid calls of one race."""

    coordinator: Coordinator
    race_id: str
    halt: threading.Event
    no_spending: RaceRefusal | None  # as it stood when the race was admitted
    tries_again: bool  # after an outage

    def refuse_spending(self) -> None:
        """Raise RefusedRaceError if the race was admitted only as far as it costs nothing."""
        if self.no_spending:
            raise RefusedRaceError(self.no_spending)

    def wait_for(self, role: Role, names: Sequence[str], *, again: bool = False) -> RaceRefusal | None:
        """Return once these entries may be called, or with the reason why they may not."""
        clearance = self.coordinator.clear(self.race_id, role, list(names), again)
        while clearance.wait:
            self.pause(min(clearance.wait, _SECONDS_BETWEEN_LOOKS))
            clearance = self.coordinator.clear(self.race_id, role, list(names), True)
        return clearance.refusal

    def pause(self, seconds: float) -> None:
        if self.halt.wait(seconds):
            raise KeyboardInterrupt


@dataclass
class Tries:
    """Counts the failed calls for one attempt of each agent, or for one hearing of each judge."""

    permits: Permits
    _outages: Counter[str] = field(default_factory=Counter)

    def to_repeat(self, calls: Mapping[str, Attempt | Hearing]) -> list[str]:
        """The names of the calls that are worth making again. After an outage, it first pauses.

        The tries at a usage limit are not counted here: the coordinator ends them for all races at once.
        """
        failed = {name: call for name, call in calls.items() if call.status == "unavailable"}
        limited = [name for name, call in failed.items() if call.cause == "usage_limit"]
        outages = [name for name, call in failed.items() if self.permits.tries_again and _may_pass(call)]
        self._outages.update(outages)
        pauses = {
            # A CLI retries by itself. The longer it did so in vain, the longer the outage is likely to last.
            name: min(failed[name].seconds or 0, _LONGEST_PAUSE) * self._outages[name]
            for name in outages
            if self._outages[name] <= _FURTHER_TRIES
        }
        if pauses:
            self.permits.pause(max(pauses.values()))
        return [*limited, *pauses]


def _may_pass(call: Attempt | Hearing) -> bool:
    """Whether the failure may be over in a moment. A bad login, or what a seal refused, is not."""
    if call.cause is None:
        return not (isinstance(call, Attempt) and call.withheld)
    return call.cause == "outage"
