"""What a step asks of a sandbox, and the sandbox that confines nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from .. import process


class Sandbox(Protocol):
    """Runs the processes of one step."""

    @property
    def limits_network(self) -> bool:
        """Whether only listed hosts can be reached. A CLI then has its web tools switched off."""

    @property
    def sealed(self) -> bool:
        """Whether a process of the step has run in a seal."""

    @property
    def withheld(self) -> Sequence[str]:
        """What the processes asked for and were refused, each with the task key that allows it."""

    def run(self, job: process.Job) -> process.Exit:
        """Run one process to its end."""

    def locate(self, path: Path) -> Path:
        """Where the last process's `path` lies for us. A sealed process has a HOME of its own."""


class NoSandbox:
    """Runs processes with all the rights of the user."""

    limits_network = False
    sealed = False
    withheld: Sequence[str] = ()

    def run(self, job: process.Job) -> process.Exit:
        return job.run()

    def locate(self, path: Path) -> Path:
        return path
