"""What the agents are doing, in the terminal.

On a terminal it is a few lines below the cursor that vanish again. In a log it is a line now and then.
"""

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from ..model import Event
from ..text import count, duration, one_line

_REDRAW = 0.25
_QUIET_START = 1.0  # a race that ends sooner needs no progress
_LOG_EVERY = 30


@dataclass
class _Race:
    name: str
    started: float = field(default_factory=time.monotonic)
    phase: str = "starting"
    doing: dict[str, str] = field(default_factory=dict)
    tokens: dict[str, str] = field(default_factory=dict)
    changes: int = 0  # of phase, or of who is at work
    logged: tuple[int, float] = (-1, 0)

    def lines(self) -> list[str]:
        head = (
            f"{self.name}: {self.phase}, {duration(int(time.monotonic() - self.started)).replace('.0s', 's')}"
        )
        return [head, *(f"  {who}{self.tokens.get(who, '')}: {what}" for who, what in self.doing.items())]


class Progress:
    def __init__(self, column: Callable[[], int]) -> None:
        # pytest captures descriptor 1 while an item runs, but not this copy of it.
        self._out = os.dup(1)
        self._is_terminal = os.isatty(self._out) and os.environ.get("TERM") != "dumb"
        self._column = column
        self._races: dict[str, _Race] = {}
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._drawn = False
        threading.Thread(target=self._keep_drawing, daemon=True).start()

    def hear(self, event: Event, name: str) -> None:
        with self._lock:
            if event.kind == "race_finished":
                self._races.pop(event.race, None)
                return
            race, who = self._races.setdefault(event.race, _Race(name)), event.agent or "base"
            race.changes += event.kind in ("phase", "agent_finished")
            if event.kind == "phase":
                race.phase, race.doing, race.tokens = event.text, {}, {}
            elif event.kind == "usage" and event.tokens:
                race.tokens[who] = f" ({count(event.tokens)} tokens)"
            elif doing := _doing(event):
                race.doing[who] = one_line(doing, 120)

    @contextmanager
    def out_of_the_way(self) -> Iterator[None]:
        """While pytest writes."""
        with self._lock:
            if self._drawn:
                self._write("\x1b[J")
                self._drawn = False
            yield

    def close(self) -> None:
        with self.out_of_the_way():
            if not self._closed.is_set():
                self._closed.set()
                os.close(self._out)

    def _keep_drawing(self) -> None:
        while not self._closed.wait(_REDRAW):
            with self._lock:
                slow = [
                    race for race in self._races.values() if time.monotonic() - race.started > _QUIET_START
                ]
                if slow and not self._closed.is_set():
                    (self._draw if self._is_terminal else self._log)(slow)

    def _draw(self, races: list[_Race]) -> None:
        rows = [row for race in races for row in race.lines()][: max(shutil.get_terminal_size().lines - 2, 1)]
        # Wrapping is off, so that the way back up to pytest's cursor is known.
        block = "".join(f"\n\r{row}" for row in rows)
        self._write(f"\x1b[J\x1b[?7l\x1b[2m{block}\x1b[0m\x1b[?7h\x1b[{len(rows)}A\x1b[{self._column() + 1}G")
        self._drawn = True

    def _log(self, races: list[_Race]) -> None:
        now = time.monotonic()
        for race in races:
            changes, at = race.logged
            if (race.changes != changes and now - at > _QUIET_START) or now - at > _LOG_EVERY:
                race.logged = (race.changes, now)
                self._write("\n" + " |".join(row.removeprefix(" ") for row in race.lines()) + " ")

    def _write(self, text: str) -> None:
        with suppress(OSError):
            os.write(self._out, text.encode())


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
