"""A task file under the `_defaults.yaml` files above it. The nearest value of a key wins."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..selection import TASK_SUFFIXES
from ..text import one_line
from .document import Document, TaskFileError, read_document
from .keys import FileKeys, TaskKeys, UnknownKeyError

_FIXES = {
    "string_type": "must be text: put it in quotes, or below a `|`",
    "dict_type": "must be a mapping: write `key: value` lines below it",
    "model_type": "must be a mapping: write `key: value` lines below it",
    "list_type": "must be a list, such as [a, b]",
    "int_parsing": "must be a whole number, in digits",
    "int_type": "must be a whole number, in digits",
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
    "missing": "is missing: add it",
    "too_long": "has too many entries: the limit is {max_length}",
    "less_than_equal": "is too high: the limit is {le}",
    "greater_than_equal": "is too low: it must be at least {ge}",
    "literal_error": "must be {expected}",
}
_ABOUT_A_WORD = ("bool_parsing", "int_parsing", "literal_error")


@dataclass(frozen=True)
class KeyFile:
    """One task file or `_defaults.yaml`, with its keys checked."""

    document: Document
    keys: FileKeys

    @staticmethod
    def read(path: Path) -> "KeyFile":
        document = read_document(path)
        try:
            return KeyFile(document, TaskKeys.model_validate(document.data, context=path.parent))
        except ValidationError as invalid:
            first, *further = (_explained(document, error) for error in invalid.errors()[:10])
            raise TaskFileError(path, first.line, first.problem, *further) from None


def _explained(document: Document, error: ErrorDetails) -> TaskFileError:
    """One of pydantic's errors in plain words, at its line."""
    place = tuple(part for part in error["loc"] if part != "[key]")
    key = one_line(".".join(part for part in place if isinstance(part, str)), 80)
    context = error.get("ctx", {})
    cause = context.get("error")
    if isinstance(cause, UnknownKeyError):
        return document.error((*place, cause.key), str(cause))
    if cause:
        return document.error(place, f"`{key}`: {cause}" if key else str(cause))
    if error["input"] is None:
        return document.error(place, f"`{key}` has an empty value: fill it in, or take it out")
    if error["type"] not in _FIXES:
        return document.error(place, f"`{key}` is wrong: {error['msg']}")
    fix = _FIXES[error["type"]].format(**context)
    if error["type"] in _ABOUT_A_WORD:
        fix += f", not `{one_line(str(error['input']), 40)}`"
    return document.error(place, f"`{key}` {fix}")


def defaults_in(folder: Path) -> KeyFile | None:
    """The folder's `_defaults.yaml`, if it has one."""
    found = sorted(path for path in folder.glob("_defaults.*") if path.suffix.lower() in TASK_SUFFIXES)
    if not found:
        return None
    if len(found) > 1:
        raise TaskFileError(found[1], 1, f"{found[0].name} is in the same folder: keep one of the two")
    layer = KeyFile.read(found[0])
    if layer.keys.name:
        raise layer.document.error(("name",), "a name is for one task: move it to the task's file")
    return layer


@dataclass(frozen=True)
class Layers:
    nearest_first: list[KeyFile]

    def owner(self, *keys: str) -> KeyFile:
        """The nearest file that sets one of `keys`; the task's own if none does."""
        for layer in self.nearest_first:
            if layer.keys.model_fields_set.intersection(keys):
                return layer
        return self.nearest_first[0]

    def value(self, key: str) -> Any:
        """The nearest value of a key; None if no file sets it."""
        return getattr(self.owner(key).keys, key)

    def values(self, *keys: str) -> dict[str, Any]:
        """Those of `keys` that have a value."""
        return {key: self.value(key) for key in keys if self.value(key) is not None}

    def merged(self, key: str) -> dict[str, Any]:
        """A mapping that merges by its own keys."""
        merged: dict[str, Any] = {}
        for layer in reversed(self.nearest_first):
            section = getattr(layer.keys, key)
            if section:
                merged |= section.model_dump(exclude_unset=True)
        return {name: value for name, value in merged.items() if value is not None}

    def error(self, key: str, problem: str, *below: str | int) -> TaskFileError:
        """An error at the line that gives the key its value."""
        return self.owner(key).document.error((key, *below), problem)
