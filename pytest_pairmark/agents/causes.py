"""Why a provider failed. Only for a CLI's own error, never for what a model or a command says.

Whether the provider failed is an adapter's decision. Wording only chooses among the causes.
"""

import re

from ..model import Cause

_STATUS = re.compile(r"status(?: code)?:? (\d{3})\b", re.IGNORECASE)
_CAUSE_OF_STATUS: dict[int, Cause] = {401: "login", 402: "usage_limit", 408: "outage"}
_WORDS: dict[Cause, str] = {
    "usage_limit": r"(usage|session|weekly|daily|spend\w*) (limit|cap)|hit your .{0,30}limit|quota"
    r"|credit balance|out of credits|billing|\b402\b",
    "login": r"\b40[13]\b|unauthori[sz]ed|unauthenticated|authenticat|log(ged)? ?in\b|sign(ed)? in\b"
    r"|api[ _-]?key|auth method|refresh token",
    "outage": r"\b(429|5\d\d)\b|rate.?limit|overloaded|high demand|at capacity|disconnected|connect"
    r"|network|timed out|fetch failed|unavailable",
}
_OUT_OF_ROOM = re.compile(
    r"context.(window|length)|prompt is too long|token count.{0,30} exceeds|reason: max_output_tokens",
    re.IGNORECASE,
)


def cause_in(message: str, status: int | None = None) -> Cause | None:
    """The cause that an HTTP status or else an error's words point to; None if neither does."""
    words = re.sub(r"https?://\S+", "", message[:2000])
    named_status = _STATUS.search(words)
    if named_status and not status:
        status = int(named_status[1])
    if status and status >= 500:
        return "outage"
    if status in _CAUSE_OF_STATUS:
        return _CAUSE_OF_STATUS[status]
    for cause, pattern in _WORDS.items():
        if re.search(pattern, words, re.IGNORECASE):
            return cause
    return None


def is_out_of_room(message: str) -> bool:
    """Whether an error says that the agent filled its model's context or output, which is its own doing."""
    return bool(_OUT_OF_ROOM.search(message[:2000]))
