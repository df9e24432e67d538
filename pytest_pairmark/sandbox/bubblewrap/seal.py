"""Running the processes of one step under bubblewrap."""

import os
import shutil
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil

from ... import process
from ...errors import PairmarkError
from ...text import one_line
from ..gateway import Gateway
from ..interface import Backend
from ..logins import furnished
from ..policy import PYTHON, Policy
from ..withheld import Withheld
from .mounts import Mounts

# --disable-userns is left out on purpose: a CLI may make a sandbox of its own inside the seal.
_OWN_MOUNTS = ("--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
ISOLATION = (*_OWN_MOUNTS, "--unshare-all", "--proc", "/proc", "--dev", "/dev")
_LAUNCHER = Path(__file__).with_name("launcher.py")


class Seal:
    """The sandbox of one step. `program` is the path of bwrap."""

    def __init__(self, program: str, backend: Backend, policy: Policy, must_start: bool) -> None:
        self._program = program
        self._must_start = must_start
        self._mounts: Mounts | None = None
        self._backend = backend
        self._policy = policy
        self._withheld = Withheld(policy, lambda path: bool(self._mounts and self._mounts.withholds(path)))
        self.withheld = self._withheld.refusals
        self.limits_network = policy.hosts is not None
        self.sealed = False

    @property
    def nests(self) -> bool:
        return self._backend.nests

    def run(self, job: process.Job) -> process.Exit:
        asked = time.monotonic()
        with self._state() as state:
            self._mounts = mounts = Mounts(self._policy, job.env, state, self._backend)
            with mounts.cleared(), furnished(self._policy.profile, mounts.private_place):
                waited = time.monotonic() - asked  # for a rival's refresh, which is not its own time
                return self._run(replace(job, deadline=job.deadline + waited), mounts)

    def locate(self, path: Path) -> Path:
        place = self._mounts.private_place(path) if self._mounts else None
        return Path(*place) if place else path

    def _run(self, job: process.Job, mounts: Mounts) -> process.Exit:
        gateway = None
        if self.limits_network:
            gateway = Gateway(self._policy.allowed_hosts, job.env, self._withheld.add_host)
        errors = process.Tail(600)
        stderr = job.stderr or job.stdout

        def remember(chunk: bytes) -> None:
            errors(chunk)
            stderr(chunk)

        with _Launch(gateway) as launch:
            sealed = replace(
                job,
                argv=self._command(job, mounts, gateway, launch.descriptor),
                env=gateway.environment() if gateway else job.env,
                stdout=self._withheld.watch(job.stdout if job.stderr else remember, job.env),
                stderr=self._withheld.watch(remember, job.env) if job.stderr else None,
                interrupt=_interrupt,
                pass_fds=[launch.descriptor],
            )
            ended = sealed.run()
        if launch.started or ended.timed_out:
            self.sealed = True
            return ended
        problem = f"the seal did not start ({one_line(str(errors), 400)}): run `pairmark doctor`"
        if self._must_start:
            raise PairmarkError(problem)
        self._withheld.add("seal", problem)
        return replace(ended, code=os.EX_TEMPFAIL)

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

    @contextmanager
    def _state(self) -> Iterator[Path]:
        """The folder for HOME and /tmp. It lasts as long as the tree, so what `setup` puts there is kept."""
        state = self._policy.state
        state.mkdir(mode=0o700, exist_ok=True)
        if not self._policy.shared:
            yield state
            return
        own = Path(tempfile.mkdtemp(dir=state))
        try:
            yield own
        finally:
            shutil.rmtree(own, ignore_errors=True)  # the rest goes with the tree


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
                self._gateway.serve(listeners, until=self._ours)


def _interrupt(pid: int) -> None:
    """Interrupt the sealed program, and not bubblewrap: its death would kill the program unheard."""
    with suppress(psutil.Error):
        for first_inside in psutil.Process(pid).children():
            process.interrupt_group(first_inside.pid)
