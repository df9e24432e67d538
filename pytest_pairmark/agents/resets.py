"""When a usage limit ends, from the words of a CLI's own error."""

import re
import time
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from ..model.attempt import LATEST_TIME
from ..model.values import in_seconds

# In a provider's response, which Gemini CLI and OpenCode pass on.
_UNIX_TIME = re.compile(r"""resets_?at\\?["']?\s*[:=]\s*(\d{10})\b""", re.IGNORECASE)
# Gemini CLI: "Your quota will reset after 2h3m4s". OpenCode: "It will reset in 2 hours 5 minutes".
_SPAN = re.compile(r"(?:reset|retry|try again)s? (?:in|after) ((?:\d[\d.]* ?[dhms][a-z]* ?)+)", re.IGNORECASE)
# Codex, in local time: "try again at 6:18 PM", or on another day "at Jan 2nd, 2027 6:18 PM".
_LOCAL_TIME = re.compile(
    r"try again at (?:(?P<month>[a-z]{3}) (?P<day>\d\d?)[a-z]{2}, (?P<year>\d{4}) )?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d) (?P<half>[AP])M",
    re.IGNORECASE,
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"  # `strptime` would go by the user's locale
# Google's daily quotas end at midnight in California. In summer, this is an hour after that.
_PACIFIC = timezone(timedelta(hours=-8))


def reset_in(message: str) -> float | None:
    """The Unix time at which the message says to come back. None if it names none."""
    words = message[:4000]
    with suppress(ValueError):
        if found := _UNIX_TIME.search(words):
            return float(found[1])
        if found := _LOCAL_TIME.search(words):
            return unix_time(_end_of_minute(found))
        if found := _SPAN.search(words):
            return unix_time(time.time() + in_seconds(found[1]))
    return None


def unix_time(value: object) -> float | None:
    """The value, if it can be a time in Unix seconds."""
    return float(value) if isinstance(value, int | float) and 0 < value < LATEST_TIME else None


def next_pacific_midnight() -> float:
    today = datetime.now(_PACIFIC).replace(hour=0, minute=0, second=0, microsecond=0)
    return (today + timedelta(days=1)).timestamp()


def _end_of_minute(found: re.Match[str]) -> float:
    """Codex leaves the seconds out, so the limit may last to the end of the minute that it names."""
    hour = int(found["hour"]) % 12 + (12 if found["half"].upper() == "P" else 0)
    local = datetime.now().replace(hour=hour, minute=int(found["minute"]), second=0, microsecond=0)
    if found["month"]:
        month = _MONTHS.split().index(found["month"].lower()) + 1
        local = local.replace(year=int(found["year"]), month=month, day=int(found["day"]))
    return local.timestamp() + 60
