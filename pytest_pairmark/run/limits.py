"""The usage limits of a run's logins: which calls wait, until when, and when the run gives up.

All times are those of the controller's wall clock, which goes on while a laptop sleeps.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from ..errors import flag
from ..model import Event, Role, Wait
from ..plan.coordinator import PlannedRace, RaceRefusal
from ..text import clock_time, duration, one_line

_MARGIN = 1  # seconds after the time that the provider gave
_FIRST_PAUSE = 2  # seconds, where a reset is late. Each further pause is twice as long
_LATEST_RESET = 15 * 60  # seconds after its time. A limit that lasts longer has no known end
_MOST_ROUNDS = 10


@dataclass
class Limit:
    """A login's usage limit. It is the same one until a call with that login gets through."""

    role: Role
    name: str  # of the entry that met it
    race: str
    detail: str
    until: float = 0
    rounds: int = 0  # how often calls were held back
    seconds: float = 0  # and for how long in all
    given_up: str | None = None  # why the run does not wait for it
    place: int | None = None  # of this round among the run's waits, once a race has waited

    @property
    def in_words(self) -> str:
        whose = f"judge {self.name}" if self.role == "judge" else self.name
        return f"{whose} met a usage limit in {self.race}" + (f" ({self.detail})" if self.detail else "")


class UsageLimits:
    """Learns of limits from the end of each call, so that other workers hold back at once."""

    def __init__(
        self, longest_wait: float, earlier: Sequence[Wait] = (), clock: Callable[[], float] = time.time
    ) -> None:
        self.waits = list(earlier)
        self._longest_wait = longest_wait
        self._clock = clock
        self._limits: dict[str, Limit] = {}  # by account

    def hear(self, planned: PlannedRace, event: Event) -> None:
        if event.kind not in ("agent_finished", "judge") or event.seconds is None:
            return  # no call has ended
        role: Role = "judge" if event.kind == "judge" else "agent"
        name = event.agent or ""
        account = planned.account(role, name)
        limit = self._limits.get(account)
        if limit and limit.given_up:
            return
        if event.cause == "usage_limit":
            detail = one_line(event.text.removeprefix("no decision: "), 300)
            limit = self._limits.setdefault(account, Limit(role, name, planned.race.name, detail))
            self._hold(limit, event.retry_at)
        elif limit and event.status != "unavailable" and self._began_after(event.seconds, limit):
            self.count_waiting()
            del self._limits[account]

    def refusal(self, planned: PlannedRace, role: Role, names: Sequence[str]) -> RaceRefusal | None:
        """Why these entries are not called, if one has a limit that the run does not wait for."""
        for name in names:
            limit = self._limits.get(planned.account(role, name))
            if limit and limit.given_up:
                shared = "" if name == limit.name else f", and {name} has the same login"
                message = f"not started, because {limit.in_words}{shared}. {limit.given_up}"
                return RaceRefusal(outcome="error", reason="agent_unavailable", message=message)
        return None

    def in_force(self, planned: PlannedRace, role: Role, names: Sequence[str]) -> Limit | None:
        """The limit that keeps these entries waiting longest."""
        limits = filter(None, (self._limits.get(planned.account(role, name)) for name in names))
        last = max(limits, key=lambda limit: limit.until, default=None)
        return last if last and last.until > self._clock() else None

    def wait(self, limit: Limit) -> float:
        """Record that a race waits for a limit. Return the seconds that are left, which are never 0."""
        now = self._clock()
        if limit.place is None:
            limit.place = len(self.waits)
            self.waits.append(
                Wait(
                    role=limit.role,
                    name=limit.name,
                    race=limit.race,
                    detail=limit.detail,
                    started=datetime.fromtimestamp(now, UTC),
                    until=datetime.fromtimestamp(limit.until, UTC),
                )
            )
        return max(limit.until - now, 0.001)

    def count_waiting(self) -> None:
        """Bring the records of the waits under way up to now."""
        for limit in self._limits.values():
            if limit.place is not None:
                wait = self.waits[limit.place]
                seconds = max(min(self._clock(), limit.until) - wait.started.timestamp(), 0)
                until = datetime.fromtimestamp(limit.until, UTC)
                self.waits[limit.place] = wait.but(until=until, seconds=round(seconds, 3))

    def _began_after(self, seconds: float, limit: Limit) -> bool:
        """Whether a call that ends now began after the reset. An earlier one proves nothing."""
        now = self._clock()
        return now >= limit.until and now - seconds >= limit.until - _MARGIN

    def _hold(self, limit: Limit, retry_at: float | None) -> None:
        """Hold the login's calls back until `retry_at`, or give up."""
        now = self._clock()
        if now < limit.until:  # the call was under way when another met the limit
            until = max(limit.until, (retry_at or 0) + _MARGIN)
        elif retry_at is None or retry_at < now - _LATEST_RESET:
            limit.given_up = "Its end is not known: when it has ended, resume the run"
            return
        else:
            self.count_waiting()
            until = retry_at + _MARGIN if retry_at > now else now + _FIRST_PAUSE * 2**limit.rounds
            limit.rounds += 1
            limit.place = None
        limit.seconds += until - max(now, limit.until)
        if limit.seconds > self._longest_wait + _MARGIN or not self._longest_wait:
            longest = duration(self._longest_wait).replace(".0s", "s")
            limit.given_up = (
                f"It ends at {clock_time(until)}, and {flag('wait')} is {longest}: "
                "resume the run then, or now with a longer wait"
            )
        elif limit.rounds > _MOST_ROUNDS:
            limit.given_up = f"It was still there after {_MOST_ROUNDS} waits: resume the run later"
        else:
            limit.until = until
