"""Running a step's process so that its output streams and nothing of it outlives the step."""

import math
import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from .marks import end
from .watcher import watcher

Sink = Callable[[bytes], object]

# The shell waits for one line, so the mark is on it before the program can start a child.
_GATE = ("/bin/sh", "-c", 'read -r _ && exec "$@"', "pairmark")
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


def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdout: Sink,
    stderr: Sink | None = None,
    input: bytes = b"",
    deadline: float = math.inf,
    halt: threading.Event | None = None,
    done: Callable[[], bool] = lambda: False,
) -> Exit:
    """Run `argv` until it exits, `deadline` (monotonic) passes or `halt` is set.

    Without a `stderr` sink, both streams go to `stdout` in order. Once `done()` says that the program
    has given its result, it has a short grace to exit, and is timed to that result.
    """
    older, started = set(psutil.pids()), time.monotonic()
    mark = watcher.begin_step()
    try:
        child = subprocess.Popen(
            [*_GATE, *argv],
            cwd=cwd,
            env={**env, "PWD": str(cwd), mark.variable: str(mark.step)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if stderr else subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )

        def survivors() -> list[psutil.Process]:
            brief = time.monotonic() - started < _TOO_SHORT_FOR_PID_REUSE
            return mark.bearers(child.pid, older if brief else ())

        with child, _Pipes(child, b"\n" + input, stdout, stderr) as pipes:
            try:
                mark.stamp(child.pid)
                ended, timed_out = _follow(child, pipes, deadline, halt or threading.Event(), done)
                _interrupt(child, pipes)
            finally:
                end(survivors)
            pipes.drain()
        return Exit(child.returncode, ended - started, timed_out)
    finally:
        watcher.end_step()


def _follow(
    child: subprocess.Popen[bytes],
    pipes: "_Pipes",
    deadline: float,
    halt: threading.Event,
    done: Callable[[], bool],
) -> tuple[float, bool]:
    """When the program's work ended, and whether it had to be cut short."""
    result_at = None
    while child.poll() is None:
        pipes.pump(_TICK)
        now = time.monotonic()
        result_at = (result_at or now) if done() else None
        out_of_time = now >= deadline or halt.is_set()
        if result_at and (out_of_time or now - result_at > _RESULT_GRACE):
            break
        if out_of_time:
            return now, True
    return result_at or time.monotonic(), False


def _interrupt(child: subprocess.Popen[bytes], pipes: "_Pipes") -> None:
    """SIGINT comes first, because Claude Code answers it with its full usage."""
    if child.poll() is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGINT)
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
