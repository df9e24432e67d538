"""A stored diff, shortened to fit a page."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from posixpath import dirname

from markupsafe import Markup

from ...judging.diff import DiffSection, Hunk, Line, sections
from ...model import FileChange
from ...text import clip, fair_share, plain
from .highlight import highlight

MAX_FILES = 100
MAX_LINE = 1_000
_CROWD = 10  # more files than this, changed alike in one folder, are likely to be generated
_MAX_NOTES = 10
_LINE_COST = 20  # a browser spends more on many short lines than on a few long ones
_UNTOLD = ("index ", "--- ", "+++ ", "similarity ", "rename to ", "new file mode 100644", "deleted file ")


@dataclass
class FileDiff:
    path: str
    old_path: str
    notes: list[str] = field(default_factory=list)  # modes, renames, binary data
    hunks: list[Hunk] = field(default_factory=list)
    cut: bool = False  # whether its last lines are left out
    clipped: bool = False  # whether a long line was shortened

    def painted(self, hunk: Hunk) -> list[tuple[Line, Markup]]:
        """Each line of a hunk with its coloured HTML."""
        html = highlight(self.path, [line.text for line in hunk.lines])
        return list(zip(hunk.lines, html, strict=True))

    def line(self, number: int, *, removed: bool) -> Line | None:
        """The line of that number, if it is shown."""
        signs = "-" if removed else "+ "
        for hunk in self.hunks:
            for line in hunk.lines:
                if line.number == number and line.sign in signs:
                    return line
        return None


def worth_showing(files: Sequence[FileChange]) -> list[FileChange]:
    """The files of a patch that get room, likeliest fix first: edits, then new files, then crowds."""
    alike = Counter((dirname(file.path), file.change) for file in files)

    def rank(file: FileChange) -> tuple[int, bool]:
        return max(alike[dirname(file.path), file.change], _CROWD), file.change == "added"

    return sorted(files, key=rank)[:MAX_FILES]


def parse(diff: str, room: int, left_out: Collection[str] = ()) -> dict[str, FileDiff]:
    """The files of a diff, by path, in about `room` characters."""
    shown = [section for section in sections(diff) if plain(section.path) not in left_out]
    sizes = [len(section.body) + _LINE_COST * (section.body.count("\n") + 1) for section in shown]
    share = fair_share(sizes, room)
    files: dict[str, FileDiff] = {}
    for section in shown:
        file = files.setdefault(section.path, FileDiff(section.path, section.old_path))
        _add(file, section, share)
    return files


def _add(file: FileDiff, section: DiffSection, room: int | None) -> None:
    """Add as much of a section as fits. With no `room`, all of it does."""
    file.notes += [note for note in section.notes[:_MAX_NOTES] if not note.startswith(_UNTOLD)]
    most_rows = None if room is None else _rows_that_fit(section.body, room)
    file.cut |= most_rows is not None
    for hunk in section.hunks(most_rows):
        file.clipped |= any(len(line.text) > MAX_LINE for line in hunk.lines)
        lines = [line._replace(text=plain(clip(line.text, MAX_LINE))) for line in hunk.lines]
        file.hunks.append(Hunk(clip(hunk.header, MAX_LINE), lines))


def _rows_that_fit(body: str, room: int) -> int | None:
    """None if all of them do."""
    room += 1  # the last row has no newline
    for index, row in enumerate(body.split("\n", room)):
        room -= min(len(row), MAX_LINE) + 1 + _LINE_COST
        if room < 0:
            return index
    return None
