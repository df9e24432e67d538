"""What all CLIs share. An adapter is a subclass of `Cli` that gives command lines and reads a stream."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from .. import process
from ..model import Agent, AgentResult
from ..sandbox import NoSandbox, Refusal, Sandbox
from ..text import one_line
from ..workspace.tree import Tree
from . import credentials
from .call_folder import call_folder
from .login import Login, Setup
from .progress import Progress
from .records import Lines, Records, tee
from .status import outcome_of


@dataclass(frozen=True)
class Launch:
    """How to start a CLI. The prompt goes to its stdin."""

    args: list[str]
    env: Mapping[str, str | None] = field(default_factory=dict)


class Cli(ABC):
    """One call of a CLI."""

    name: ClassVar[str]  # of its program
    package: ClassVar[str]  # on npm
    reports_cost: ClassVar[bool] = False
    takes_effort: ClassVar[bool] = True
    makes_a_sandbox: ClassVar[bool] = False  # of the system, as a judge and when it is restricted
    # Seconds in which it may take its work up again, after it said that it was over.
    patience: ClassVar[float] = 0
    # Instruction files and folders of a repo that no switch keeps from it as a judge.
    always_loads: ClassVar[tuple[str, ...]] = ()
    # New files that it writes for itself, as in .gitignore. They are in no patch.
    litter: ClassVar[tuple[str, ...]] = ()
    # Files of a repo that can change whom it bills.
    settings_files: ClassVar[tuple[str, ...]] = ()

    def __init__(self, agent: Agent, emit: Callable[..., None]) -> None:
        self.agent = agent
        self.progress = Progress(emit)
        self.sandbox: Sandbox = NoSandbox()  # the one that it is started in

    # What an adapter must give.

    @abstractmethod
    def contestant(self, allowed: Sequence[str] | None, web: bool, folder: Path) -> Launch:
        """Full-auto, or restricted to edits and the `allowed` commands. `folder` is for files it needs."""

    @abstractmethod
    def judge(self, schema: dict[str, Any], folder: Path) -> Launch:
        """Read-only, and without the repo's instructions."""

    @abstractmethod
    def read(self, record: dict[str, Any]) -> None:
        """Tell `self.progress` what one JSON line of its stdout says."""

    @staticmethod
    @abstractmethod
    def login(setup: Setup) -> Login:
        """Whether it is logged in, and who pays. Spends nothing."""

    # What an adapter may give.

    @classmethod
    def refusal(cls, env: Mapping[str, str]) -> str | None:
        """Why it would not run full-auto here."""
        return None

    def read_stderr(self, line: str) -> None:  # noqa: B027 (most say all on stdout)
        """Tell `self.progress` what one line of its stderr says."""

    def after_exit(self, tree: Tree) -> None:  # noqa: B027
        """Tell `self.progress` what its stream left out."""

    def restricted(self, result: AgentResult, allowed: Sequence[str]) -> AgentResult:
        """The result with what its restricted mode allowed and refused."""
        return result.but(allowed=list(allowed), denials=self.progress.denials)

    # What is the same for all.

    def work(self, brief: str, tree: Tree) -> AgentResult:
        """Run it as a contestant."""
        allowed = tree.step.allowed
        self.sandbox = tree.step.sandbox
        with call_folder(tree) as folder:
            launch = self.contestant(allowed, tree.step.web, folder)
            result = self._run(launch, brief, tree)
        if allowed is None:
            return result
        return self.restricted(result, allowed)

    def consult(self, prompt: str, schema: dict[str, Any], tree: Tree) -> AgentResult:
        """Run it as a judge."""
        self.sandbox = tree.step.sandbox
        with call_folder(tree) as folder:
            return self._run(self.judge(schema, folder), prompt, tree)

    def result(self, exited: process.Exit, stderr: str) -> AgentResult:
        """The result of the call, from all that was read."""
        progress = self.progress
        status, cause, detail = outcome_of(progress, exited, stderr)
        return AgentResult(
            status=status,
            cause=cause,
            detail=one_line(detail, 1000),
            summary=progress.summary,
            model=progress.model,
            seconds=exited.seconds,
            commands=len(progress.command_ids),
            notes=progress.notes,
            **asdict(progress.usage),
        )

    def _run(self, launch: Launch, prompt: str, tree: Tree) -> AgentResult:
        records = Records(self.read)
        stderr_lines = Lines(self.read_stderr)
        stderr_tail = process.Tail(800)

        def is_done() -> bool:
            ending, now = self.progress.ending, time.monotonic()
            if ending is None:
                return False
            # Just before the time limit, waiting any longer would turn its ending into a timeout.
            return now >= min(ending.time + self.patience, tree.step.deadline - 1)

        started = time.monotonic()
        exited = tree.stream(
            [self.name, *launch.args],
            input=prompt,
            env={**launch.env, **self.agent.env},
            stdout=records,
            stderr=tee(stderr_tail, stderr_lines),
            done=is_done,
            credentials=credentials.of_cli(self.agent, tree.workdir),
        )
        records.flush()
        stderr_lines.flush()
        if self.progress.ending:
            exited = replace(exited, seconds=min(exited.seconds, self.progress.ending.time - started))
        self.after_exit(tree)
        result = self.result(exited, str(stderr_tail))
        if exited.timed_out and tree.step.halt.is_set():
            return result.but(status="timed_out", cause=None, detail="")  # the user stopped it
        return _blame_the_seal(result, self.progress.answered, tree.step.sandbox.withheld)


def _blame_the_seal(result: AgentResult, answered: bool, withheld: Sequence[Refusal]) -> AgentResult:
    """The result of an unavailable CLI with what its seal refused, which may well be the reason."""
    if result.status != "unavailable" or not withheld:
        return result
    detail = one_line(" ".join([f"{result.detail.rstrip('.')}.", *(each.text for each in withheld)]), 2000)
    return result.but(detail=detail, cause=result.cause if answered else "start")


def option(flag: str, value: str | None) -> list[str]:
    """A flag with its value, or nothing where there is no value."""
    return [flag, value] if value else []
