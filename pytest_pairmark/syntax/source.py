"""One source file, parsed: its strings and comments, its declarations and its tests."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from typing import Literal, NamedTuple

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from .grammar import Grammar, grammar_of

# The guess for a language with no grammar, such as shell.
_USUAL_TOKEN = re.compile(
    r"""(?<!\S)(?P<comment>(?:#|//)[^\n]*|/\*.*?\*/)|(["'])(?P<string>(?:(?!\2)[^\\\n]|\\.)*)\2""", re.DOTALL
)
# In a template, the words between tags are texts too.
_MARKUP = (
    ".html",
    ".htm",
    ".jinja",
    ".jinja2",
    ".j2",
    ".erb",
    ".hbs",
    ".ejs",
    ".njk",
    ".twig",
    ".vue",
    ".svelte",
)
_MARKUP_TOKEN = re.compile(
    r"""(?P<comment><!--.*?-->|\{#.*?#\})|(["'])(?P<string>(?:(?!\2)[^\n])*)\2"""
    r"|(?:(?<=[>}])|^)[ \t]*(?P<raw>\w[^<>{}=\n]*)(?=[<{]|$)",
    re.DOTALL | re.MULTILINE,
)
_OWNERS = ("class", "scope")
_DECLARING = (*_OWNERS, "constructor", "function", "local", "variable", "parameter", "attribute", "reexport")


class Span(NamedTuple):
    start: int
    end: int


class Token(NamedTuple):
    kind: str  # comment, regex, raw or string
    whole: Span  # with its prefix and quotes
    content: Span


@dataclass
class Declaration:
    """What other code can use: a function, a class, a variable, a parameter or an attribute."""

    name: str
    kind: Literal["global", "member", "parameter"]
    owner: str  # the class of a member, or the function of a parameter
    node: Node
    parameters: str = ""  # in brackets, if it can be called

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


class Source:
    """A file's text, and what its grammar marks in it. Offsets count characters."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.grammar = grammar_of(path)

    def __getitem__(self, part: Span | Node) -> str:
        return self.text[slice(*(part if isinstance(part, Span) else part.byte_range))]

    def marked(self, capture: str) -> set[Node]:
        """The nodes that the grammar's query captures under this name."""
        return self._captures[capture]

    def spans(self, capture: str, within: Node | None = None) -> list[Span]:
        """Where those nodes are, in order."""
        start, end = within.byte_range if within else (0, len(self.text))
        return sorted(
            Span(*node.byte_range) for node in self.marked(capture) if start <= node.start_byte < end
        )

    def content(self, node: Node) -> Span:
        """Where the text of a string is, without its quotes. Of a name, it is the whole."""
        parts = [child for child in node.named_children if child not in self.marked("quote")]
        if parts:
            return Span(parts[0].start_byte, parts[-1].end_byte)
        return Span(node.end_byte if node.child_count else node.start_byte, node.end_byte)

    @cached_property
    def tokens(self) -> list[Token]:
        """Its strings, comments and regular expressions in order, without those inside another."""
        if self.grammar is None:
            pattern = _MARKUP_TOKEN if self.path.endswith(_MARKUP) else _USUAL_TOKEN
            guesses = [(str(found.lastgroup), found) for found in pattern.finditer(self.text)]
            return [Token(kind, Span(*found.span()), Span(*found.span(kind))) for kind, found in guesses]
        kinds = {node: kind for kind in ("string", "raw", "regex", "comment") for node in self.marked(kind)}
        tokens: list[Token] = []
        for node in sorted(kinds, key=_outermost_first):
            if not tokens or node.start_byte >= tokens[-1].whole.end:
                tokens.append(Token(kinds[node], Span(*node.byte_range), self.content(node)))
        return tokens

    @property
    def declares_tests(self) -> bool:
        if self.grammar and self.marked("broken") and re.search(self.grammar.sign_of_tests, self.text):
            return True
        return bool(self.marked("suite"))

    @cached_property
    def tests(self) -> list[tuple[str, Node]]:
        """Its tests in order, each with the name that the file spells out."""
        named = {match["test"][0]: match["name"][0] for match in self._matches if "test" in match}
        return [(self[self.content(named[node])], node) for node in sorted(named, key=_outermost_first)]

    @cached_property
    def declarations(self) -> list[Declaration]:
        """What it declares for other code, in order. That leaves out the insides of functions."""
        # Of two patterns for one node, the one that says more counts.
        by_detail = sorted(self._matches, key=len)
        roles = {match[role][0]: (role, match) for match in by_detail for role in _DECLARING if role in match}
        found: list[Declaration] = []
        around: list[tuple[str, Declaration]] = []  # what encloses the node, outermost first
        for node in sorted(roles, key=_outermost_first):
            role, match = roles[node]
            around = [(role, outer) for role, outer in around if node.start_byte < outer.node.end_byte]
            owners = [outer for role, outer in around if role in _OWNERS]
            depth = len(around) - len(owners)  # in how many functions it lies
            owner = owners[-1].full_name if owners else ""
            owner = self[match["owner"][0]] if "owner" in match else owner
            name = self[match["name"][0]] if "name" in match else ""
            declared = Declaration(name, "member" if owner else "global", owner, node)
            if "parameters" in match and match["parameters"][0] not in self.marked("omitted"):
                declared.parameters = self._signature(match["parameters"][0])

            if role == "parameter":
                if depth == 1 and around[-1][0] in ("function", "constructor"):
                    called = owner if around[-1][0] == "constructor" else around[-1][1].full_name
                    found.append(Declaration(name, "parameter", called, node))
            elif role == "attribute":
                if owners and all(role in _OWNERS for role, _ in around[: len(owners)]):
                    found.append(declared)
            elif role == "constructor" and owners:
                owners[-1].parameters = declared.parameters
            elif depth == 0 and name and role != "scope":
                found.append(declared)
            if role in (*_OWNERS, "constructor", "function", "local"):
                around.append((role, declared))
        return found

    def shape_of(self, declared: Declaration) -> str:
        """What a user must know beside the name: parameters, the type, or the fields of a plain record."""
        node = declared.node
        if node in self.marked("class") and not declared.parameters:
            fields = [" ".join(self[span].split()) for span in self.spans("field", within=node)]
            return f"({', '.join(fields)})" if fields else ""
        typed = node if node in self.marked("function") else node.parent
        types = [self[each] for each in self.marked("type") if each.parent == typed]
        if not types or (typed != node and node not in self.marked("variable")):
            return declared.parameters
        joint = " -> " if declared.parameters else ": "
        return declared.parameters + joint + " ".join(types[0].lstrip(": ").split())

    def _signature(self, parameters: Node) -> str:
        """A list of parameters on one line."""
        omitted = self.marked("omitted") | self.marked("comment")
        shown = []
        for parameter in parameters.named_children if parameters.child_count else [parameters]:
            parts = [self[part] for part in parameter.named_children if part not in self.marked("omitted")]
            if parameter not in omitted:
                shown.append("=".join(parts) if len(parts) < parameter.named_child_count else self[parameter])
        return f"({' '.join(', '.join(shown).split())})"

    @cached_property
    def _captures(self) -> defaultdict[str, set[Node]]:
        captures = defaultdict[str, set[Node]](set)
        for match in self._matches:
            for capture, nodes in match.items():
                captures[capture].update(nodes)
        return captures

    @cached_property
    def _matches(self) -> list[dict[str, list[Node]]]:
        return _parse(self.text, self.grammar) if self.grammar else []


def _parse(text: str, grammar: Grammar) -> list[dict[str, list[Node]]]:
    """The captures of each match of the query. A tree with a syntax error is captured as `broken`."""
    language, query = _load(grammar)
    # One byte for each character, so that the tree's offsets are those of the text.
    in_ascii = re.sub(r"[^\x00-\x7f]", "x", text.replace("\ufeff", "\n"))
    root = Parser(language).parse(in_ascii.encode()).root_node
    matches = [match for _, match in QueryCursor(query).matches(root)]
    return [*matches, {"broken": [root]}] if root.has_error else matches


@cache
def _load(grammar: Grammar) -> tuple[Language, Query]:
    """A wheel is imported only when a file needs it. Most races read no source."""
    language = Language(getattr(import_module(grammar.module), grammar.function)())
    return language, Query(language, grammar.query)


def _outermost_first(node: Node) -> tuple[int, int]:
    return node.start_byte, -node.end_byte
