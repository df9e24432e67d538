"""A stream of JSON objects, one a line, read in bounded memory."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

LONGEST_LINE = 24 << 20  # a longer one is only in the raw stream
_HUGE = 4 << 20


class Records:
    """A sink for a process's output. It splits on \\n alone: Codex writes raw U+2028 inside its lines."""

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
        line, self._line = self._line, bytearray()
        if line and line[:64].lstrip().startswith(b"{"):
            # A line that is no JSON, or a record of a shape that we do not know, says nothing.
            with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
                # One emoji would make Python store all of a huge line in four bytes a character.
                text = line.decode("ascii", "ignore") if len(line) > _HUGE else line.decode(errors="replace")
                self._read(json.loads(text))

    def _extend(self, piece: bytes) -> None:
        if self._line is not None and len(self._line) + len(piece) <= LONGEST_LINE:
            self._line += piece
        else:
            self._line = None
