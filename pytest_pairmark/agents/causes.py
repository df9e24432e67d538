"""Why a provider refused. Only for a CLI's own error, never for what a model or a command says."""

import re

from ..model import Cause

_WORDS: dict[Cause, str] = {
    "usage_limit": r"(usage|session|weekly|daily|spend\w*) limit|hit your .{0,30}limit|quota|credit balance"
    r"|out of credits|billing|\b402\b",
    "login": r"\b40[13]\b|unauthori[sz]ed|unauthenticated|authenticat|log(ged)? ?in\b|sign(ed)? in\b"
    r"|api[ _-]?key|auth method|refresh token",
    "outage": r"\b(429|5\d\d)\b|rate.?limit|overloaded|high demand|at capacity|disconnected|connect"
    r"|network|timed out|fetch failed|unavailable",
}


def cause_in(message: str) -> Cause | None:
    words = re.sub(r"https?://\S+", "", message[:2000])
    return next((cause for cause, pattern in _WORDS.items() if re.search(pattern, words, re.I)), None)
