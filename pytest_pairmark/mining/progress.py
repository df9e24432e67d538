"""A line for each commit and, on a terminal, a progress bar below those lines."""

import shutil
import sys
import threading
import time

from ..text import clip, duration, one_line
from .commits import Commit

_BAR_WIDTH = 20
_ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, total: int, have: int, limit: int | None) -> None:
        """`total` commits are to be tried, and `have` tasks are there already."""
        self._total = total
        self._have = have
        self._limit = limit
        self._done = 0
        self._kept = 0
        self._phases: dict[str, str] = {}  # by commit
        self._started = time.monotonic()
        self._closed = False
        self._lock = threading.Lock()

    def phase(self, commit: Commit, name: str | None) -> None:
        """Say what is being done with a commit. None: nothing."""
        with self._lock:
            self._phases.pop(commit.id, None)
            if name:
                self._phases[commit.id] = name
            self._draw()

    def finished(self, commit: Commit, outcome: str, *, kept: bool, left: int) -> None:
        with self._lock:
            self._done = self._total - left
            self._kept += kept
            _erase_bar()
            count = f"[{self._done}/{self._total}, {self._have + self._kept} kept]"
            print(
                count, commit.id[:10], f"{one_line(commit.subject, 60)}: {one_line(outcome, 400)}", flush=True
            )
            self._draw()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            _erase_bar()

    def _draw(self) -> None:
        if self._closed or not sys.stdout.isatty():
            return
        share = self._share_done()
        filled = round(share * _BAR_WIDTH)
        parts = [f"[{'#' * filled}{'.' * (_BAR_WIDTH - filled)}] {self._have + self._kept} kept"]
        if share:
            seconds_left = (time.monotonic() - self._started) * (1 - share) / share
            parts.append(f"about {duration(round(seconds_left))} left")
        parts += dict.fromkeys(self._phases.values())
        line = clip(" | ".join(parts), shutil.get_terminal_size().columns - 1)
        print(f"{_ERASE_LINE}{line}", end="", flush=True)

    def _share_done(self) -> float:
        """Of the commits or of the limit, whichever is nearer its end."""
        shares = [self._done / max(self._total, 1)]
        if self._limit:
            shares.append(self._kept / max(self._limit - self._have, 1))
        return max(shares)


def _erase_bar() -> None:
    if sys.stdout.isatty():
        print(_ERASE_LINE, end="", flush=True)
