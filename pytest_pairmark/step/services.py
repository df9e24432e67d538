"""The servers on this machine that a task uses, such as a database. One race at a time may use each."""

import fcntl
import hashlib
import os
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..model import Task
from ..sandbox import Host

_POLL_SECONDS = 0.05
_LOCKS = Path("/tmp")  # not TMPDIR, which may differ between two runs
_POSTGRES_SOCKET = re.compile(r"\.s\.PGSQL\.(\d+)")


def services_of(task: Task) -> list[str]:
    """A name for each local port in `network`, and for each socket in `expose` or in a folder there."""
    names = set()
    for text in task.network:
        with suppress(ValueError):
            host = Host.parse(text)
            if host.is_loopback and host.port:
                names.add(str(host.port))
    for path in task.expose:
        for socket in filter(Path.is_socket, [path, *path.glob("*")]):
            by_port = _POSTGRES_SOCKET.fullmatch(socket.name)
            names.add(by_port[1] if by_port else str(socket.resolve()))
    return sorted(names)


@contextmanager
def turn_for_services(task: Task, halt: threading.Event) -> Iterator[None]:
    """Wait until no other thread, worker or run of this user is using one of the task's services."""
    with ExitStack() as held:
        for name in services_of(task):  # always in one order, so that no two wait for each other
            file = (
                _LOCKS / f"pairmark.{os.getuid()}.{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}.lock"
            )
            held.enter_context(locked(file, halt, os.O_CREAT | os.O_NOFOLLOW))
        yield


@contextmanager
def locked(path: Path, halt: threading.Event, flags: int = 0) -> Iterator[None]:
    """Hold the lock of a file or folder. Raise KeyboardInterrupt if `halt` is set while waiting for it."""
    descriptor = os.open(path, os.O_RDONLY | flags, 0o600)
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
