"""Telling a source file's strings and comments from its code, in any of the usual languages. Pure."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from .commits import ChangedFile

NAME = re.compile(r"[^\W\d]\w*")
_PLACEHOLDER = re.compile(
    r"(?<!\{)[$#]?\{(?P<expression>(?:[^{}\n]|\{[^{}\n]*\})*)\}"
    r"|%(?:\((?P<key>\w+)\))?[-+#.\d]*(?P<conversion>[sdfrvqwj])"
)
_ESCAPE = re.compile(r"\\(?:N\{[^}]*\}|u\w{4}|x\w\w|.)", re.DOTALL)
_QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_TRIPLE_QUOTED = r'''(?:"""(?:[^\\]|\\.)*?"""''' + r"""|'''(?:[^\\]|\\.)*?''')"""
# A docstring counts as a comment.
_HASH_SYNTAX = re.compile(
    rf"(?P<comment>#[^\n]*|(?<=[^(,=\s])[ \t\r]*\n\s*r?{_TRIPLE_QUOTED}|\Ar?{_TRIPLE_QUOTED})"
    rf"|(?P<regex>\br{_QUOTED})"
    rf"|(?P<prefix>\b[bfruBFRU]{{1,2}})?(?P<string>{_TRIPLE_QUOTED}|{_QUOTED})",
    re.DOTALL,
)
_SLASH_SYNTAX = re.compile(
    r"(?P<comment>//[^\n]*|/\*.*?\*/)"
    r"|(?P<regex>(?<=[(,=:!&|])\s*/(?![/*])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/)"
    rf"|(?P<prefix>(?!))?(?P<string>{_QUOTED}|`(?:\$\{{[^{{}}]*\}}|[^`\\]|\\.)*+`)",
    re.DOTALL,
)
_HASH_COMMENTS = (".py", ".pyi", ".pyx", ".rb", ".sh", ".bash", ".pl", ".ex", ".toml", ".yaml", ".yml", ".po")
# What may stand between two strings that make one text: nothing, a plus, or a value between two.
_JOINT = re.compile(r"\s*\+?\s*|\s*\+\s*(?P<value>[\w.]+(?:\([\w., ]*\)|\[\w+\])?)\s*\+\s*")


class Span(NamedTuple):
    start: int
    end: int


class _Token(NamedTuple):
    kind: str  # comment, regex or string
    whole: Span  # with its prefix and quotes
    inner: Span


@dataclass(frozen=True)
class Literal:
    """A text that the code spells out: one line of a string, or several strings that are joined."""

    readable: str  # with <name> for each value that is filled in
    fixed: list[Span]  # where its own characters are, between placeholders and escapes


def scramble(text: str) -> str:
    """The text with every letter replaced. A name stays a name, and keeps its capitals."""
    return re.sub(r"[^\W\da-zA-Z_]", "x", codecs.encode(text, "rot13"))


@dataclass(frozen=True)
class SourceText:
    path: str
    text: str
    added_lines: frozenset[int] = frozenset()

    @staticmethod
    @lru_cache(maxsize=64)  # several steps read the same files of a commit
    def of(file: ChangedFile) -> "SourceText":
        return SourceText(file.path, file.after, file.added_lines)

    def __getitem__(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def is_added(self, offset: int) -> bool:
        return bisect_right(self._line_starts, offset) in self.added_lines

    def is_code(self, offset: int) -> bool:
        """False within a string, a comment or a regular expression."""
        return not any(token.whole.start <= offset < token.whole.end for token in self._tokens)

    @cached_property
    def code(self) -> str:
        """The text, of the same length, with all blanked out that cannot be a name.

        A string that is one name, such as a key, stays. So do the placeholders of other strings.
        """
        pieces, position = [], 0
        for token in self._tokens:
            pieces.append(self.text[position : token.whole.start])
            pieces.append(self._blanked(token))
            position = token.whole.end
        return "".join(pieces) + self.text[position:]

    @cached_property
    def added_names(self) -> dict[str, list[Span]]:
        """Where each name stands in the added lines."""
        found: dict[str, list[Span]] = {}
        for number in sorted(self.added_lines):
            start, end = self._line_starts[number - 1], self._line_starts[number]
            for name in NAME.finditer(self.code, start, end):
                found.setdefault(name[0], []).append(Span(*name.span()))
        return found

    @cached_property
    def added_without_comments(self) -> str:
        """The added lines. What only a comment or a docstring mentions, no test depends on."""
        pieces, position = [], 0
        for token in self._tokens:
            if token.kind == "comment":
                pieces += [self.text[position : token.whole.start], "\n" * self[token.whole].count("\n")]
                position = token.whole.end
        lines = "".join([*pieces, self.text[position:]]).split("\n")
        return "\n".join(lines[number - 1] for number in sorted(self.added_lines))

    @cached_property
    def added_strings(self) -> list[str]:
        """The content of each string and regular expression that starts on an added line."""
        tokens = [token for token in self._tokens if token.kind != "comment"]
        return [self[token.inner] for token in tokens if self.is_added(token.inner.start)]

    def literals(self) -> Iterator[Literal]:
        """Every text of the file. A string of several lines gives one for each line."""
        readable, fixed = "", list[Span]()
        previous: _Token | None = None
        for token in self._tokens:
            if token.kind != "string":
                continue
            joint = previous and _JOINT.fullmatch(self.text, previous.whole.end, token.whole.start)
            if joint and joint["value"]:
                readable += f"<{_label(joint['value'])}>"
            for number, line in enumerate(self._lines_of(token.inner)):
                if fixed and (number or not joint):
                    yield Literal(readable, fixed)
                if number or not joint:
                    readable, fixed = "", []
                readable += _readable(self[line])
                fixed += self._fixed_parts(line)
            previous = token
        if fixed:
            yield Literal(readable, fixed)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text)), len(self.text) + 1]

    @cached_property
    def _tokens(self) -> list[_Token]:
        has_hash_comments = self.path.endswith(_HASH_COMMENTS) or "." not in self.path
        syntax = _HASH_SYNTAX if has_hash_comments else _SLASH_SYNTAX
        tokens = []
        for found in syntax.finditer(self.text):
            kind = str(found.lastgroup)
            start, end = found.span(kind)
            if kind == "string":
                quotes = 3 if found[kind].startswith(('"""', "'''")) else 1
                start, end = start + quotes, end - quotes
            elif kind == "regex":
                start, end = end - len(found[kind].lstrip().removeprefix("r")) + 1, end - 1
            tokens.append(_Token(kind, Span(*found.span()), Span(start, end)))
        return tokens

    def _blanked(self, token: _Token) -> str:
        whole = self[token.whole]
        if token.kind == "string" and NAME.fullmatch(self[token.inner]):
            return whole.lstrip("bfruBFRU").rjust(len(whole))
        blank = re.sub(r"[^\n]", " ", whole)
        if token.kind == "string":
            for found in _PLACEHOLDER.finditer(whole):
                start, end = max(found.span("expression"), found.span("key"))
                if start >= 0:
                    blank = blank[:start] + whole[start:end] + blank[end:]
        return blank

    def _lines_of(self, span: Span) -> Iterator[Span]:
        start = span.start
        for line in self[span].split("\n"):
            yield Span(start, start + len(line))
            start += len(line) + 1

    def _fixed_parts(self, span: Span) -> list[Span]:
        def blank(found: re.Match[str]) -> str:
            return "\0" * len(found[0])

        masked = _PLACEHOLDER.sub(blank, _ESCAPE.sub(blank, self[span]))
        parts = re.finditer(r"[^\0]+", masked)
        return [Span(span.start + part.start(), span.start + part.end()) for part in parts]


def _readable(content: str) -> str:
    """A string's content as its reader would see it, with `<name>` in place of each placeholder."""

    def shown(found: re.Match[str]) -> str:
        expression, _, conversion = (found["expression"] or found["key"] or "").partition("!")
        label = _label(expression.partition(":")[0])
        is_repr = conversion.startswith("r") or found["conversion"] == "r"
        return f"<repr of {label}>" if is_repr else f"<{label}>"

    unquoted = re.sub(r"""\\(["'`\\])""", r"\1", content.removesuffix("\r"))
    return _PLACEHOLDER.sub(shown, unquoted).replace("{{", "{").replace("}}", "}")


def _label(expression: str) -> str:
    """A word for a value that is filled in. More of the expression could give the solution away."""
    simple = re.fullmatch(r"(?:[\w.]+\()?(?:\w+\.)*_*([^\W\d]\w*)\)?", expression.strip())
    return simple[1] if simple else "value"
