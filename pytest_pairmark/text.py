"""Untrusted text and figures, made fit to show."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
# Control characters, bidirectional overrides, lone surrogates and what XML forbids.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def plain(text: str) -> str:
    """Drop colour codes and spell out anything else that a terminal or a parser would act on."""
    text = _COLOUR.sub("", text).replace("\r\n", "\n")
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def abridge(text: str, limit: int) -> str:
    """The start of a long text and, since a result comes last, more of its end."""
    if len(text) <= limit:
        return text
    start = text[: limit // 4] + "\n…\n"
    return start + text[len(start) - limit :]


def one_line(text: str, limit: int = 200) -> str:
    return clip(" ".join(plain(text[: limit * 8]).split()), limit)


def decode(content: bytes | None) -> str:
    """Bytes as text, to read and not to write back. A missing file (None) is empty."""
    return (content or b"").decode("utf-8-sig", "replace")


def read_text(path: Path) -> str:
    """A file's text, or nothing where there is no file that we may read."""
    return decode(path.read_bytes()) if os.access(path, os.R_OK) and path.is_file() else ""


def head(path: Path, size: int) -> str:
    """The text of a file's first `size` bytes."""
    with path.open("rb") as file:
        return decode(file.read(size))


def tail(path: Path, size: int) -> str:
    """The text of a file's last `size` bytes."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - size))
        return decode(file.read())


def slug(text: str, limit: int = 60, fallback: str = "x") -> str:
    """A file name that reminds of `text`."""
    words = re.sub(r"[^\w.]+", "-", text, flags=re.ASCII).strip("-.")
    whole_words = words[: limit + 1].rpartition("-")[0] if len(words) > limit else words
    return (whole_words or words[:limit]).strip("-.") or fallback


def some(items: Iterable[str], limit: int = 5) -> str:
    """A list in words that stays short: `a, b and 3 more`."""
    every = list(items)
    shown = ", ".join(every[:limit])
    return f"{shown} and {len(every) - limit} more" if len(every) > limit else shown


def the_checks(names: Sequence[str]) -> str:
    """Checks by name, as part of a sentence: ``the checks `lint`, `test` ``."""
    return f"the check{'s' if len(names) > 1 else ''} {some(f'`{name}`' for name in names)}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "not reported"
    if seconds < 59.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60:02}m"


def clock_time(unix_time: float) -> str:
    """A time in this machine's zone, with its day unless that is today."""
    then = datetime.fromtimestamp(unix_time).astimezone()
    is_today = then.date() == datetime.now().astimezone().date()
    return then.strftime("%H:%M %Z" if is_today else "%H:%M %Z on %a %d %b")


def count(number: float | None) -> str:
    if number is None:
        return "not reported"
    if number < 10_000:
        return f"{round(number):,}"
    return f"{number / 1e3:.0f}k" if number < 999_500 else f"{number / 1e6:.1f}M"


def money(usd: float | None) -> str:
    if usd is None:
        return "not reported"
    return f"${usd:.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"


def chance(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3g}"


def fair_share(sizes: Sequence[int], room: int) -> int | None:
    """The most that one part may take, so that small ones stay whole beside a huge one. None if all fit."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return share
        room -= size
    return None


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows as lines with aligned columns. Nothing wraps, so that a log can be searched."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def if_known(value: float | None, show: Callable[[float], str], unknown: str = "-") -> str:
    """A figure as `show` writes it, or the text for one that nobody reported."""
    return unknown if value is None else show(value)
