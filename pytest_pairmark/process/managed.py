"""Running a step's process so that its output streams and nothing of it outlives the step."""

import logging
import math
import os
import selectors
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from .marks import Mark, Offspring, end
from .shell import shell
from .watcher import watcher

Sink = Callable[[bytes], object]

_log = logging.getLogger("pytest_pairmark.process")

# The shell waits for one line, so the mark is on it before the program can start a child.
_GATE = 'read -r _ && exec "$@"'
_TICK = 0.05
_CHUNK = 1 << 16
_INTERRUPT_GRACE = 1.0
_RESULT_GRACE = 3.0
_TOO_SHORT_FOR_PID_REUSE = 1.0


@dataclass(frozen=True)
class Exit:
    code: int  # negative: ended by that signal
    seconds: float
    timed_out: bool = False  # stopped at its deadline, or by `halt`


def interrupt_group(pid: int) -> None:
    """Send SIGINT to the process group that `pid` leads, as Ctrl-C in a terminal does."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGINT)


@dataclass(frozen=True, kw_only=True)
class Job:
    """A program to run, where its output goes, and when it is stopped."""

    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    stdout: Sink
    stderr: Sink | None = None  # None: into `stdout`, in order
    input: bytes = b""
    deadline: float = math.inf  # on the monotonic clock
    halt: threading.Event = field(default_factory=threading.Event)
    # Once this says that the program has given its result, it has a short grace to exit.
    done: Callable[[], bool] = lambda: False
    must_stop: Callable[[], bool] = lambda: False  # once this says so, it is stopped as at its deadline
    interrupt: Callable[[int], None] = interrupt_group  # asks the process with this id to stop
    pass_fds: Sequence[int] = ()
    private_folders: Sequence[Path] = ()  # where nothing works but what the step has started

    def run(self) -> Exit:
        """Run the program until it exits or is stopped. None of its processes is left afterwards."""
        mark = watcher.begin_step()
        try:
            return _run(self, mark)
        finally:
            watcher.end_step()


def _run(job: Job, mark: Mark) -> Exit:
    older = set(psutil.pids())
    started = time.monotonic()
    child = subprocess.Popen(
        [*shell(_GATE, job.env), "pairmark", *job.argv],
        cwd=job.cwd,
        env={**job.env, "PWD": str(job.cwd), mark.variable: str(mark.step)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if job.stderr else subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
        pass_fds=job.pass_fds,
    )
    # The environment is never logged: it holds keys.
    _log.debug("process %d started in %s: %s", child.pid, job.cwd, shlex.join(map(str, job.argv)))

    offspring = Offspring(child.pid)

    def survivors() -> list[psutil.Process]:
        brief = time.monotonic() - started < _TOO_SHORT_FOR_PID_REUSE
        bearers = mark.bearers(child.pid, older if brief else (), job.private_folders)
        return list({*bearers, *offspring.living()})

    with child, _Pipes(child, b"\n" + job.input, job.stdout, job.stderr) as pipes:
        try:
            mark.stamp(child.pid)
            ended, timed_out = _follow(job, child, pipes, offspring)
            _interrupt(job, child, pipes)
        finally:
            end(survivors)
        pipes.drain()
    _log.debug("process %d exited %d after %.2f s", child.pid, child.returncode, ended - started)
    return Exit(child.returncode, ended - started, timed_out)


def _follow(
    job: Job, child: subprocess.Popen[bytes], pipes: "_Pipes", offspring: Offspring
) -> tuple[float, bool]:
    """When the program's work ended, and whether it had to be cut short."""
    result_at = None
    while child.poll() is None:
        pipes.pump(_TICK)
        offspring.look()
        now = time.monotonic()
        if not job.done():
            result_at = None
        elif result_at is None:
            result_at = now
        out_of_time = now >= job.deadline or job.halt.is_set() or job.must_stop()
        if result_at and (out_of_time or now - result_at > _RESULT_GRACE):
            break
        if out_of_time:
            return now, True
    return result_at or time.monotonic(), False


def _interrupt(job: Job, child: subprocess.Popen[bytes], pipes: "_Pipes") -> None:
    """SIGINT comes first, because a CLI may answer it with its full usage."""
    if child.poll() is not None:
        return
    job.interrupt(child.pid)
    limit = time.monotonic() + _INTERRUPT_GRACE
    while child.poll() is None and time.monotonic() < limit:
        pipes.pump(_TICK)


class _Pipes(selectors.PollSelector):
    """A child's three streams, served from one thread without ever blocking on any."""

    def __init__(self, child: subprocess.Popen[bytes], feed: bytes, out: Sink, err: Sink | None) -> None:
        super().__init__()
        assert child.stdin
        self._child, self._stdin, self._feed = child, child.stdin, memoryview(feed)
        os.set_blocking(child.stdin.fileno(), False)
        self.register(child.stdin, selectors.EVENT_WRITE)
        for pipe, sink in ((child.stdout, out), (child.stderr, err)):
            if pipe:
                self.register(pipe, selectors.EVENT_READ, sink)

    def pump(self, patience: float) -> bool:
        if not self.get_map():
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(patience)
            return False
        ready = self.select(patience)
        for key, _ in ready:
            if key.data is None:
                self._write()
            elif chunk := os.read(key.fd, _CHUNK):
                key.data(chunk)
            else:
                self.unregister(key.fileobj)
        return bool(ready)

    def drain(self) -> None:
        """Read what is left. The limit is for a writer that we could not end."""
        limit = time.monotonic() + _RESULT_GRACE
        while self.pump(0) and time.monotonic() < limit:
            pass

    def _write(self) -> None:
        try:
            self._feed = self._feed[self._stdin.write(self._feed[:_CHUNK]) or 0 :]
        except BrokenPipeError:
            self._feed = self._feed[:0]
        if not self._feed:
            self.unregister(self._stdin)
            self._stdin.close()
