"""What all CLIs share. An adapter gives command lines and reads a stream; the status is decided here."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from .. import process
from ..model import Agent, AgentResult, Cause, Status
from ..text import one_line
from ..workspace.tree import Tree
from .call_folder import call_folder
from .causes import cause_in
from .records import Records

Ask = Callable[..., process.Completed]  # runs the CLI with some arguments


@dataclass(frozen=True)
class Launch:
    args: list[str]
    env: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Login:
    state: str
    billing: str
    problem: str | None = None  # it cannot work
    warning: str | None = None  # it may not


class Cli(ABC):
    """One call of a CLI."""

    name: ClassVar[str]
    package: ClassVar[str]  # on npm
    key_variable: ClassVar[str | None] = None  # a key that silently overrides a subscription
    reports_cost: ClassVar[bool] = False
    takes_effort: ClassVar[bool] = True
    has_final_event: ClassVar[bool] = True  # after which it may be stopped, if it does not exit
    # Instruction files and folders of a repo that no switch keeps from it as a judge.
    always_loads: ClassVar[tuple[str, ...]] = ()

    def __init__(self, agent: Agent, emit: Callable[..., None]) -> None:
        self.agent, self.emit = agent, emit
        self.started = False  # it got as far as reading the prompt
        self.answered = False  # a model did
        self.ended = False  # its last word so far is a result, good or bad
        self.error: str | None = None
        self.cause: Cause | None = None
        self.retrying: str | None = None
        self.summary = ""
        self.model: str | None = None
        self.commands: set[str] = set()
        self.denials = 0
        self.usage: dict[str, float | None] = {}

    @abstractmethod
    def contestant(self, allowed: Sequence[str] | None, web: bool, folder: Path) -> Launch:
        """Full-auto, or restricted to edits and the `allowed` commands. `folder` is for files it needs."""

    @abstractmethod
    def judge(self, schema: dict[str, Any], folder: Path) -> Launch:
        """Read-only, and without the repo's instructions."""

    @abstractmethod
    def read(self, record: dict[str, Any]) -> None:
        """Take in one line of its stream."""

    @classmethod
    @abstractmethod
    def login(cls, ask: Ask, env: Mapping[str, str]) -> Login:
        """Spends nothing."""

    @classmethod
    def refusal(cls, env: Mapping[str, str]) -> str | None:
        """Why it would not run full-auto here."""
        return None

    def complains(self, text: str) -> None:  # noqa: B027 (most say all on stdout)
        """Take in a piece of its stderr."""

    def work(self, brief: str, tree: Tree) -> AgentResult:
        allowed = tree.step.allowed
        with call_folder(tree) as folder:
            result = self._run(self.contestant(allowed, tree.step.web, folder), brief, tree)
        return result if allowed is None else self.restricted(result, allowed)

    def restricted(self, result: AgentResult, allowed: Sequence[str]) -> AgentResult:
        return result.but(allowed=list(allowed), denials=self.denials)

    def consult(self, prompt: str, schema: dict[str, Any], tree: Tree) -> AgentResult:
        with call_folder(tree) as folder:
            return self._run(self.judge(schema, folder), prompt, tree)

    def heard_from_model(self) -> None:
        self.started, self.answered, self.ended, self.retrying = True, True, False, None

    def used(self, **figures: float | None) -> None:
        """The totals so far."""
        self.emit("usage", **figures)
        self.usage = figures

    def ran(self, call_id: str, command: str) -> None:
        if call_id not in self.commands:
            self.commands.add(call_id)
            self.emit("command", command)

    def retries(self, message: str) -> None:
        self.retrying = message
        self.emit("warning", message)

    def end(self, error: str | None = None, cause: Cause | None = None) -> None:
        self.started, self.ended, self.error = True, True, error
        self.cause = cause or (cause_in(error) if error else None)

    def result(self, ended: process.Exit, stderr: str) -> AgentResult:
        status, cause, detail = self._status(ended, stderr)
        figures: dict[str, Any] = {"seconds": ended.seconds, "commands": len(self.commands), **self.usage}
        detail = one_line(detail, 1000)
        return AgentResult(
            status=status, summary=self.summary, cause=cause, detail=detail, model=self.model, **figures
        )

    def _status(self, ended: process.Exit, stderr: str) -> tuple[Status, Cause | None, str]:
        if self.ended and self.cause and self.error:
            return "unavailable", self.cause, self.error
        if ended.timed_out and self.retrying:
            cause = cause_in(self.retrying) or "outage"
            return "unavailable", cause, f"time ran out while it was retrying: {self.retrying}"
        if ended.timed_out:
            return "timed_out", None, ""
        if self.ended and self.error is None:
            return "finished", None, ""
        if self.ended and self.error:
            return ("crashed", None, self.error) if self.answered else ("unavailable", "start", self.error)
        said = f"it exited {ended.code} with no result" + (f": {stderr}" if stderr.strip() else "")
        if ended.code and not self.started:
            return "unavailable", cause_in(stderr) or "start", said
        if self.retrying:
            return "unavailable", cause_in(self.retrying) or "outage", self.retrying
        return "crashed", None, said

    def _run(self, launch: Launch, prompt: str, tree: Tree) -> AgentResult:
        records, stderr = Records(self.read), process.Tail(800)

        def hear(chunk: bytes) -> None:
            stderr(chunk)
            self.complains(chunk.decode(errors="replace"))

        ended = tree.stream(
            [self.name, *launch.args],
            input=prompt,
            env={**launch.env, **self.agent.env},
            stdout=records,
            stderr=hear,
            done=lambda: self.ended and self.has_final_event,
        )
        records.flush()
        return self.result(ended, str(stderr))


def option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


def described(tool: str, arguments: Mapping[str, Any]) -> str:
    """A tool call in one line."""
    return " ".join([tool, *(value for value in arguments.values() if isinstance(value, str))])
