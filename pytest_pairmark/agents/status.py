"""How a call of a CLI ended, and whose doing that was. The same rules serve every CLI."""

from typing import NamedTuple

from ..model import Cause, Status
from ..process import Exit
from ..text import duration
from .causes import cause_in
from .progress import Ending, Progress
from .resets import reset_in

# A silence is long after this many seconds, or after this share of a short time limit.
_LONG_SILENCE = 300
_LONG_SHARE = 0.25


class Outcome(NamedTuple):
    status: Status
    cause: Cause | None = None
    detail: str = ""
    retry_at: float | None = None


def outcome_of(progress: Progress, exited: Exit, stderr: str) -> Outcome:
    """`unavailable` for all that was not the agent's doing, as that is no loss."""
    if progress.limit:
        return _as_it_said(progress.limit, progress.answered)
    if exited.timed_out:
        # An ending that came now is only its answer to being stopped.
        return _out_of_time(progress, exited.seconds)
    if progress.ending:
        return _as_it_said(progress.ending, progress.answered)
    return _without_a_word(progress, exited.code, stderr)


def _out_of_time(progress: Progress, seconds: float) -> Outcome:
    if progress.retrying:
        return _failed_request(progress.retrying, "time ran out while it was retrying: ")
    if not progress.answered:
        return Outcome("unavailable", "outage", "time ran out before its model said anything")
    if progress.silence > min(_LONG_SILENCE, seconds * _LONG_SHARE):
        detail = f"time ran out after its provider had been silent for {duration(progress.silence)}"
        return Outcome("unavailable", "outage", detail)
    return Outcome("timed_out")


def _failed_request(error: str, opening: str = "") -> Outcome:
    cause = cause_in(error) or "outage"
    return Outcome("unavailable", cause, opening + error, reset_in(error) if cause == "usage_limit" else None)


def _as_it_said(ending: Ending, answered: bool) -> Outcome:
    if ending.error is None:
        return Outcome("finished")
    if ending.cause:
        return Outcome("unavailable", ending.cause, ending.error, ending.retry_at)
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
        return _failed_request(progress.retrying)
    if not progress.answered:
        return Outcome("unavailable", cause_in(stderr) or "start", detail)
    return Outcome("crashed", None, detail)
