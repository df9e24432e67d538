"""Source lines as HTML, coloured by the name of their file."""

from functools import cache
from html import escape
from pathlib import PurePosixPath

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String

_CLASSES = {
    Comment: "c",
    Keyword: "k",
    Operator.Word: "k",
    Name.Tag: "k",
    String: "s",
    Number: "n",
    Name.Function: "f",
    Name.Class: "f",
    Name.Decorator: "f",
}


def highlight(path: str, lines: list[str]) -> list[Markup]:
    """The HTML of each line."""
    lexer = _lexer(path)
    source = "\n".join(lines) + "\n"
    tokens = list(lexer.get_tokens_unprocessed(source)) if lexer else []
    # A patch is evidence: it is shown without colour where a lexer would lose or add a character.
    if "".join(value for _, _, value in tokens) != source:
        return [Markup.escape(line) for line in lines]
    html = ""
    for _, kind, value in tokens:
        html += _paint(_class(kind), escape(value, quote=False))
    return [Markup(line) for line in html.split("\n")[:-1]]


def _paint(name: str, html: str) -> str:
    """HTML in spans of a class, none of which crosses a line's end."""
    if not name:
        return html
    return "\n".join(part and f'<span class="{name}">{part}</span>' for part in html.split("\n"))


@cache
def _class(kind: tuple[str, ...]) -> str:
    """The CSS class for a kind of token; empty if it has no colour."""
    for family, name in _CLASSES.items():
        if kind[: len(family)] == family:
            return name
    return ""


def _lexer(path: str) -> Lexer | None:
    file = PurePosixPath(path)
    alias = _aliases().get(file.name) or _aliases().get(f"*{file.suffix}")
    return _load(alias) if alias else None


_load = cache(get_lexer_by_name)


@cache
def _aliases() -> dict[str, str]:
    """A lexer for each file pattern. Pygments' own look-up scans every installed package on each call."""
    aliases: dict[str, str] = {}
    for _, names, patterns, _ in get_all_lexers(plugins=False):
        if not names:
            continue
        for pattern in patterns:
            if pattern not in aliases or pattern.removeprefix("*.") in names:
                aliases[pattern] = names[0]
    return aliases
