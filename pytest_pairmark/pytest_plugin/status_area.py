"""Where progress is drawn. On a terminal it is below the cursor, and in a log it is whole lines."""

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from .progress import RunProgress

_REDRAW_SECONDS = 0.25
_QUIET_SECONDS = 1.0  # a run that ends sooner needs no progress
_LOG_SECONDS = 30

_ERASE_BELOW = "\x1b[J"
_NO_WRAPPING, _WRAPPING = "\x1b[?7l", "\x1b[?7h"
_DIM, _NORMAL = "\x1b[2m", "\x1b[0m"


class StatusArea:
    def __init__(self, progress: RunProgress, column: Callable[[], int]) -> None:
        """`column` says where pytest's cursor is."""
        self.lock = threading.RLock()
        self._progress = progress
        self._column = column
        self._out = os.dup(1)  # pytest captures descriptor 1 while an item runs, but not this copy of it
        self._is_terminal = os.isatty(self._out) and os.environ.get("TERM") != "dumb"
        self._closed = threading.Event()
        self._drawn = False
        self._logged_at = time.monotonic()
        self._logged_milestone = -1
        self._column_at_last_line = 0
        threading.Thread(target=self._keep_drawing, daemon=True).start()

    @contextmanager
    def cleared(self) -> Iterator[None]:
        with self.lock:
            if self._drawn:
                self._write(_ERASE_BELOW)
                self._drawn = False
            yield

    def say(self, line: str) -> None:
        """Write a line that stays."""
        with self.cleared():
            if self._closed.is_set():
                return
            # If pytest has begun a line since, end that first: a dot never shares a line with us.
            opening = "" if self._column() in (0, self._column_at_last_line) else "\n"
            self._write(f"{opening}{line}\n")
            self._column_at_last_line = self._column()

    def close(self) -> None:
        with self.cleared():
            if not self._closed.is_set():
                self._closed.set()
                os.close(self._out)

    def _keep_drawing(self) -> None:
        self._closed.wait(_QUIET_SECONDS)
        while not self._closed.wait(_REDRAW_SECONDS):
            with self.lock:
                lines = [] if self._closed.is_set() else self._progress.lines()
                if lines and self._is_terminal:
                    self._draw(lines)
                elif lines:
                    self._log(lines)

    def _draw(self, lines: list[str]) -> None:
        rows = lines[: max(shutil.get_terminal_size().lines - 2, 1)]
        block = "".join(f"\n\r{row}" for row in rows)
        # Wrapping is off, so that the way back up to pytest's cursor is known.
        way_back = f"\x1b[{len(rows)}A\x1b[{self._column() + 1}G"
        self._write(f"{_ERASE_BELOW}{_NO_WRAPPING}{_DIM}{block}{_NORMAL}{_WRAPPING}{way_back}")
        self._drawn = True

    def _log(self, lines: list[str]) -> None:
        waited = time.monotonic() - self._logged_at
        has_news = self._progress.milestone != self._logged_milestone
        if waited < (self._progress.seconds_between_news if has_news else _LOG_SECONDS):
            return
        self.say(" | ".join(line.strip() for line in lines))
        self._logged_at = time.monotonic()
        self._logged_milestone = self._progress.milestone

    def _write(self, text: str) -> None:
        with suppress(OSError):
            os.write(self._out, text.encode())
