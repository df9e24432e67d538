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
    lexer = _lexer(path)
    source = "\n".join(lines) + "\n"
    tokens = list(lexer.get_tokens_unprocessed(source)) if lexer else []
    # A patch is evidence: it is shown without colour where a lexer would lose or add a character.
    if "".join(value for _, _, value in tokens) != source:
        return [Markup.escape(line) for line in lines]
    html = "".join(_paint(_class(kind), escape(value, quote=False)) for _, kind, value in tokens)
    return [Markup(line) for line in html.split("\n")[:-1]]


def _paint(name: str, html: str) -> str:
    if not name:
        return html
    return "\n".join(part and f'<span class="{name}">{part}</span>' for part in html.split("\n"))


@cache
def _class(kind: tuple[str, ...]) -> str:
    return next((name for family, name in _CLASSES.items() if kind[: len(family)] == family), "")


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
        for pattern in patterns if names else ():
            if pattern not in aliases or pattern.removeprefix("*.") in names:
                aliases[pattern] = names[0]
    return aliases
