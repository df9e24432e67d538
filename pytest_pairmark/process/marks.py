"""Finding and ending the processes that a step started, and no others.

Agent CLIs put each command in a new session, so a process group does not hold them. Every step marks
its first process in two ways that children inherit: a variable and, on Linux, the value of a resource
limit that the kernel no longer enforces. The limit also survives `env -i` and daemons that overwrite
their environment.
"""

import os
import signal
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

import psutil

STEPS_PER_OWNER = 1 << 24
_TERM_GRACE = 0.3
_KILL_PATIENCE = 10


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
            with suppress(OSError, ValueError, psutil.Error):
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

    def bearers(self, session: int | None = None, older: Collection[int] = ()) -> list[psutil.Process]:
        """The live processes that bear this mark or belong to the step's session."""
        found = []
        for pid in psutil.pids():
            if pid in older:
                continue
            with suppress(OSError, psutil.Error):
                process = psutil.Process(pid)
                ours = os.getsid(pid) == session or self.is_on(process)
                if ours and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found


def end(find: Callable[[], list[psutil.Process]]) -> None:
    """Ask once, then kill until none is left: a dying process may still start another."""
    if not _signal(find(), signal.SIGTERM):
        return
    asked = time.monotonic()
    while (left := find()) and (waited := time.monotonic() - asked) < _KILL_PATIENCE:
        if waited > _TERM_GRACE:
            _signal(left, signal.SIGKILL)
        time.sleep(0.01)


def _signal(processes: list[psutil.Process], number: signal.Signals) -> bool:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)
    return bool(processes)
