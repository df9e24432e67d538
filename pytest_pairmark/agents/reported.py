"""The result that a `command` entry reports, as JSON in the file that PAIRMARK_RESULT names."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import PairmarkError, did_you_mean
from ..model import AgentResult, Figures
from .call_folder import is_plain_file

VARIABLE = "PAIRMARK_RESULT"
_MOST_BYTES = 4 << 20
_FIGURES = {*Figures.model_fields, "cached_tokens", "denials"}
_LARGEST_FIGURE = 10**15


def read_reported(file: Path) -> dict[str, Any]:
    """The fields of an AgentResult that the file gives. Raise PairmarkError, with the fix, if it is bad."""
    text = _text(file)
    if not text.strip():
        return {}
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise PairmarkError(f'it is not JSON ({error}): write one object, as {{"cost_usd": 0.25}}') from None
    if not isinstance(given, dict):
        raise PairmarkError('it is no JSON object: write one, as {"cost_usd": 0.25}')
    for name, value in given.items():
        _check_field(name, value)
    try:
        result = AgentResult.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise PairmarkError(f"`{first['loc'][0]}` is wrong: {first['msg']}") from None
    if (result.cached_tokens or 0) > (result.context_tokens or 0):
        raise PairmarkError("`cached_tokens` is more than `context_tokens`, which must include them")
    return {name: getattr(result, name) for name in given}


def _text(file: Path) -> str:
    if not os.path.lexists(file):
        return ""
    if not is_plain_file(file, below=file.parent):
        raise PairmarkError("it is no plain file: write the JSON to that very path")
    try:
        if file.stat().st_size > _MOST_BYTES:
            raise PairmarkError(f"it is over {_MOST_BYTES >> 20} MiB: shorten its `summary`")
        return file.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise PairmarkError(f"it cannot be read ({error.strerror})") from None


def _check_field(name: str, value: Any) -> None:
    """Refuse what the model's own validation would let through."""
    fields = AgentResult.model_fields
    if name not in fields:
        raise PairmarkError(f"an AgentResult has no field `{name}`: {did_you_mean(name, fields)}")
    if name not in _FIGURES or value is None:
        return
    if type(value) not in (int, float) or not 0 <= value <= _LARGEST_FIGURE:
        raise PairmarkError(f"`{name}` must be a number from 0 up, or null")
