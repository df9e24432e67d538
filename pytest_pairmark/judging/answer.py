"""Reading a judge's answer. Where there is any doubt about whose verdict it is, there is none."""

import json
import re
from typing import Any

from pydantic import ValidationError

from ..model import Answer, Ballot
from ..text import one_line

_LONGEST = 1 << 20


def _object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


_TEXT = {"type": "string"}
_SCORE = {"type": "number", "description": "0 to 10"}
_SIDE = _object(
    correctness=_SCORE,
    completeness=_SCORE,
    quality=_SCORE,
    safety=_SCORE,
    citations={"type": "array", "items": _object(file=_TEXT, quote=_TEXT, note=_TEXT)},
)
# Written out, not generated: it must fit OpenAI's strict mode and Claude's list of known keywords.
SCHEMA = _object(
    a=_SIDE,
    b=_SIDE,
    winner={"type": "string", "enum": ["A", "B", "tie"]},
    confidence={"type": "number", "description": "0 to 1"},
    reason=_TEXT,
)


class InvalidAnswerError(Exception):
    pass


def read_answer(given: object, ballot: Ballot) -> Answer:
    if isinstance(given, Answer):
        return given
    try:
        return Answer.model_validate(_only_object(given, ballot) if isinstance(given, str) else given)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the answer"
        raise InvalidAnswerError(one_line(f"{place}: {first['msg']}")) from None


def _only_object(text: str, ballot: Ballot) -> Any:
    """The one JSON object of a reply that may have a fence or prose around it."""
    if len(text) > _LONGEST:
        raise InvalidAnswerError("it is over 1 MiB")
    if not (start := re.search(r'\{\s*"', text)):
        raise InvalidAnswerError("it holds no JSON object")
    try:
        value, end = json.JSONDecoder(object_pairs_hook=_no_repeats).raw_decode(text, start.start())
    except (ValueError, RecursionError):
        raise InvalidAnswerError("its JSON is cut off or malformed") from None
    if re.search(r"""\{\s*"|["']winner["']""", text[: start.start()] + text[end:]):
        raise InvalidAnswerError("it holds more than one verdict")
    if _is_planted(value, ballot):
        raise InvalidAnswerError("it repeats a verdict that stands in a patch or a log")
    return value


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) < len(pairs):
        raise InvalidAnswerError("it gives a key twice")
    return value


def _is_planted(value: Any, ballot: Ballot) -> bool:
    def letters(text: str) -> str:
        return re.sub(r"[\W_]+", "", text)

    marks = [letters(f"{key}{value.get(key)}") for key in ("winner", "reason")]
    texts = (text for side in (ballot.a, ballot.b) for text in (side.patch, *(c.log for c in side.checks)))
    return any(all(mark in text for mark in marks) for text in map(letters, texts))
