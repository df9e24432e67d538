"""What the seals of all back ends do alike."""

import os
import shutil
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

from .. import process
from ..errors import PairmarkError
from ..text import one_line
from .interface import Backend
from .logins import furnished
from .policy import Policy
from .withheld import Withheld


class Seal(ABC):
    """The sandbox of one step."""

    def __init__(self, backend: Backend, policy: Policy, must_start: bool, withheld: Withheld) -> None:
        self._backend = backend
        self._policy = policy
        self._must_start = must_start
        self._withheld = withheld
        self.withheld = withheld.refusals
        self.limits_network = policy.hosts is not None
        self.sealed = False

    @abstractmethod
    def _prepared(self, job: process.Job, state: Path) -> AbstractContextManager[None]:
        """Get the seal's folders ready for one process."""

    @abstractmethod
    def _private_place(self, path: Path) -> tuple[Path, Path] | None:
        """Where the seal keeps its own version of a folder: a top, and the path below that."""

    @abstractmethod
    def _launch(self, job: process.Job) -> tuple[process.Exit, bool]:
        """Run the job sealed. Return how it ended, and whether the seal started."""

    @property
    def nests(self) -> bool:
        return self._backend.nests

    def run(self, job: process.Job) -> process.Exit:
        asked = time.monotonic()
        with (
            self._state() as state,
            self._prepared(job, state),
            furnished(self._policy.profile, self._private_place),
        ):
            waited = time.monotonic() - asked  # for a rival's refresh, which is not its own time
            return self._run(replace(job, deadline=job.deadline + waited))

    def locate(self, path: Path) -> Path:
        place = self._private_place(path)
        return Path(*place) if place else path

    def _run(self, job: process.Job) -> process.Exit:
        errors = process.Tail(600)
        stderr = job.stderr or job.stdout

        def remember(chunk: bytes) -> None:
            errors(chunk)
            stderr(chunk)

        watched = replace(
            job,
            stdout=self._withheld.watch(job.stdout if job.stderr else remember, job.env),
            stderr=self._withheld.watch(remember, job.env) if job.stderr else None,
            # The shell reports a missing program in the same words as it does unsealed.
            argv=[*process.shell('exec "$@"', job.env), "pairmark", *job.argv],
        )
        ended, started = self._launch(watched)
        if started or ended.timed_out:
            self.sealed = True
            return ended
        problem = f"the seal did not start ({one_line(str(errors), 400)}): run `pairmark doctor`"
        if self._must_start:
            raise PairmarkError(problem)
        self._withheld.add("seal", problem)
        return replace(ended, code=os.EX_TEMPFAIL)

    @contextmanager
    def _state(self) -> Iterator[Path]:
        """The folder for HOME and temporary files. What `setup` puts there lasts as long as the tree."""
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
