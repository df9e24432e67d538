"""What all CLIs share. An adapter is a subclass of `Cli` that gives command lines and reads a stream."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from .. import process
from ..errors import flag
from ..model import Agent, AgentResult
from ..sandbox import NoSandbox, Refusal, Sandbox
from ..text import one_line
from ..workspace.tree import Tree
from .call_folder import call_folder
from .progress import Progress
from .records import Lines, Records, tee
from .setup import Setup
from .status import outcome_of

# The variables and the arguments of an entry that can give its CLI another login.
_LOGIN_VARIABLE = re.compile(r"KEY|TOKEN$|AUTH|CREDENTIALS|URL|HOME|CONFIG|PROFILE|PROJECT|_USE_")
_LOGIN_ARGUMENT = re.compile(r"provider|profile|settings|^--oss$|^-p$")


@dataclass(frozen=True)
class Launch:
    """How to start a CLI. The prompt goes to its stdin."""

    args: list[str]
    env: Mapping[str, str | None] = field(default_factory=dict)


class Cli(ABC):
    """One call of a CLI. A subclass that leaves out a fact without a default fails on import."""

    name: ClassVar[str]  # of its program
    package: ClassVar[str]  # on npm
    setup: ClassVar[type[Setup]]
    reports_cost: ClassVar[bool]
    takes_effort: ClassVar[bool]
    makes_a_sandbox: ClassVar[bool]  # of the system, as a judge and when it is restricted
    transcripts: ClassVar[str]  # the folder below HOME that holds its earlier sessions. No seal shows it
    instruction_file: ClassVar[str]  # the one that it reads in a repo
    settings_files: ClassVar[tuple[str, ...]]  # files of a repo that can change whom it bills
    always_loads: ClassVar[tuple[str, ...]]  # what no switch keeps it from reading in a repo, as a judge
    litter: ClassVar[tuple[str, ...]]  # new files that it writes for itself, as in .gitignore. In no patch
    # The words that give it away to a judge, as pairs of patterns. The second is masked, unless the task
    # uses a word of the first: a task that speaks of a vendor may well import that vendor's library.
    signature: ClassVar[tuple[tuple[str, str], ...]]
    # Seconds in which it may take its work up again, after it said that it was over.
    patience: ClassVar[float] = 0
    certificate_variables: ClassVar[tuple[str, ...]] = ()  # of its own. A seal shows the files that they name

    def __init_subclass__(cls) -> None:
        missing = [name for name in Cli.__annotations__ if not hasattr(cls, name)]
        if missing := missing or sorted(cls.setup.__abstractmethods__):
            raise TypeError(f"{cls.__name__} must give {', '.join(missing)}")

    def __init__(self, agent: Agent, emit: Callable[..., None]) -> None:
        self.agent = agent
        self.progress = Progress(emit)
        self.sandbox: Sandbox = NoSandbox()  # the one that it is started in
        self.workdir = Path()  # where it starts as a contestant
        self.may_use_extra = False  # whether it may go on at API prices when its plan is spent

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

    # What an adapter may give.

    @classmethod
    def refusal(cls, env: Mapping[str, str]) -> str | None:
        """Why it would not run full-auto here."""
        return None

    @classmethod
    def login_choices(cls, agent: Agent) -> list[object]:
        """What an entry says that bears on its login. Entries that agree in this share a usage limit."""
        variables = {name: value for name, value in agent.env.items() if _LOGIN_VARIABLE.search(name)}
        chooses = any(map(_LOGIN_ARGUMENT.search, agent.args))
        return [variables, agent.args if chooses else []]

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
        self.workdir = tree.workdir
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

    def uses_extra(self, retry_at: float | None) -> None:
        """Its plan is spent until `retry_at`, and it goes on for money. Unless it may, that is its limit."""
        self.progress.extra_usage = True
        if self.may_use_extra:
            self.progress.note("Its plan was spent, and it went on with paid extra usage.")
        else:
            self.progress.meets_limit(extra_usage_refused(), retry_at)

    def result(self, exited: process.Exit, stderr: str) -> AgentResult:
        """The result of the call, from all that was read."""
        progress = self.progress
        status, cause, detail, retry_at = outcome_of(progress, exited, stderr)
        return AgentResult(
            status=status,
            cause=cause,
            retry_at=retry_at,
            extra_usage=progress.extra_usage,
            detail=one_line(detail, 1000),
            summary=progress.summary,
            model=progress.model,
            asked_model=progress.asked_model,
            rerouted=progress.rerouted,
            tokens_by_model=progress.tokens_by_model,
            seconds=exited.seconds,
            commands=len(progress.command_ids),
            notes=progress.notes,
            **asdict(progress.usage),
        )

    def _run(self, launch: Launch, prompt: str, tree: Tree) -> AgentResult:
        self.may_use_extra = tree.step.extra_usage
        last_heard = time.monotonic()

        def read(record: dict[str, Any]) -> None:
            nonlocal last_heard
            last_heard = time.monotonic()
            self.read(record)

        def must_stop() -> bool:
            # This is asked for as long as it works, so its answer to being stopped ends no silence.
            is_waiting = self.progress.answered and not self.progress.at_work
            self.progress.silence = time.monotonic() - last_heard if is_waiting else 0
            return self.progress.limit is not None

        records = Records(read)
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
            must_stop=must_stop,
            credentials=self.setup.of(self.agent, tree.workdir).credentials(),
        )
        records.flush()
        stderr_lines.flush()
        if self.progress.ending:
            exited = replace(exited, seconds=min(exited.seconds, self.progress.ending.time - started))
        self.after_exit(tree)
        result = self.result(exited, str(stderr_tail))
        if exited.timed_out and tree.step.halt.is_set():
            return result.but(status="timed_out", cause=None, retry_at=None, detail="")  # the user stopped it
        return _blame_the_seal(result, self.progress.answered, tree.step.sandbox.withheld)


def _blame_the_seal(result: AgentResult, answered: bool, withheld: Sequence[Refusal]) -> AgentResult:
    """The result of an unavailable CLI with what its seal refused, which may well be the reason."""
    # A CLI contacts the user's MCP servers as it starts, so a refused host does not explain a usage limit.
    if result.status != "unavailable" or result.cause == "usage_limit" or not withheld:
        return result
    detail = one_line(" ".join([f"{result.detail.rstrip('.')}.", *(each.text for each in withheld)]), 2000)
    return result.but(detail=detail, cause=result.cause if answered else "start")


def extra_usage_refused() -> str:
    return f"its plan is spent, and it began on paid extra usage, which only {flag('extra_usage')} allows"


def option(name: str, value: str | None) -> list[str]:
    """A flag with its value, or nothing where there is no value."""
    return [name, value] if value else []
