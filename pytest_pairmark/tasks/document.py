"""YAML read for people: every scalar stays text, every value has a line, and size is bounded.

`yaml.safe_load` would turn the sha 0123456 into 42798 and keep the last of two equal keys.
"""

import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..errors import PairmarkError
from ..text import one_line

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 10_000  # with aliases written out
MAX_CHARACTERS = 4 * MAX_BYTES  # likewise

Place = tuple[str | int, ...]
_NULLS = ("", "~", "null", "Null", "NULL")
QUOTE_IT = "put the value in quotes, or below a `|`"
NO_BREAK_SPACE = "this line has a no-break space, which YAML reads as a letter: type its spaces again"
# Spaces that web pages, chat programs and some keyboards put where YAML needs a plain one.
_ODD_SPACE = "[\xa0\u2000-\u200a\u202f\u205f\u3000]"
_ODD_SPACE_IN_SYNTAX = re.compile(rf"([\w.-]+:|-)?{_ODD_SPACE}")


class TaskFileError(PairmarkError):
    """A mistake in a task file, and any further ones. `problem` says them without their places."""

    def __init__(self, path: Path, line: int, problem: str, *further: "TaskFileError") -> None:
        super().__init__("\n".join([f"{path}:{line}: {problem}", *map(str, further)]))
        self.path = path
        self.line = line
        self.problem: str = "\n".join([problem, *(error.problem for error in further)])


@dataclass
class Document:
    """A file's values, with the line of each."""

    path: Path
    data: dict[str, Any] = field(default_factory=dict)
    lines: dict[Place, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def error(self, place: Place, problem: str) -> TaskFileError:
        """An error at the line of `place`, or of the nearest thing around it."""
        while place and place not in self.lines:
            place = place[:-1]
        return TaskFileError(self.path, self.lines[place] if place else 1, problem)


def read_document(path: Path) -> Document:
    """Read a task file. Raise TaskFileError, with the line and the fix, for any mistake."""
    raw = _bytes_of(path)
    try:
        return _Builder(Document(path), yaml.parse(raw, yaml.BaseLoader)).build()
    except yaml.reader.ReaderError as error:
        line = raw[: error.position].count(b"\n") + 1
        raise TaskFileError(path, line, "this is not plain UTF-8 text: save the file as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        raise TaskFileError(path, *explain(error)) from None


def _bytes_of(path: Path) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
            raise TaskFileError(path, 1, "this is not a file: rename or remove it")
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TaskFileError(path, 1, f"cannot be read ({error.strerror}): fix or remove it") from None
    if len(raw) > MAX_BYTES:
        raise TaskFileError(path, 1, "the file is over 256 KiB: move a long prompt to `prompt_file`")
    return raw


def as_yaml(keys: dict[str, Any]) -> str:
    """A task file as a person would write it, with long text below a `|`."""
    return yaml.dump(keys, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 20)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


class _Anchored(NamedTuple):
    """A value that aliases may repeat, with its size."""

    value: Any
    values: int
    characters: int


class _Builder:
    """Fills a document from the parser's events."""

    def __init__(self, document: Document, events: Iterator[Any]) -> None:
        self._document, self._events = document, events
        self._anchors: dict[str, _Anchored] = {}
        self._values = self._characters = 0

    def build(self) -> Document:
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            value = self._value(event, ())
            if value is None:
                continue
            if self._document.data:
                raise self._error(event, "a second YAML document: give each task a file of its own")
            if not isinstance(value, dict):
                raise self._error(event, "a task is a mapping: start with `prompt: ...`")
            self._document.data = value
        return self._document

    def _value(self, event: Any, place: Place) -> Any:
        self._document.lines.setdefault(place, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._error(event, f"YAML reads a leading `!` as a tag: {QUOTE_IT}")
        if len(place) > MAX_DEPTH:
            raise self._error(event, f"nested more than {MAX_DEPTH} deep: no task key needs that")
        values, characters = self._values, self._characters
        self._grow(event, 1, len(getattr(event, "value", "")))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, place)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*place, index)) for index, item in enumerate(self._children())]
        else:
            value = self._mapping(place)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(
                value, self._values - values, self._characters - characters
            )
        return value

    def _scalar(self, event: Any, place: Place) -> str | None:
        if event.style or event.tag:
            # JSON spells an emoji as two escapes, which are joined here.
            return str(event.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if place != ("prompt",) and hides_syntax(event):
            raise self._error(event, NO_BREAK_SPACE)
        lost = lost_as_comment(event)
        if lost:
            where = f"{self._document.path.name}:{event.end_mark.line + 1}"
            self._document.notes.append(f"{where}: YAML reads `{one_line(lost)}` as a comment: {QUOTE_IT}")
        text = str(event.value).strip()  # YAML itself strips only plain spaces
        return None if text in _NULLS else text

    def _mapping(self, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self._children():
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, f"YAML reads the brackets here as a key: {QUOTE_IT}")
            if not event.style and hides_syntax(event):
                raise self._error(event, NO_BREAK_SPACE)
            key, lines = event.value, self._document.lines
            if key in own:
                first = lines[(*place, key)]
                raise self._error(event, f"`{one_line(key)}` is also on line {first}: keep one of the two")
            lines[(*place, key)] = self._line(event)
            own[key] = self._value(next(self._events), (*place, key))
        merged = own.pop("<<", [])
        if not isinstance(merged, list):
            merged = [merged]
        for shared in merged:
            if not isinstance(shared, dict):
                raise self._document.error((*place, "<<"), "`<<` merges mappings: give it an alias of one")
            own = shared | own
        return own

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(
                event, f"no finished value has the anchor `&{event.anchor}`: define it, or {QUOTE_IT}"
            )
        anchored = self._anchors[event.anchor]
        self._grow(event, anchored.values, anchored.characters)
        return anchored.value

    def _children(self) -> Iterator[Any]:
        """The first event of each item, up to the end of the current list or mapping."""
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield event

    def _grow(self, event: Any, values: int, characters: int) -> None:
        """Count more content, and refuse a file that has too much."""
        self._values += values
        self._characters += characters
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            problem = (
                f"with its aliases written out, the file is over {MAX_VALUES:,} values or 1 MiB: use fewer"
            )
            raise self._error(event, problem)

    def _error(self, event: Any, problem: str) -> TaskFileError:
        return TaskFileError(self._document.path, self._line(event), problem)

    @staticmethod
    def _line(event: Any) -> int:
        return int(event.start_mark.line) + 1


def explain(error: yaml.MarkedYAMLError) -> tuple[int, str]:
    """The number of the line that holds the mistake, and how to fix it."""
    problem, context = error.problem or "", error.context or ""
    mark = error.problem_mark
    is_unclosed = "quoted scalar" in context or "simple key" in context or "flow" in context
    if is_unclosed and error.context_mark:
        mark = error.context_mark
    number = mark.line + 1 if mark else 1
    line = line_of(mark)

    if line.lstrip(" ").startswith("\t") or ("\t" in line and "\\t" in problem):
        return number, "YAML does not allow a tab here: use spaces"
    if re.search(_ODD_SPACE, line):
        return number, NO_BREAK_SPACE
    if line.startswith("```"):
        return number, "this is a Markdown fence: take out the lines that start with ```"
    if "mapping values" in problem:
        return number, f"a `: ` inside a value starts a new key: {QUOTE_IT}, or fix the indentation"
    if "simple key" in context:
        return number, "this line is not `key: value`: add a colon and a space, or indent it below its key"
    said = one_line(f"{context} {problem}")
    return number, f"not valid YAML ({said}): fix indentation and brackets, or {QUOTE_IT}"


def hides_syntax(event: yaml.ScalarEvent) -> bool:
    """Whether unquoted text is an indent, a key or a list item that a no-break space has turned into text."""
    mark: Any = event.start_mark
    before = line_of(mark)[: mark.column]
    return not before.strip(" -") and bool(_ODD_SPACE_IN_SYNTAX.match(event.value))


def lost_as_comment(event: yaml.ScalarEvent) -> str | None:
    """What YAML drops from unquoted text such as `fix issue #12`."""
    mark: Any = event.end_mark
    found = re.match(r"\s+(#[^\s#].*)", line_of(mark)[mark.column :])
    return found[1] if found else None


def line_of(mark: Any) -> str:
    """The source line that holds a mark."""
    if not (mark and mark.buffer):
        return ""
    start = mark.pointer - mark.column
    end = mark.buffer.find("\n", start)
    line = mark.buffer[start:] if end < 0 else mark.buffer[start:end]
    return str(line).removesuffix("\0")
