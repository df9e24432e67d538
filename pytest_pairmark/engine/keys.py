"""Keeping the values of API keys out of all that is shown. Raw streams and exact patches stay whole."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from ..agents import KEY_VARIABLES
from ..model import Record, Task

R = TypeVar("R", bound=Record)
MASK = "[key withheld]"
_LOOKS_SECRET = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_CHUNK = 1 << 20


class Keys:
    def __init__(self, task: Task) -> None:
        variables = [
            *os.environ.items(),
            *(pair for a in (*task.agents, *task.judges) for pair in a.env.items()),
        ]
        # A short value of some other variable, such as "postgres", would spoil the code that judges read.
        values = {
            value.strip()
            for name, value in variables
            if value and len(value.strip()) >= (6 if name in KEY_VARIABLES else 16)
            if name in KEY_VARIABLES or _LOOKS_SECRET.search(name)
        }
        self._values = sorted(values, key=len, reverse=True)

    def text(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text.encode(errors="backslashreplace").decode()  # JSON cannot carry a lone surrogate

    def record(self, record: R) -> R:
        return record.but(**{name: self._value(value) for name, value in record})

    def stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        values = list(map(os.fsencode, self._values))
        held, overlap = b"", max(map(len, values), default=1)
        for chunk in chunks:
            held += chunk
            for value in values:
                held = held.replace(value, MASK.encode())
            yield held[:-overlap]
            held = held[-overlap:]
        yield held

    def file(self, path: Path) -> None:
        if self._values:
            draft = path.with_name(f"{path.name}.tmp")
            with path.open("rb") as source, draft.open("wb") as target:
                target.writelines(self.stream(iter(lambda: source.read(_CHUNK), b"")))
            draft.replace(path)

    def _value(self, value: Any) -> Any:
        match value:
            case str():
                return self.text(value)
            case Record():
                return self.record(value)
            case list():
                return [self._value(item) for item in value]
            case dict():
                return {key: self._value(item) for key, item in value.items()}
        return value
