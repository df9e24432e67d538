"""The tree that hooks are given, bound to one step of a race."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from .. import process
from ..model import AgentResult, Event, EventKind
from ..sandbox import NoSandbox, Sandbox


@dataclass
class Step:
    """One call of an agent, a check or a judge: its limits, and where what it does is recorded."""

    stdout: Path  # raw output is appended here
    stderr: Path | None = None  # None: into `stdout`, in order
    deadline: float = math.inf  # on the monotonic clock
    halt: threading.Event = field(default_factory=threading.Event)
    listener: Callable[[Event], None] = lambda event: None
    task_dir: Path | None = None
    allowed: Sequence[str] | None = None  # the commands that a restricted agent may run; None: full-auto
    sandbox: Sandbox = field(default_factory=NoSandbox)  # runs every process of the step
    pass_env: Sequence[str] = ()  # patterns for the secrets that the task lets through
    credentials: Sequence[str] = ()  # and for those that this kind of step needs
    extra_usage: bool = False  # whether a CLI may go on at API prices when its plan is spent
    result: AgentResult | None = None  # of the built-in agent or judge, if no hook stood in for it
    busy_until: float = 0  # when its last process ended; infinite while one runs

    @property
    def web(self) -> bool:
        """Whether a CLI keeps its web search, fetch and account connectors, which bypass any proxy."""
        return not self.sandbox.limits_network

    @contextmanager
    def busy(self) -> Iterator[None]:
        """Mark the time in which a process of the step runs."""
        self.busy_until = math.inf
        try:
            yield
        finally:
            self.busy_until = time.monotonic()


@dataclass(frozen=True)
class Tree:
    """A disposable git working tree of the base."""

    name: str  # alpha, beta, ..., or base
    path: Path
    workdir: Path
    env: Mapping[str, str | None]  # what points commands at the tree's own dependencies
    step: Step

    def run(
        self,
        command: str | Sequence[str],
        *,
        input: str = "",
        env: Mapping[str, str | None] | None = None,
        timeout: float | None = None,
    ) -> process.Completed:
        """Run a shell command, or an argument list, in the workdir.

        It ends with the step's time limit at the latest, takes all its children along, and its output
        is stored with the race.
        """
        out, err = process.Tail(), process.Tail()
        ended = self.stream(command, input=input, env=env, timeout=timeout, stdout=out, stderr=err)
        return process.Completed(ended.code, str(out), str(err), ended.timed_out)

    def emit(self, kind: EventKind, text: str = "", **fields: Any) -> None:
        """Add to the agent's feed in the terminal, the live page and the report."""
        self.step.listener(Event(kind=kind, text=text, **fields))

    def stream(
        self,
        command: str | Sequence[str],
        *,
        input: str = "",
        env: Mapping[str, str | None] | None = None,
        timeout: float | None = None,
        stdout: process.Sink | None = None,
        stderr: process.Sink | None = None,
        done: Callable[[], bool] = lambda: False,
        must_stop: Callable[[], bool] = lambda: False,
        credentials: Sequence[str] | None = None,
    ) -> process.Exit:
        """Like `run`, but hands output to sinks as it comes. Only shell commands get the task folder.

        `credentials` stand in for the step's.
        """
        step, shell = self.step, isinstance(command, str)
        task_dir = {"PAIRMARK_TASK_DIR": str(step.task_dir)} if shell and step.task_dir else {}
        passing = [*step.pass_env, *(step.credentials if credentials is None else credentials)]
        variables = process.environment(self.env, task_dir, env or {}, passing=passing)
        with step.stdout.open("ab") as out, (step.stderr or step.stdout).open("ab") as err, step.busy():
            job = process.Job(
                argv=process.shell(command, variables) if isinstance(command, str) else command,
                cwd=self.workdir,
                env=variables,
                input=input.encode(errors="replace"),
                stdout=_stored(out, stdout),
                stderr=_stored(err, stderr) if step.stderr or stderr else None,
                deadline=min(step.deadline, time.monotonic() + (timeout or math.inf)),
                halt=step.halt,
                done=done,
                private_folders=[self.path],
                must_stop=must_stop,
            )
            return step.sandbox.run(job)


def _stored(file: BinaryIO, sink: process.Sink | None) -> process.Sink:
    def store(chunk: bytes) -> None:
        file.write(chunk)
        file.flush()
        if sink:
            sink(chunk)

    return store
