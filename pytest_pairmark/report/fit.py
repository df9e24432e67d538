"""Text made to fit a box in a monospace font, where no font is at hand to measure."""

from unicodedata import category, east_asian_width

from ..text import one_line


def width(text: str) -> float:
    """In ems, erring on the wide side."""
    return len(text) * 0.61 if text.isascii() else sum(map(_width, text))


def _width(character: str) -> float:
    if character < "\u0530" or character in "…·−":  # Latin, Greek and Cyrillic are in the font itself
        return 0.61
    if category(character) in ("Mn", "Cf"):
        return 0.2
    if east_asian_width(character) in "WF" and character < "\U0001f000":
        return 1.3 if category(character) == "So" else 1.02
    return 0.8 if character < "\u0700" else 1.3  # Hebrew and Arabic are narrow


def wrap(text: str, ems: float, most: int = 1) -> list[str]:
    """At most `most` lines, broken at spaces where there are any; an ellipsis marks what is left out."""
    rest = one_line(text, 600)
    lines: list[str] = []
    while width(rest) > ems:
        if len(lines) == most - 1:
            return [*lines, _start(rest, ems - width("…")).rstrip() + "…"]
        line = _start(rest, ems)
        if (space := line.rfind(" ")) > len(line) / 2:
            line = line[:space]
        lines.append(line)
        rest = rest[len(line) :].lstrip()
    return [*lines, rest]


def shrink(text: str, pixels: int, largest: int, smallest: int) -> tuple[str, int]:
    """One line and its font size: it is made smaller first, and cut only then."""
    size = max(smallest, min(largest, int(pixels / (width(one_line(text, 600)) or 1))))
    return wrap(text, pixels / size)[0], size


def _start(text: str, ems: float) -> str:
    for index, character in enumerate(text):
        ems -= _width(character)
        if ems < 0:
            return text[:index]
    return text
