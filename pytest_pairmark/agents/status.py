"""How a call of a CLI ended, and whose doing that was. The same rules serve every CLI."""

from typing import NamedTuple

from ..model import Cause, Status
from ..process import Exit
from .causes import cause_in
from .progress import Ending, Progress


class Outcome(NamedTuple):
    status: Status
    cause: Cause | None = None
    detail: str = ""


def outcome_of(progress: Progress, exited: Exit, stderr: str) -> Outcome:
    """`unavailable` for all that was not the agent's doing, as that is no loss."""
    if exited.timed_out:
        # An ending that came now is only its answer to being stopped.
        return _out_of_time(progress)
    if progress.ending:
        return _as_it_said(progress.ending, progress.answered)
    return _without_a_word(progress, exited.code, stderr)


def _out_of_time(progress: Progress) -> Outcome:
    if progress.retrying:
        cause = cause_in(progress.retrying) or "outage"
        return Outcome("unavailable", cause, f"time ran out while it was retrying: {progress.retrying}")
    if not progress.answered:
        return Outcome("unavailable", "outage", "time ran out before its model said anything")
    return Outcome("timed_out")


def _as_it_said(ending: Ending, answered: bool) -> Outcome:
    if ending.error is None:
        return Outcome("finished")
    if ending.cause:
        return Outcome("unavailable", ending.cause, ending.error)
    if not answered:
        return Outcome("unavailable", "start", ending.error)
    return Outcome("crashed", None, ending.error)


def _without_a_word(progress: Progress, code: int, stderr: str) -> Outcome:
    if code == 0 and progress.may_be_done and not progress.retrying:
        return Outcome("finished")  # a CLI can exit before its last event is out
    detail = f"it exited {code} with no result"
    if stderr.strip():
        detail += f": {stderr}"
    if progress.retrying:
        return Outcome("unavailable", cause_in(progress.retrying) or "outage", progress.retrying)
    if not progress.answered:
        return Outcome("unavailable", cause_in(stderr) or "start", detail)
    return Outcome("crashed", None, detail)
