"""What a sandbox and its back end must do, and the sandboxes that need no back end."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Protocol

from .. import process
from ..errors import PairmarkError
from .policy import Policy

RefusalKind = Literal[
    "need",  # a tool, file or local server that the process complained of, and that the machine has
    "checkout",  # the same, for a file of the user's checkout
    "answer",  # a place that no task key can show
    "host",  # the proxy refused it. A CLI asks for many that it does not need
    "seal",  # the seal itself did not start
]


class Refusal(NamedTuple):
    """Something that a seal withheld."""

    kind: RefusalKind
    text: str  # with the task key that allows it


class Sandbox(Protocol):
    """Runs the processes of one step."""

    @property
    def limits_network(self) -> bool:
        """Whether only listed hosts can be reached. A CLI then has its web tools switched off."""

    @property
    def nests(self) -> bool:
        """Whether a process can make a sandbox of its own inside. If not, this one must do that one's job."""

    @property
    def sealed(self) -> bool:
        """Whether a process of the step has run in a seal."""

    @property
    def withheld(self) -> Sequence[Refusal]:
        """What the processes asked for and were refused."""

    def run(self, job: process.Job) -> process.Exit:
        """Run one process to its end."""

    def locate(self, path: Path) -> Path:
        """Where the last process's `path` lies for us. A sealed process has a HOME of its own."""


@dataclass(frozen=True, kw_only=True)
class Backend(ABC):
    """One way to enforce a policy, and what it can do on this machine."""

    name: ClassVar[str]
    cause: str = ""  # why it does not work; empty if it does
    fix: str = ""

    @property
    def works(self) -> bool:
        return not self.cause

    @abstractmethod
    def seal(self, policy: Policy, *, must_start: bool = True) -> Sandbox:
        """A sandbox for one step.

        If it does not start, it raises PairmarkError if it `must_start`. Otherwise its process exits as
        an unavailable one does. Neither counts against a contestant.
        """

    @property
    @abstractmethod
    def nests(self) -> bool:
        """Whether a sealed program can make a sandbox of its own."""

    @abstractmethod
    def describe(self) -> tuple[str, list[str]]:
        """For `pairmark doctor`, if it works: its name and version, and advice on what it lacks here."""

    @property
    def overlays(self) -> bool:
        """Whether it can show a policy's `overlays`. If not, trees get copies of their dependencies."""
        return False

    def remove_from_overlay(self, path: Path) -> None:
        """Make a path in an overlay absent, until a sealed process writes there."""
        raise NotImplementedError("only a back end with overlays is asked for this")


class NoSandbox:
    """Runs processes with all the rights of the user."""

    limits_network = False
    nests = True
    sealed = False
    withheld: Sequence[Refusal] = ()

    def run(self, job: process.Job) -> process.Exit:
        return job.run()

    def locate(self, path: Path) -> Path:
        return path


class MissingSandbox(NoSandbox):
    """Stands where a seal is required and none works. It starts nothing."""

    def __init__(self, problem: str) -> None:
        self._problem = problem

    def run(self, job: process.Job) -> process.Exit:
        raise PairmarkError(self._problem)


class ByProgram:
    """Runs one program in a sandbox of its own, and the step's other processes in another."""

    def __init__(self, program: str, its: Sandbox, others: Sandbox) -> None:
        self._program = program
        self._its = its
        self._others = others
        self.limits_network = its.limits_network

    @property
    def nests(self) -> bool:
        return self._its.nests

    @property
    def sealed(self) -> bool:
        return self._its.sealed or self._others.sealed

    @property
    def withheld(self) -> Sequence[Refusal]:
        return [*self._its.withheld, *self._others.withheld]

    def run(self, job: process.Job) -> process.Exit:
        return (self._its if job.argv[0] == self._program else self._others).run(job)

    def locate(self, path: Path) -> Path:
        return self._its.locate(path)
