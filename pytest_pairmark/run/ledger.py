"""The record of every call that a run pays for.

It is kept from events, and written as a call starts and ends. So it also holds the calls of races that
are under way, of a worker that crashed, and of attempts that a resumed run made again.
"""

from collections.abc import Collection
from contextlib import suppress
from itertools import count
from typing import Literal

from ..model import Event, PaidCall, Run
from ..store import save_call

_Role = Literal["agent", "judge"]


class Ledger:
    def __init__(self, run: Run) -> None:
        self._folder = run.folder
        self._calls = {call.number: call for call in run.ledger}
        self._numbers = count(max(self._calls, default=-1) + 1)
        self._running: dict[tuple[str, _Role, str], int] = {}  # numbers, by race, role and name

    @property
    def calls(self) -> list[PaidCall]:
        return list(self._calls.values())

    @property
    def running(self) -> list[PaidCall]:
        """The calls under way, with what they have reported so far."""
        return [self._calls[number] for number in self._running.values()]

    @property
    def ended(self) -> list[PaidCall]:
        running = set(self._running.values())
        return [call for call in self.calls if call.number not in running]

    def hear(self, event: Event, free: Collection[str]) -> None:
        """Take in an event. `free` are the agents of its race that call nobody: its stored patches."""
        role: _Role = "judge" if event.kind == "judge" else "agent"
        name = event.agent or ""
        key = (event.race, role, name)
        if role == "agent" and name in free:
            return
        if event.kind == "agent_started" or (role == "judge" and event.status == "running"):
            self._running[key] = next(self._numbers)
            self._record(PaidCall(number=self._running[key], role=role, name=name))
        elif key in self._running and event.kind in ("usage", "agent_finished", "judge"):
            call = self._calls[self._running[key]].but(cost_estimated=event.cost_estimated, **event.figures())
            if event.kind != "usage":
                del self._running[key]
                call = call.but(status=event.status)
            self._record(call)

    def close_race(self, race_id: str) -> None:
        """Take the calls that a race has left open as lost."""
        self._running = {key: number for key, number in self._running.items() if key[0] != race_id}

    def _record(self, call: PaidCall) -> None:
        self._calls[call.number] = call
        with suppress(OSError):  # a full disk must not cost the patch; `run.json` gets the call later
            save_call(self._folder, call)
