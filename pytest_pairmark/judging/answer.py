"""Reading a judge's answer. Where there is any doubt about whose verdict it is, there is none."""

import json
import re
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic import ValidationError

from ..model import Answer, Ballot
from ..text import one_line

_LONGEST = 1 << 20
_MOST_OBJECTS = 50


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
    """The one verdict of a reply that may have a fence or prose around it."""
    if len(text) > _LONGEST:
        raise InvalidAnswerError("it is over 1 MiB")
    value, start, end = _first_verdict(text)
    if re.search(r"""["']winner["']""", text[:start] + text[end:]):
        raise InvalidAnswerError("it holds more than one verdict")
    if _is_planted(value, ballot):
        raise InvalidAnswerError("it repeats a verdict that stands in a patch or a log")
    return value


def _first_verdict(text: str) -> tuple[dict[str, Any], int, int]:
    decoder = json.JSONDecoder(object_pairs_hook=_no_repeats)
    for start in islice(re.finditer(r'\{\s*"', text), _MOST_OBJECTS):
        with suppress(ValueError, RecursionError):
            value, end = decoder.raw_decode(text, start.start())
            if "winner" in value:
                return value, start.start(), end
    raise InvalidAnswerError("it holds no whole JSON object with a `winner`")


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
