"""Running the processes of one step under bubblewrap."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil

from ... import process
from ..gateway import Gateway
from ..interface import Backend
from ..policy import PYTHON, Policy
from ..seal import Seal
from ..withheld import Withheld
from .mounts import Mounts

# --disable-userns is left out on purpose: a CLI may make a sandbox of its own inside the seal.
_OWN_MOUNTS = ("--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
ISOLATION = (*_OWN_MOUNTS, "--unshare-all", "--proc", "/proc", "--dev", "/dev")
_LAUNCHER = Path(__file__).with_name("launcher.py")


class BubblewrapSeal(Seal):
    """A seal made of mounts and namespaces. `program` is the path of bwrap."""

    def __init__(self, program: str, backend: Backend, policy: Policy, must_start: bool) -> None:
        withheld = Withheld(policy, lambda path: bool(self._mounts and self._mounts.withholds(path)))
        super().__init__(backend, policy, must_start, withheld)
        self._program = program
        self._mounts: Mounts | None = None

    @contextmanager
    def _prepared(self, job: process.Job, state: Path) -> Iterator[None]:
        self._mounts = Mounts(self._policy, job.env, state, self._backend)
        with self._mounts.cleared():
            yield

    def _private_place(self, path: Path) -> tuple[Path, Path] | None:
        return self._mounts.private_place(path) if self._mounts else None

    def _launch(self, job: process.Job) -> tuple[process.Exit, bool]:
        assert self._mounts
        gateway = None
        if self.limits_network:
            gateway = Gateway(self._policy.allowed_hosts, job.env, self._withheld.add_host)
        with _Launch(gateway) as launch:
            sealed = replace(
                job,
                argv=self._command(job, self._mounts, gateway, launch.descriptor),
                env=gateway.environment() if gateway else job.env,
                interrupt=_interrupt,
                pass_fds=[launch.descriptor],
            )
            ended = sealed.run()
        return ended, launch.started

    def _command(self, job: process.Job, mounts: Mounts, gateway: Gateway | None, outside: int) -> list[str]:
        isolation = _OWN_MOUNTS if self._policy.keeps_machine else ISOLATION
        network = [] if gateway or self._policy.keeps_machine else ["--share-net"]
        launcher = str(self._policy.root.with_name("launcher.py"))  # every seal has that folder to itself
        addresses = gateway.addresses() if gateway else []
        return [
            self._program,
            *isolation,
            *network,
            *mounts.arguments(),
            *("--ro-bind", str(_LAUNCHER), launcher),
            *("--chdir", str(job.cwd)),
            "--",
            *(str(PYTHON), "-I", "-S", launcher, str(outside), *addresses),
            "--",
            *job.argv,
        ]


class _Launch:
    """Our end of the launcher's socket. A thread takes its listeners, and serves them to the end."""

    def __init__(self, gateway: Gateway | None) -> None:
        self._gateway = gateway
        self._ours, self._theirs = socket.socketpair()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self.descriptor = self._theirs.fileno()
        self.started = False

    def __enter__(self) -> "_Launch":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._theirs.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._theirs.close()
        self._ours.close()

    def _serve(self) -> None:
        expected = len(self._gateway.addresses()) if self._gateway else 0
        message, descriptors, _, _ = socket.recv_fds(self._ours, 64, expected)
        self.started = bool(message)
        with ExitStack() as stack:
            listeners = [stack.enter_context(socket.socket(fileno=each)) for each in descriptors]
            if self._gateway and listeners:
                self._gateway.serve(listeners[-1], forwarding=listeners[:-1], until=self._ours)


def _interrupt(pid: int) -> None:
    """Interrupt the sealed program, and not bubblewrap: its death would kill the program unheard."""
    with suppress(psutil.Error, OSError):
        for first_inside in psutil.Process(pid).children():
            process.interrupt_group(first_inside.pid)
