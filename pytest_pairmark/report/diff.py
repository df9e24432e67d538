"""A stored git diff as files, hunks and numbered lines, shortened to fit a page."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from markupsafe import Markup

from ..model import Citation
from ..text import clip, fair_share, plain
from .highlight import highlight

MAX_FILES = 100
MAX_LINE = 1_000
_LINE_COST = 20  # a browser spends more on many short lines than on a few long ones
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_UNTOLD = ("index ", "--- ", "+++ ", "similarity ", "rename to ", "new file mode 100644", "deleted file ")


class Line(NamedTuple):
    place: int  # in the stored diff
    sign: str  # "+", "-", " ", or "\" for git's note on a missing newline
    number: int  # in the old file for a removed line, else in the new one
    text: str
    crlf: bool


@dataclass
class Hunk:
    header: str
    lines: list[Line] = field(default_factory=list)


@dataclass
class FileDiff:
    path: str
    notes: list[str] = field(default_factory=list)  # modes, renames, binary data
    hunks: list[Hunk] = field(default_factory=list)
    cut: bool = False  # whether its last lines are left out
    clipped: bool = False  # whether a long line was shortened

    def painted(self, hunk: Hunk) -> list[tuple[Line, Markup]]:
        return list(zip(hunk.lines, highlight(self.path, [line.text for line in hunk.lines]), strict=True))


def parse(diff: str, room: int) -> dict[str, FileDiff]:
    """The first files of a diff, by path, in about `room` characters."""
    sections = re.split(r"^diff --git ", diff, maxsplit=MAX_FILES + 1, flags=re.MULTILINE)[1 : MAX_FILES + 1]
    sizes = [len(section) + _LINE_COST * section.count("\n") for section in sections]
    if (share := fair_share(sizes, room)) is None:
        share = max(sizes, default=0)
    files: dict[str, FileDiff] = {}
    place = 1
    for section in sections:
        head, at, body = section.partition("\n@@")
        header, *notes = head.rstrip("\n").split("\n")
        path = _path(header, notes)
        # A file that became a symlink has two sections.
        file = files.setdefault(path, FileDiff(path))
        file.notes += [note for note in notes[:10] if not note.startswith(_UNTOLD)]
        if at:
            _add_hunks(file, f"@@{body}".removesuffix("\n"), place + len(notes) + 1, share)
        place += section.count("\n")
    return files


def _path(header: str, notes: list[str]) -> str:
    for note in notes:
        if note.startswith(("rename to ", "copy to ")):
            return _unquote(note.split(" ", 2)[2])
    # The header names the same path twice, and it may hold spaces.
    return _unquote(header[len(header) // 2 + 1 :]).removeprefix("b/")


def _unquote(path: str) -> str:
    if not path.startswith('"'):
        return path
    escaped = path[1:-1].encode().decode("unicode_escape", errors="replace")
    return escaped.encode("latin-1", errors="replace").decode(errors="replace")


def _add_hunks(file: FileDiff, body: str, place: int, room: int) -> None:
    old = new = 0
    for index, row in enumerate(body.split("\n", room)):
        room -= min(len(row), MAX_LINE) + 1 + _LINE_COST
        if room < 0:
            file.cut = True
            return
        if start := _HUNK.match(row):
            old, new = int(start[1]), int(start[2])
            file.hunks.append(Hunk(clip(row.rstrip("\r"), MAX_LINE)))
        elif file.hunks:
            sign, text = row[:1], row[1:].removesuffix("\r")
            file.clipped |= len(text) > MAX_LINE
            number = old if sign == "-" else new
            line = Line(place + index, sign, number, plain(clip(text, MAX_LINE)), row.endswith("\r"))
            file.hunks[-1].lines.append(line)
            old += sign in " -"
            new += sign in " +"


def locate(files: dict[str, FileDiff], citation: Citation) -> int | None:
    """The place of the line on which a quote starts, if it is shown. The named file is tried first."""
    unsigned = re.sub(r"^[+-]", "", citation.quote, flags=re.MULTILINE)
    for file in sorted(files.values(), key=lambda file: not citation.file.endswith(file.path)):
        lines = [line for hunk in file.hunks for line in hunk.lines]
        # A line that was rewritten often holds the quote before and after: prefer what the patch wrote.
        for signs in ("+", "+ ", "- ", "+- "):
            side = [line for line in lines if line.sign in signs]
            if place := _find(side, citation.quote) or _find(side, unsigned):
                return place
    return None


def _find(lines: list[Line], quote: str) -> int | None:
    texts = ["".join(line.text.split()) for line in lines]
    wanted = "".join(plain(quote).split())
    offset = "".join(texts).find(wanted) if wanted else -1
    if offset >= 0:
        for line, text in zip(lines, texts, strict=True):
            offset -= len(text)
            if offset < 0:
                return line.place
    return None
