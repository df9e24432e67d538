"""A solution as parts that can be left out: the hunks of its source files, of whatever kind."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from ..syntax.source import Declaration, Source
from .commits import ChangedFile, Commit
from .source_text import NAME, SourceText


@dataclass(frozen=True)
class Part:
    """One hunk. Its lines are counted from 1."""

    file: ChangedFile
    old: range
    new: range

    @property
    def size(self) -> int:
        """Its lines of code. It is 1 for a removal, and 0 if no statement changes but in its layout."""
        before, after = SourceText.versions(self.file)
        old, new = before.statements_in(self.old), after.statements_in(self.new)
        return 0 if _unformatted(old) == _unformatted(new) else max(len(new), 1)

    @property
    def place(self) -> str:
        return f"{self.file.path}:{self.new.start}"


def parts_of(commit: Commit) -> list[Part]:
    return [Part(file, old, new) for file in commit.code_files for old, new in file.hunks]


def without(
    left_out: Collection[Part], parts: Sequence[Part], *, keep_definitions: bool = False
) -> dict[str, bytes | None]:
    """The files that differ from the solution's when some of its parts are left out. None removes a file.

    With `keep_definitions`, the new functions and classes within those parts stay.
    """
    files: dict[str, bytes | None] = {}
    for file in {part.file for part in left_out}:
        before, after = SourceText.versions(file)
        kept = after.lines_of(each.node for each in new_definitions(file)) if keep_definitions else set()
        lines = list(after.lines)
        for part in reversed([part for part in parts if part.file == file]):
            if part in left_out:
                staying = [number for number in part.new if number in kept]
                replacement = _text_of(before, part.old) + _text_of(after, staying)
            else:
                replacement = _lost_imports(part) + _text_of(after, part.new)
            lines[part.new.start - 1 : part.new.stop - 1] = replacement
        text = _with_unused_imports_blank(Source(file.path, "\n".join(lines)))
        is_gone = file.before is None and not text.strip()
        files[file.path] = None if is_gone else text.encode(errors="surrogateescape")
    return files


def new_definitions(file: ChangedFile) -> list[Declaration]:
    """The functions, classes and variables that a file has gained."""
    before, after = SourceText.versions(file)
    known = {each.full_name for each in before.declarations}
    inner = after.marked("parameter") | after.marked("attribute") | after.marked("reexport")
    return [each for each in after.declarations if each.full_name not in known and each.node not in inner]


def _unformatted(lines: Sequence[str]) -> tuple[int, str]:
    """What a formatter leaves alone: the first line's depth, and all but blanks and last commas."""
    depth = len(lines[0]) - len(lines[0].lstrip()) if lines else 0
    return depth, re.sub(r"\s|,(?=\s*[)\]}])", "", "".join(lines)).replace("'", '"')


def _text_of(source: SourceText, numbers: Iterable[int]) -> list[str]:
    return [source.lines[number - 1] for number in numbers]


def _lost_imports(part: Part) -> list[str]:
    """The imports that a part removes. The old code that comes back elsewhere may need them."""
    before, after = SourceText.versions(part.file)
    if before.statements_in(part.old):
        return []
    still_there = set(NAME.findall("\n".join(_text_of(after, after.import_lines))))
    removed = _text_of(before, (number for number in part.old if number in before.import_lines))
    return [line for line in removed if not still_there.issuperset(NAME.findall(line))]


def _with_unused_imports_blank(source: Source) -> str:
    """Go refuses an import that nothing uses, unless it is named `_`."""
    text = source.text
    for span in reversed(source.spans("strict_import")):
        names = NAME.findall(source[span])
        if not any(f"{name}." in source.text[span.end :] for name in names) and "_" not in names:
            text = f"{text[: span.start]}_ {source[span].split()[-1]}{text[span.end :]}"
    return text
