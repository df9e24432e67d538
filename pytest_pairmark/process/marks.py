"""Finding and ending the processes that a step started, and no others.

Agent CLIs put each command in a new session, so a process group does not hold them. Every step marks
its first process in two ways that children inherit: a variable and, on Linux, the value of a resource
limit that the kernel no longer enforces. The limit also survives `env -i` and daemons that overwrite
their environment.

macOS has no such limit, and shows no environment for its own programs, such as the shell. There a step
also owns what was seen to descend from it, and the orphans that work in its private folder.
"""

import os
import signal
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

STEPS_PER_OWNER = 1 << 24
_TERM_GRACE = 0.3
_KILL_PATIENCE = 10
_BETWEEN_LOOKS = 0.1


@dataclass(frozen=True)
class Mark:
    owner: int  # one for each pytest process
    step: int | None = None  # None stands for all steps of the owner

    @property
    def variable(self) -> str:
        # The owner is in the name, so that a nested owner adds its mark and does not replace ours.
        return f"PAIRMARK_STEP_{self.owner}"

    def stamp(self, pid: int) -> None:
        if sys.platform == "linux":
            with _unless_unreadable():
                process = psutil.Process(pid)
                _, hard = process.rlimit(psutil.RLIMIT_LOCKS)
                process.rlimit(psutil.RLIMIT_LOCKS, (self.owner * STEPS_PER_OWNER + (self.step or 0), hard))

    def is_on(self, process: psutil.Process) -> bool:
        if sys.platform == "linux":
            owner, step = divmod(process.rlimit(psutil.RLIMIT_LOCKS)[0], STEPS_PER_OWNER)
            if owner == self.owner:
                return self.step in (None, step)
        value = process.environ().get(self.variable)
        return value is not None and (self.step is None or value == str(self.step))

    def bearers(
        self, session: int | None = None, older: Collection[int] = (), folders: Collection[str | Path] = ()
    ) -> list[psutil.Process]:
        """The live processes that bear this mark or belong to the step's session.

        `folders` are private to the step, and free of links.
        """
        found = []
        for pid in psutil.pids():
            if pid in older:
                continue
            with _unless_unreadable():
                process = psutil.Process(pid)
                if os.getsid(pid) == session or self.is_on(process) or _is_stray_in(folders, process):
                    found.append(process)
        return _living(found if sys.platform == "linux" else _with_descendants(found))


@dataclass
class Offspring:
    """The processes that were seen below a step's first one. On Linux, marks are enough."""

    first: int
    _seen: set[psutil.Process] = field(default_factory=set)  # each knows its start, so no id is mistaken
    _next_look: float = 0

    def look(self) -> None:
        if sys.platform != "linux" and time.monotonic() >= self._next_look:
            with _unless_unreadable():
                self._seen = {*_living(self._seen), *psutil.Process(self.first).children(recursive=True)}
            self._next_look = time.monotonic() + _BETWEEN_LOOKS

    def living(self) -> list[psutil.Process]:
        return _living(_with_descendants(self._seen))


def _is_stray_in(folders: Collection[str | Path], process: psutil.Process) -> bool:
    """Whether an orphan that can show no mark works in one of the folders. A user's shell is no orphan."""
    if sys.platform == "linux" or not folders or process.ppid() != 1:
        return False
    is_inside = any(Path(process.cwd()).is_relative_to(folder) for folder in folders)
    return is_inside and not process.terminal() and not process.environ()


def _with_descendants(processes: Collection[psutil.Process]) -> set[psutil.Process]:
    found = set(processes)
    for process in processes:
        with _unless_unreadable():
            found.update(process.children(recursive=True))
    return found


def _living(processes: Collection[psutil.Process]) -> list[psutil.Process]:
    living = []
    for process in processes:
        with _unless_unreadable():
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def _unless_unreadable() -> suppress:
    """psutil has many errors for a process that it cannot read, such as SystemError. None may end a race."""
    return suppress(Exception)


def end(find: Callable[[], list[psutil.Process]]) -> None:
    """Ask once, then kill until none is left: a dying process may still start another."""
    if not _signal(find(), signal.SIGTERM):
        return
    asked = time.monotonic()
    while (left := find()) and (waited := time.monotonic() - asked) < _KILL_PATIENCE:
        if waited > _TERM_GRACE:
            _signal(left, signal.SIGKILL)
        time.sleep(min(waited / 2, 0.01))  # most are gone at once


def _signal(processes: list[psutil.Process], number: signal.Signals) -> bool:
    for process in processes:
        with _unless_unreadable():
            process.send_signal(number)
    return bool(processes)
