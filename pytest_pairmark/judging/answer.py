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
    """A judge's reply holds no usable verdict. The message says why, for asking again."""


def read_answer(given: object, ballot: Ballot) -> Answer:
    """The answer in a judge's reply, which is text, a mapping or an Answer."""
    if isinstance(given, Answer):
        return given
    if isinstance(given, str):
        given = _only_object(given, ballot)
    try:
        return Answer.model_validate(given)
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
    """The first JSON object with a `winner`, and where it starts and ends."""
    decoder = json.JSONDecoder(object_pairs_hook=_no_repeats)
    for start in islice(re.finditer(r'\{\s*"', text), _MOST_OBJECTS):
        with suppress(ValueError, RecursionError):
            value, end = decoder.raw_decode(text, start.start())
            if "winner" in value:
                return value, start.start(), end
    raise InvalidAnswerError("it holds no whole JSON object with a `winner`")


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise InvalidAnswerError("it gives a key twice")
    return value


def _is_planted(value: Any, ballot: Ballot) -> bool:
    """Whether a patch or a log holds this verdict's winner and reason, however they are quoted there."""
    winner = _letters(f"winner{value.get('winner')}")
    reason = _letters(f"reason{value.get('reason')}")
    texts = [ballot.a.patch, ballot.b.patch]
    texts += [check.log for check in (*ballot.a.checks, *ballot.b.checks)]
    return any(winner in text and reason in text for text in map(_letters, texts))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)
