"""Checks take turns, because they may want the same port, and load makes them flaky."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..plan.coordinator import Coordinator, turn
from ..step.services import locked


@contextmanager
def turn_for_checks(coordinator: Coordinator, repo: Path, halt: threading.Event) -> Iterator[None]:
    """Wait for this run's workers on this machine, and for any other run in the same checkout."""
    # Locking the folder itself writes nothing to it.
    with turn(coordinator, f"checks on {socket.gethostname()}"), locked(repo, halt):
        yield
