"""The names and texts in the lines that a commit adds to a source file."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tree_sitter import Node

from ..syntax.source import Source, Span, Token
from .commits import ChangedFile

NAME = re.compile(r"[^\W\d]\w*")
_PLACEHOLDER = re.compile(
    r"(?<!\{)[$#]?\{(?P<expression>(?:[^{}\n]|\{[^{}\n]*\})*)\}"
    r"|%(?:\((?P<key>\w+)\))?[-+#.\d]*(?P<conversion>[sdfrvqwj])"
)
# Functions that show something else than the value that they are given.
_ASPECTS = {"type": "type of ", "len": "length of ", "repr": "repr of "}
_ESCAPE = re.compile(r"\\(?:N\{[^}]*\}|u\w{4}|x\w\w|.)", re.DOTALL)
# What may stand between two strings that make one text: nothing, a plus, or a value between two.
_JOINT = re.compile(r"\s*\+?\s*|\s*\+\s*(?P<value>[\w.]+(?:\([\w., ]*\)|\[\w+\])?)\s*\+\s*")


@dataclass(frozen=True)
class Literal:
    """A text that the code spells out: one line of a string, or several strings that are joined."""

    readable: str  # with <name> for each value that is filled in
    fixed: list[Span]  # where its own characters are, between placeholders and escapes


class SourceText(Source):
    """A source file, and which of its lines are new."""

    def __init__(self, path: str, text: str, added_lines: frozenset[int] = frozenset()) -> None:
        super().__init__(path, text)
        self.added_lines = added_lines

    @staticmethod
    @lru_cache(maxsize=32)  # several steps read the same files of a commit
    def versions(file: ChangedFile) -> tuple["SourceText", "SourceText"]:
        """A file before and after its commit."""
        return SourceText(file.path, file.before or ""), SourceText(file.path, file.after, file.added_lines)

    @staticmethod
    def of(file: ChangedFile) -> "SourceText":
        return SourceText.versions(file)[1]

    def is_added(self, offset: int) -> bool:
        return self._line_at(offset) in self.added_lines

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def lines_of(self, nodes: Iterable[Node]) -> set[int]:
        """The numbers of the lines that these nodes touch."""
        ends = [(self._line_at(node.start_byte), self._line_at(node.end_byte - 1)) for node in nodes]
        return {number for first, last in ends for number in range(first, last + 1)}

    @cached_property
    def import_lines(self) -> set[int]:
        return self.lines_of(self.marked("import"))

    def statements_in(self, numbers: Iterable[int]) -> list[str]:
        """What these lines do: their text without comments, imports, tests and annotations of types."""
        lines = [self._statement_lines[number - 1] for number in numbers]
        return [line.rstrip() for line in lines if line.strip()]

    def function_at(self, offset: int) -> str:
        """The full name of the innermost declaration around a place, or else the file's path."""
        around = [each for each in self.declarations if each.node.start_byte <= offset < each.node.end_byte]
        return around[-1].full_name if around else self.path

    def is_imported(self, offset: int) -> bool:
        """Whether it lies in a statement that names another module."""
        return any(node.start_byte <= offset < node.end_byte for node in self.marked("import"))

    @cached_property
    def keys(self) -> list[Span]:
        """The names that are quoted, are keys of an object or are read from an object of options."""
        quoted = [token.content for token in self.tokens if token.kind == "string"]
        names = (NAME.fullmatch(self.text, *span) for span in quoted)
        keys = (NAME.search(self.text, *span) for span in self.spans("key"))
        return [Span(*found.span()) for found in (*names, *keys) if found]

    @cached_property
    def code(self) -> str:
        """The text, of the same length, with all blanked out that cannot be a name.

        A string that is one name, such as a key, stays. So do the placeholders of other strings.
        """
        pieces, position = [], 0
        for token in self.tokens:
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
        lines = self._lines_without(self._comments)
        return "\n".join(lines[number - 1] for number in sorted(self.added_lines))

    @cached_property
    def added_strings(self) -> list[str]:
        """The content of each string and regular expression, as far as it lies on added lines."""
        strings = (self._lines_of(token.content) for token in self.tokens if token.kind != "comment")
        added = ([self[line] for line in lines if self.is_added(line.start)] for lines in strings)
        return ["\n".join(lines) for lines in added if lines]

    def literals(self) -> Iterator[Literal]:
        """Every text of the file. A string of several lines gives one for each line."""
        readable, fixed = "", list[Span]()
        previous: Token | None = None
        for token in self.tokens:
            if token.kind in ("comment", "regex"):
                continue
            joint = previous and _JOINT.fullmatch(self.text, previous.whole.end, token.whole.start)
            if self.text.startswith(".join(", token.whole.end):  # it stands between other texts
                joint = None
            if joint and joint["value"]:
                readable += f"<{label_of(joint['value'])}>"
            for number, line in enumerate(self._lines_of(token.content)):
                if fixed and (number or not joint):
                    yield Literal(readable, fixed)
                if number or not joint:
                    readable, fixed = "", []
                readable += _readable(self[line], is_raw=token.kind == "raw")
                fixed += self._fixed_parts(line)
            previous = token
        if fixed:
            yield Literal(readable, fixed)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text)), len(self.text) + 1]

    @property
    def _comments(self) -> list[Span]:
        return [token.whole for token in self.tokens if token.kind == "comment"]

    @cached_property
    def _statement_lines(self) -> list[str]:
        lines = self._lines_without([*self._comments, *self.spans("annotation"), *self.spans("test_module")])
        return ["" if number in self.import_lines else line for number, line in enumerate(lines, 1)]

    def _lines_without(self, spans: Iterable[Span]) -> list[str]:
        pieces, position = [], 0
        for start, end in sorted(spans):
            pieces += [self.text[position:start], "\n" * self.text.count("\n", max(start, position), end)]
            position = max(position, end)
        return "".join([*pieces, self.text[position:]]).split("\n")

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def _blanked(self, token: Token) -> str:
        blank = re.sub(r"[^\n]", " ", self[token.whole])
        if token.kind in ("comment", "regex"):
            return blank
        kept = [token.content] if NAME.fullmatch(self[token.content]) else []
        for found in _PLACEHOLDER.finditer(self.text, *token.content):
            kept += [Span(*found.span(group)) for group in ("expression", "key") if found[group]]
        for span in kept:
            blank = (
                blank[: span.start - token.whole.start] + self[span] + blank[span.end - token.whole.start :]
            )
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


def _readable(content: str, *, is_raw: bool) -> str:
    """A string's content as its reader would see it, with `<name>` in place of each placeholder."""

    def shown(found: re.Match[str]) -> str:
        expression, _, conversion = (found["expression"] or found["key"] or "").partition("!")
        label = label_of(expression.partition(":")[0])
        is_repr = conversion.startswith("r") or found["conversion"] == "r"
        return f"<repr of {label}>" if is_repr else f"<{label}>"

    unquoted = content if is_raw else re.sub(r"""\\(["'`\\])""", r"\1", content)
    return _PLACEHOLDER.sub(shown, unquoted.removesuffix("\r")).replace("{{", "{").replace("}}", "}")


def label_of(expression: str) -> str:
    """A word for a value that is filled in. More of the expression could give the solution away."""
    simple = re.fullmatch(r"(?:([\w.]+)\()?(?:\w+\.)*_*([^\W\d]\w*)\)?", expression.strip())
    return f"{_ASPECTS.get(simple[1], '')}{simple[2]}" if simple else "value"
