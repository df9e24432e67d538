"""Checks take turns, because they may want the same port, and load makes them flaky."""

import fcntl
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..plan.coordinator import Coordinator, turn

_POLL_SECONDS = 0.05


@contextmanager
def turn_for_checks(coordinator: Coordinator, repo: Path, halt: threading.Event) -> Iterator[None]:
    """Wait for this run's workers on this machine, and for any other run in the same checkout."""
    with turn(coordinator, f"checks on {socket.gethostname()}"):
        descriptor = os.open(repo, os.O_RDONLY)  # locking the folder itself writes nothing to it
        try:
            while not _try_to_lock(descriptor):
                if halt.wait(_POLL_SECONDS):
                    raise KeyboardInterrupt
            yield
        finally:
            os.close(descriptor)


def _try_to_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        return True  # a network file system may lock no folder
    return True
