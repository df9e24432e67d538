"""A line for each commit and, on a terminal, a progress bar below those lines."""

import shutil
import sys
import threading
import time

from ..text import clip, duration, one_line
from .commits import Commit
from .schedule import Schedule

_BAR_WIDTH = 20
_ERASE_LINE = "\r\x1b[K"


class MiningProgress:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._phases: dict[str, str] = {}  # by commit
        self._started = time.monotonic()
        self._has_bar = sys.stdout.isatty()
        self._lock = threading.Lock()

    def phase(self, commit: Commit, name: str) -> None:
        """Say what is being done with a commit. Empty: nothing."""
        with self._lock:
            self._phases[commit.id] = name
            self._draw_bar()

    def finished(self, commit: Commit, outcome: str) -> None:
        count = f"[{self._schedule.done}/{self._schedule.total}, {len(self._schedule.have)} kept]"
        line = f"{count} {commit.id[:10]} {one_line(commit.subject, 60)}: {one_line(outcome, 400)}"
        self.say(line)

    def postponed(self, commit: Commit) -> None:
        self.say(f"{commit.id[:10]} failed while other tests ran, and will be tried alone")

    def say(self, line: str) -> None:
        with self._lock:
            print(f"{_ERASE_LINE}{line}" if self._has_bar else line, flush=True)
            self._draw_bar()

    def close(self) -> None:
        with self._lock:
            if self._has_bar:
                print(_ERASE_LINE, end="", flush=True)
            self._has_bar = False

    def _draw_bar(self) -> None:
        if not self._has_bar:
            return
        share = self._schedule.share_done
        parts = [f"[{'#' * round(share * _BAR_WIDTH):.<{_BAR_WIDTH}}] {len(self._schedule.have)} kept"]
        if share:
            seconds_left = (time.monotonic() - self._started) * (1 - share) / share
            parts.append(f"about {duration(round(seconds_left))} left")
        parts += dict.fromkeys(filter(None, self._phases.values()))
        line = clip(" | ".join(parts), shutil.get_terminal_size().columns - 1)
        print(f"{_ERASE_LINE}{line}", end="", flush=True)
