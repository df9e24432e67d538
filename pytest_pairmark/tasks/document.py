"""YAML read for people: every scalar stays text, every value has a line, and size is bounded.

`yaml.safe_load` would turn the sha 0123456 into 42798 and keep the last of two equal keys.
"""

import re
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
_QUOTE = "put the value in quotes, or below a `|`"


class TaskFileError(PairmarkError):
    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}")


@dataclass
class Document:
    path: Path
    data: dict[str, Any] = field(default_factory=dict)
    lines: dict[Place, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def error(self, place: Place, problem: str) -> TaskFileError:
        """An error at the line of `place`, or of the nearest thing around it."""
        known = (self.lines[place[:end]] for end in range(len(place), 0, -1) if place[:end] in self.lines)
        return TaskFileError(self.path, next(known, 1), problem)


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise TaskFileError(path, 1, "the file is over 256 KiB: move a long prompt to `prompt_file`")
        return _Builder(Document(path), yaml.parse(raw, yaml.BaseLoader)).build()
    except OSError as error:
        raise TaskFileError(path, 1, f"cannot be read ({error.strerror}): fix or remove it") from None
    except yaml.reader.ReaderError as error:
        line = raw[: error.position].count(b"\n") + 1
        raise TaskFileError(path, line, "this is not plain UTF-8 text: save the file as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, error) from None


def as_yaml(keys: dict[str, Any]) -> str:
    """A task file as a person would write it, with long text below a `|`."""
    return yaml.dump(keys, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 20)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _syntax_error(path: Path, error: yaml.MarkedYAMLError) -> TaskFileError:
    problem, context = error.problem or "", error.context or ""
    unclosed = "quoted scalar" in context or "simple key" in context or "flow" in context
    mark = (error.context_mark if unclosed else None) or error.problem_mark
    line = mark.line if mark else 0
    if "\t" in _line_of(mark) and ("\\t" in problem or _line_of(mark).lstrip(" ").startswith("\t")):
        fix = "YAML does not allow a tab here: use spaces"
    elif "\xa0" in _line_of(mark):
        fix = "this line has a no-break space, which YAML reads as a letter: type its spaces again"
    elif _line_of(mark).startswith("```"):
        fix = "this is a Markdown fence: take out the lines that start with ```"
    elif "mapping values" in problem:
        fix = f"a `: ` inside a value starts a new key: {_QUOTE}, or fix the indentation"
    elif "simple key" in context:
        fix = "this line is not `key: value`: add a colon and a space, or indent it below its key"
    else:
        fix = (
            f"not valid YAML ({one_line(f'{context} {problem}')}): fix indentation and brackets, or {_QUOTE}"
        )
    return TaskFileError(path, line + 1, fix)


def _line_of(mark: Any) -> str:
    """The source line that holds a mark."""
    if not (mark and mark.buffer):
        return ""
    return str(mark.buffer[mark.pointer - mark.column :].partition("\n")[0].removesuffix("\0"))


class _Anchored(NamedTuple):
    value: Any
    values: int
    characters: int


class _Builder:
    def __init__(self, document: Document, events: Iterator[Any]) -> None:
        self._document, self._events = document, events
        self._anchors: dict[str, _Anchored] = {}
        self._values = self._characters = 0

    def build(self) -> Document:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, ())) is not None:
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
            raise self._error(event, f"YAML reads a leading `!` as a tag: {_QUOTE}")
        if len(place) > MAX_DEPTH:
            raise self._error(event, f"nested more than {MAX_DEPTH} deep: no task key needs that")
        values, characters = self._values, self._characters
        self._grow(event, 1, len(getattr(event, "value", "")))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*place, index)) for index, item in enumerate(self._children())]
        else:
            value = self._mapping(place)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(
                value, self._values - values, self._characters - characters
            )
        return value

    def _scalar(self, event: Any) -> str | None:
        if event.style or event.tag:
            return str(event.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        rest = _line_of(event.end_mark)[event.end_mark.column :]
        if lost := re.match(r"\s+(#[^\s#].*)", rest):
            where = f"{self._document.path.name}:{event.end_mark.line + 1}"
            self._document.notes.append(f"{where}: YAML reads `{one_line(lost[1])}` as a comment: {_QUOTE}")
        return None if event.value in _NULLS else str(event.value)

    def _mapping(self, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self._children():
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, f"YAML reads the brackets here as a key: {_QUOTE}")
            key, lines = event.value, self._document.lines
            if key in own:
                first = lines[(*place, key)]
                raise self._error(event, f"`{one_line(key)}` is also on line {first}: keep one of the two")
            lines[(*place, key)] = self._line(event)
            own[key] = self._value(next(self._events), (*place, key))
        merged = own.pop("<<", [])
        for shared in merged if isinstance(merged, list) else [merged]:
            if not isinstance(shared, dict):
                raise self._document.error((*place, "<<"), "`<<` merges mappings: give it an alias of one")
            own = shared | own
        return own

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(
                event, f"no finished value has the anchor `&{event.anchor}`: define it, or {_QUOTE}"
            )
        anchored = self._anchors[event.anchor]
        self._grow(event, anchored.values, anchored.characters)
        return anchored.value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _grow(self, event: Any, values: int, characters: int) -> None:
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
