"""Steps that run side by side, and hooks that must keep to a time limit."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar

from ..workspace.tree import Step

T = TypeVar("T")
_TO_RETURN = 1.0  # what a hook gets after its time, or its last process, has ended


class OverdueError(Exception):
    """A hook did not return in time. Its thread cannot be stopped, and may still write."""


def together(calls: Sequence[Callable[[], T]], halt: threading.Event) -> list[T]:
    """Run calls in threads. If one fails or the user interrupts, the others are halted and waited for."""
    futures = [_start(call) for call in calls]
    try:
        for future in wait(futures, return_when="FIRST_EXCEPTION").done:
            future.result()
    except BaseException:
        halt.set()
        wait(futures)
        raise
    return [future.result() for future in futures]


def in_time(call: Callable[[], T], step: Step) -> T:
    """The result of a call. Raise OverdueError if it outlasts its step."""
    future = _start(call)
    while not wait([future], timeout=0.1).done:
        now = time.monotonic()
        if step.halt.is_set():
            step.deadline = min(step.deadline, now)
        if now > max(step.deadline, step.busy_until) + _TO_RETURN:
            raise OverdueError
    return future.result()


def _start(call: Callable[[], T]) -> Future[T]:
    # An executor joins its threads at exit, so a hook that hangs would hang pytest.
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future
