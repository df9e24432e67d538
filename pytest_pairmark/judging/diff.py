"""A git diff as files, hunks and numbered lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

_FILE_START = re.compile(r"^diff --git ", re.MULTILINE)
_HUNK_START = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")


class Line(NamedTuple):
    place: int  # in the diff
    sign: str  # "+", "-", " ", or "\" for git's note on a missing newline
    number: int  # in the old file for a removed line, else in the new one
    text: str
    crlf: bool


class Hunk(NamedTuple):
    header: str
    lines: list[Line]

    @property
    def old_numbers(self) -> range:
        """The numbers of the lines of the old file that it shows or removes."""
        start = int(self.header.removeprefix("@@ -").replace(",", " ").split()[0])
        return range(start, start + sum(line.sign in " -" for line in self.lines))


@dataclass(frozen=True)
class DiffSection:
    """What a diff says of one file. A file that became a symlink has two sections."""

    path: str
    notes: list[str]  # git's lines on modes, renames and binary data
    body: str  # its hunks, not yet read
    body_place: int

    @property
    def old_path(self) -> str:
        """The file's path before the patch."""
        for note in self.notes:
            if note.startswith("rename from "):
                return _unquoted(note.removeprefix("rename from "))
        return self.path

    def hunks(self, most_rows: int | None = None) -> list[Hunk]:
        """The hunks in the first rows of the body; by default, in all of it."""
        hunks: list[Hunk] = []
        old_number = new_number = 0
        rows = self.body.split("\n")[:most_rows]
        for place, row in enumerate(rows, self.body_place):
            sign, text = row[:1], row[1:].removesuffix("\r")
            if start := _HUNK_START.match(row):
                old_number, new_number = int(start[1]), int(start[2])
                hunks.append(Hunk(row.rstrip("\r"), []))
            elif hunks and sign in ("+", "-", " ", "\\"):
                number = old_number if sign == "-" else new_number
                hunks[-1].lines.append(Line(place, sign, number, text, crlf=row.endswith("\r")))
                old_number += sign in " -"
                new_number += sign in " +"
        return hunks


def sections(diff: str) -> Iterator[DiffSection]:
    """Each file's part of a diff, in order."""
    place = 1
    for text in _FILE_START.split(diff)[1:]:
        head = text.partition("\n@@")[0]
        header, *notes = head.rstrip("\n").split("\n")
        body = text[len(head) + 1 :].removesuffix("\n")
        yield DiffSection(_path(header, notes), notes, body, body_place=place + len(notes) + 1)
        place += text.count("\n")


def _path(header: str, notes: list[str]) -> str:
    """The file's path after the patch."""
    for note in notes:
        if note.startswith(("rename to ", "copy to ")):
            return _unquoted(note.split(" ", 2)[2])
    # The header names the same path twice, and it may hold spaces.
    second_half = header[len(header) // 2 + 1 :]
    return _unquoted(second_half).removeprefix("b/")


def _unquoted(path: str) -> str:
    """A path without the quotes and octal escapes that git gives an unusual one."""
    if not path.startswith('"'):
        return path
    one_character_a_byte = path[1:-1].encode().decode("unicode_escape", errors="replace")
    return one_character_a_byte.encode("latin-1", errors="replace").decode(errors="replace")
