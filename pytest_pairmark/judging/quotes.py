"""Looking up what a judge quotes: in which file, on which line, or nowhere.

Spacing may differ. A quote may not begin or end inside a word, as `return 4` would in `return 42`.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, count

from ..model import Citation, Scores
from ..model.duel import Location
from ..text import clip, decode, plain
from .diff import Hunk, Line, sections

ReadFile = Callable[[str], bytes | None]

_MOST_CITATIONS = 20
_LONGEST = 1000
# As in `a.py:12`, `a.py:12-14`, `a.py:12:5`, `a.py#L12` and `a.py (line 12)`.
_LINE_SUFFIX = re.compile(r"(?::\s?L?|#L|,? \(?lines? )(\d{1,9})(?:[-–:,]\s?L?\d+)*\)?$")


def verified(scores: Scores, patch: str, read_base: ReadFile) -> Scores:
    """The scores with each citation marked as found in the patch, in the base, or nowhere."""
    hunks: dict[str, list[Hunk]] = {}
    old_paths: dict[str, str] = {}
    for section in sections(patch):
        hunks.setdefault(section.path, []).extend(section.hunks())
        old_paths[section.path] = section.old_path
    citations = []
    for citation in scores.citations[:_MOST_CITATIONS]:
        citations.append(_shortened(looked_up(citation, hunks, old_paths, read_base)))
    return scores.but(citations=citations)


def looked_up(
    citation: Citation, hunks: Mapping[str, list[Hunk]], old_paths: Mapping[str, str], read_base: ReadFile
) -> Citation:
    """The citation with `found` and `found_at` set. Both mappings are by path after the patch.

    The file that it names comes first, in the patch and then in the base. The patch's other files come last.
    """
    name, wanted_line = _name_and_line(citation.file)
    named_paths = _paths_meant(name, old_paths, read_base)

    for path in named_paths:
        if line := _in_hunks(citation.quote, hunks.get(path, []), wanted_line):
            return citation.but(found="patch", found_at=_location(path, line))
        base_path = old_paths.get(path, path)
        base_lines = _numbered(read_base(base_path))
        if line := _best(list(_starts(citation.quote, base_lines)), wanted_line):
            return citation.but(found="base", found_at=_location(base_path, line))
        if line := _in_patched_file(citation.quote, base_lines, hunks.get(path, []), wanted_line):
            return citation.but(found="patch", found_at=_location(path, line))

    for path in hunks:
        if line := _in_hunks(citation.quote, hunks[path], None):
            return citation.but(found="patch", found_at=_location(path, line).but(as_cited=False))

    return citation.but(found="nowhere", found_at=None)


def _name_and_line(cited: str) -> tuple[str, int | None]:
    """A cited file's name, and the line number that follows it, if one does."""
    cited = clip(cited, _LONGEST).strip().strip("`")
    suffix = _LINE_SUFFIX.search(cited)
    if suffix is None:
        return cited, None
    return cited[: suffix.start()].strip("`"), int(suffix[1])


def _paths_meant(name: str, old_paths: Mapping[str, str], read_base: ReadFile) -> list[str]:
    """The paths, after the patch, that a name can stand for. Only a name that is no file's has several."""
    new_paths = {old: new for new, old in old_paths.items()}
    parts = name.split("/")
    # Leading parts are dropped one by one, for `./`, git's `a/` and `b/`, and the judge's own folder.
    for start in range(len(parts)):
        path = "/".join(parts[start:])
        if path in old_paths:
            return [path]
        if path in new_paths:
            return [new_paths[path]]
        if read_base(path) is not None:
            return [path]
    ending = "/" + name.removeprefix("./")
    return [path for path in old_paths if path.endswith(ending)]


def _in_hunks(quote: str, hunks: Sequence[Hunk], wanted_line: int | None) -> Line | None:
    """The line of a patch on which a quote starts."""
    starts: list[Line] = []
    for text, signs in _readings(quote):
        for hunk in hunks:
            starts += _starts(text, [line for line in hunk.lines if line.sign in signs])
    return _best(starts, wanted_line)


def _readings(quote: str) -> list[tuple[str, str]]:
    """The ways to read a quote: each is its text, and the signs of the lines in which to look for it."""
    readings = [(quote, "+ "), (quote, "- ")]
    rows = quote.strip("\n").split("\n")
    signs = {row[:1] for row in rows} & {"+", "-"}
    if signs:  # it may have been copied with the diff's signs, which must then be the right ones
        unsigned = re.sub(r"(?m)^[+-]", "", quote)
        readings.append((unsigned, "".join(signs) + " "))
    return readings


def _numbered(content: bytes | None) -> list[Line]:
    rows = decode(content).split("\n")
    return [Line(number, " ", number, row, crlf=False) for number, row in enumerate(rows, 1)]


def _in_patched_file(
    quote: str, base_lines: Sequence[Line], hunks: Sequence[Hunk], wanted_line: int | None
) -> Line | None:
    """The first line of a patch that a quote reaches. The quote may begin or end beyond the hunks."""
    in_patch = {line.number: line for hunk in hunks for line in hunk.lines if line.sign in "+ "}
    replaced = {number for hunk in hunks for number in hunk.old_numbers}
    untouched = [line for line in base_lines if line.number not in replaced]
    free_numbers = (number for number in count(1) if number not in in_patch)
    moved = [line._replace(number=number) for line, number in zip(untouched, free_numbers, strict=False)]
    patched = sorted([*in_patch.values(), *moved], key=lambda line: line.number)
    start = _best(list(_starts(quote, patched)), wanted_line)
    return start and next((line for line in in_patch.values() if line.number >= start.number), None)


def _starts(quote: str, lines: Sequence[Line]) -> Iterator[Line]:
    """Each of some consecutive lines on which a quote starts."""
    wanted = _squeezed(plain(quote))
    if not wanted:
        return
    lines = [line for line in lines if line.text.strip()]
    texts = [_squeezed(line.text) + " " for line in lines]
    ends = list(accumulate(map(len, texts)))
    whole = "".join(texts)
    offset = whole.find(wanted)
    while offset >= 0:
        if not (_inside_a_word(whole, offset) or _inside_a_word(whole, offset + len(wanted))):
            yield lines[bisect_right(ends, offset)]
        offset = whole.find(wanted, offset + len(wanted))


def _inside_a_word(text: str, offset: int) -> bool:
    """ASCII only: some scripts put no space between words."""
    return re.fullmatch(r"\w\w", text[max(offset - 1, 0) : offset + 1], re.ASCII) is not None


def _best(starts: Sequence[Line], wanted_line: int | None) -> Line | None:
    """The nearest to the line that the judge gave. A rewritten line often holds the quote twice."""

    def rank(line: Line) -> tuple[int, int]:
        distance = 0 if wanted_line is None else abs(line.number - wanted_line)
        return distance, "+ -".index(line.sign)

    return min(starts, key=rank, default=None)


def _location(path: str, line: Line) -> Location:
    return Location(path=path, line=line.number, removed=line.sign == "-")


def _shortened(citation: Citation) -> Citation:
    return citation.but(
        file=clip(citation.file, _LONGEST),
        quote=clip(citation.quote, _LONGEST),
        note=clip(citation.note, _LONGEST),
    )


def _squeezed(text: str) -> str:
    return " ".join(text.split())
