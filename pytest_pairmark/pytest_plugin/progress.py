"""What the terminal says while races run: each agent's doings for one race, and one line for a batch."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Protocol

from ..model import Event, Figures, Race
from ..stats.counted import counted_attempts
from ..text import clock_time, count, duration, money, one_line, plural


class RunProgress(Protocol):
    milestone: int  # rises when there is news worth a line in a log
    seconds_between_news: float

    def hear(self, event: Event) -> None: ...

    def race_ended(self, race: Race) -> None: ...

    def lines(self) -> list[str]:
        """What to show now; nothing while no race is under way."""


class RaceProgress:
    seconds_between_news = 1.0

    def __init__(self, name: str) -> None:
        self.milestone = 0
        self._name = name
        self._started: float | None = None
        self._phase = "starting"
        self._waits_until = 0.0
        self._doing: dict[str, str] = {}
        self._tokens: dict[str, str] = {}

    def hear(self, event: Event) -> None:
        who = event.agent or "base"
        if event.kind in ("phase", "agent_finished"):
            self.milestone += 1
        if event.kind == "race_started":
            self._started = time.monotonic()
        elif event.kind == "phase":
            self._phase = event.text
            self._doing.clear()
            self._tokens.clear()
        elif event.kind == "waiting":
            self._waits_until = event.retry_at or 0
        elif event.kind == "usage" and event.tokens:
            self._tokens[who] = f" ({count(event.tokens)} tokens)"
        elif doing := _doing(event):
            self._doing[who] = one_line(doing, 120)

    def race_ended(self, race: Race) -> None:
        self._started = None

    def lines(self) -> list[str]:
        if self._started is None:
            return []
        phase = _waiting(self._waits_until) or self._phase
        head = f"{self._name}: {phase}, {_whole_seconds(time.monotonic() - self._started)}"
        return [head, *(f"  {who}{self._tokens.get(who, '')}: {what}" for who, what in self._doing.items())]


class BatchProgress:
    seconds_between_news = 10.0

    def __init__(self, races: Sequence[Race], may_stop_early: bool, spent_before: Figures) -> None:
        self.milestone = 0
        self._may_stop_early = may_stop_early
        self._races_left = Counter(race.task for race in races)
        self._solved: dict[str, float] = defaultdict(float)  # tasks, of which a repeat is a share
        self._spent = spent_before
        self._started: float | None = None
        self._paid_races = 0
        self._waits_until = 0.0
        self._waited = 0.0  # seconds, which say nothing about the pace

    def hear(self, event: Event) -> None:
        if event.kind == "agent_started" and self._started is None:
            self._started = time.monotonic()  # what is reused before that says nothing about the pace
        if event.kind == "waiting" and event.retry_at and event.retry_at > self._waits_until:
            self._waited += event.retry_at - max(event.time, self._waits_until)
            self._waits_until = event.retry_at
        if event.kind in ("agent_finished", "judge"):
            self._spent = Figures.total([self._spent, event])

    def race_ended(self, race: Race) -> None:
        self.milestone += 1
        self._races_left[race.task] -= 1
        if self._started is not None and race.attempts:
            self._paid_races += 1
        for attempt in counted_attempts(race) if race.base_red else ():
            self._solved[attempt.label] += (attempt.solved is True) / race.repeats

    def lines(self) -> list[str]:
        done = sum(left == 0 for left in self._races_left.values())
        parts = [f"{done:,} of {plural(len(self._races_left), 'task')}"]
        if self._solved:
            score = ", ".join(f"{agent} {round(solved, 1):g}" for agent, solved in self._solved.items())
            parts.append(f"solved: {score}")
        if self._spent.cost_usd is not None:
            parts.append(money(self._spent.cost_usd))
        if self._spent.tokens is not None:
            parts.append(f"{count(self._spent.tokens)} tokens")
        parts.append(_waiting(self._waits_until) or self._time_left())
        return [" | ".join(one_line(part, 400) for part in parts)]

    def _time_left(self) -> str:
        racing = 0 if self._started is None else time.monotonic() - self._started - self._waited
        if racing <= 0 or not self._paid_races:
            return "time left unknown"
        pace = racing / self._paid_races
        how_sure = "at most" if self._may_stop_early else "about"
        return f"{how_sure} {_whole_seconds(pace * self._races_left.total())} left"


def _waiting(until: float) -> str | None:
    return f"waiting for a usage limit until {clock_time(until)}" if time.time() < until else None


def _whole_seconds(seconds: float) -> str:
    return duration(int(seconds)).replace(".0s", "s")


def _doing(event: Event) -> str | None:
    return {
        "agent_started": "working",
        "agent_finished": f"{event.status} after {duration(event.seconds)}",
        "command": f"$ {event.text}",
        "edit": f"editing {event.text.rpartition('/')[2]}",
        "message": event.text.strip().rpartition("\n")[2],
        "warning": event.text,
        "check": f"{event.text} {event.status}",
        "judge": event.text or "judging",
    }.get(event.kind)
