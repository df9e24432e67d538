"""Markdown in which other people's text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ...text import one_line

_MARKS = {
    "passed": "✅",
    "failed": "❌",
    "timed_out": "⏱️",
    "error": "⚠️",
    "skipped": "⏭️",
    "xfailed": "➖",
    "nobody solved": "➖",
    "stopped": "⏹️",
}
_ACTIVE = re.compile(r"[\\*_~\[\]<>&@#${}]|://|www\.|:\S+:|gh-\d", re.IGNORECASE)
_CODE = "\0"  # stands for our own backticks while the text's are escaped; `one_line` leaves none


def inert(untrusted: str, limit: int = 300) -> str:
    """One line. Backslashes do not stop mentions and bare links, so such words become code."""
    line = re.sub(r"[^ `|]+", _as_code_if_active, one_line(untrusted, limit))
    line = line.replace(f"{_CODE} {_CODE}", " ")  # neighbours share one span
    return line.translate({ord(_CODE): "`", ord("`"): "&#96;", ord("|"): "&#124;"})


def _as_code_if_active(word: re.Match[str]) -> str:
    return f"{_CODE}{word[0]}{_CODE}" if _ACTIVE.search(word[0]) else word[0]


def priced(own_text: str) -> str:
    """Our own words with an amount in them. Two dollar signs on a line would be read as a formula."""
    return own_text.replace("$", "\\$")


def marked(status: str) -> str:
    """A status after its emoji."""
    return f"{_MARKS[status]} {status.replace('_', ' ')}"


def block(*lines: str) -> list[str]:
    """The lines after a blank one; nothing if there are none."""
    return ["", *lines] if any(lines) else []


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """The lines of a table, after a blank one."""
    yield ""
    for row in (head, ["---"] * len(head), *rows):
        yield f"| {' | '.join(row)} |"
