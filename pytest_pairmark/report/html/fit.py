"""Text made to fit a box in a monospace font, where no font is at hand to measure."""

import re
from collections.abc import Collection
from unicodedata import category, east_asian_width

from ...text import one_line

_LONGEST = 600  # no box holds more characters
_CELL = 0.61  # the width of one character of the font itself
_WORD = re.compile(r"[^-_:/ ]+[-_:/ ]*|[-_:/ ]+")
_CONTEXT = 3  # characters kept before the place where two names begin to differ


def width(text: str) -> float:
    """In ems, erring on the wide side."""
    if text.isascii():
        return len(text) * _CELL
    return sum(map(_width, text))


def _width(character: str) -> float:
    if character < "\u0530" or character in "…·−":  # Latin, Greek and Cyrillic are in the font itself
        return _CELL
    if category(character) in ("Mn", "Cf"):
        return 0.2
    if east_asian_width(character) in "WF" and character < "\U0001f000":
        return 1.3 if category(character) == "So" else 1.02
    return 0.8 if character < "\u0700" else 1.3  # Hebrew and Arabic are narrow


def wrap(text: str, ems: float, most: int = 1) -> list[str]:
    """At most `most` lines, broken at spaces where there are any; an ellipsis marks what is left out."""
    rest = one_line(text, _LONGEST)
    lines: list[str] = []
    while width(rest) > ems:
        if len(lines) == most - 1:
            last = _start(rest, ems - width("…")).rstrip()
            return [*lines, f"{last}…"]
        line = _start(rest, ems)
        last_space = line.rfind(" ")
        if last_space > len(line) / 2:
            line = line[:last_space]
        lines.append(line)
        rest = rest[len(line) :].lstrip()
    return [*lines, rest]


def cut(text: str, ems: float) -> str:
    """One line that fits."""
    return wrap(text, ems)[0]


def shrink(text: str, pixels: int, largest: int, smallest: int) -> tuple[str, int]:
    """One line and its font size: it is made smaller first, and cut only then."""
    ems = width(one_line(text, _LONGEST)) or 1
    size = max(smallest, min(largest, int(pixels / ems)))
    return cut(text, pixels / size), size


def distinct(names: Collection[str], ems: float) -> dict[str, str]:
    """A short form of each name, no two alike. A name keeps its start, and where it differs from the rest."""
    brief = {name: _without_shared_words(name, names, ems) for name in names}
    short = {name: _around_difference(brief[name], brief.values(), ems) for name in names}
    if len(set(short.values())) == len(short):
        return short
    return {name: cut(f"{number}. {short[name]}", ems) for number, name in enumerate(short, 1)}


def _without_shared_words(name: str, names: Collection[str], ems: float) -> str:
    """The name, less as many words as it takes to fit. Only words that its look-alikes all have can go."""
    words = _WORD.findall(name)
    look_alikes = [set(each) for each in map(_WORD.findall, names) if each[:1] == words[:1]]
    shared = set.intersection(*look_alikes) if len(look_alikes) > 1 else set()
    shortened = name
    for index in range(1, len(words)):
        if words[index] in shared and width(shortened) > ems:
            words[index] = "…"
            shortened = re.sub("…+", "…", "".join(words))
    return shortened


def _around_difference(name: str, names: Collection[str], ems: float) -> str:
    start = cut(name, ems)
    alike = [other for other in names if other != name and cut(other, ems) == start]
    if not alike:
        return start
    shared = max(_first_difference(name, other) for other in alike)
    ending = cut(name[max(shared - _CONTEXT, 0) :], ems * 0.6)
    beginning = _start(start, ems - width(ending) - width("…"))
    return f"{beginning}…{ending}"


def _first_difference(one: str, other: str) -> int:
    for index, (mine, theirs) in enumerate(zip(one, other, strict=False)):
        if mine != theirs:
            return index
    return min(len(one), len(other))


def _start(text: str, ems: float) -> str:
    """The longest start of a text that fits."""
    for index, character in enumerate(text):
        ems -= _width(character)
        if ems < 0:
            return text[:index]
    return text
