"""Sinks that cut a process's output into lines, in bounded memory."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..process import Sink

LONGEST_LINE = 24 << 20  # a longer record is only in the raw stream
_HUGE = 4 << 20
_LONGEST_TEXT = 1 << 16
_MOST_LINES_AT_ONCE = 100


class Records:
    """JSON objects, one a line. It splits on \\n alone: a CLI may write raw U+2028 inside its lines."""

    def __init__(self, read: Callable[[dict[str, Any]], None]) -> None:
        self._read = read
        self._line: bytearray | None = bytearray()  # None while a line that is too long goes by

    def __call__(self, chunk: bytes) -> None:
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            self._extend(piece)
            self.flush()
        self._extend(rest)

    def flush(self) -> None:
        """Read the line so far as a whole one."""
        line = self._line
        self._line = bytearray()
        if not line or not line[:64].lstrip().startswith(b"{"):
            return
        # One emoji would make Python store all of a huge line in four bytes a character.
        text = line.decode("ascii", "ignore") if len(line) > _HUGE else line.decode(errors="replace")
        # A line that is no JSON, or a record of a shape that we do not know, says nothing.
        with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
            self._read(json.loads(text))

    def _extend(self, piece: bytes) -> None:
        if self._line is not None and len(self._line) + len(piece) <= LONGEST_LINE:
            self._line += piece
        else:
            self._line = None


class Lines:
    """Lines of text, each whole and as soon as it ends. Blank ones are left out.

    A very long line comes in pieces, and a flood of lines comes as one text, so that neither holds up
    the process that prints them.
    """

    def __init__(self, read: Callable[[str], None]) -> None:
        self._read = read
        self._unended = b""

    def __call__(self, chunk: bytes) -> None:
        ended, _, self._unended = (self._unended + chunk).rpartition(b"\n")
        if ended.count(b"\n") >= _MOST_LINES_AT_ONCE:
            self._give(ended)
        else:
            for line in ended.split(b"\n"):
                self._give_line(line)
        if len(self._unended) > _LONGEST_TEXT:
            self.flush()

    def flush(self) -> None:
        """Read the line so far as a whole one."""
        self._give_line(self._unended)
        self._unended = b""

    def _give_line(self, line: bytes) -> None:
        self._give(line.rstrip().rpartition(b"\r")[2])  # of a progress bar, its last state

    def _give(self, text: bytes) -> None:
        if text.strip():
            self._read(text.decode(errors="replace"))


def tee(*sinks: Sink) -> Sink:
    """A sink that hands each piece to all of `sinks`."""

    def take(chunk: bytes) -> None:
        for sink in sinks:
            sink(chunk)

    return take
