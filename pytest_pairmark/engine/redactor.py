"""Keeping the values of API keys out of all that is shown. Raw streams and exact patches stay whole."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from ..agents import KEY_VARIABLES
from ..model import Record, Task

R = TypeVar("R", bound=Record)
MASK = "[key withheld]"
_LOOKS_SECRET = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SHORTEST_KEY = 6
# Masking a short value of some other variable, such as "postgres", would spoil the code that judges read.
_SHORTEST_OTHER = 16
_CHUNK = 1 << 20


def is_secret(name: str) -> bool:
    """Whether a variable's name says that its value is a secret."""
    return name in KEY_VARIABLES or _LOOKS_SECRET.search(name) is not None


class Redactor:
    """Masks the secrets of our own environment and of a task's entries."""

    def __init__(self, task: Task) -> None:
        variables: list[tuple[str, str | None]] = list(os.environ.items())
        for entry in (*task.agents, *task.judges):
            variables += entry.env.items()
        values = set()
        for name, value in variables:
            shortest = _SHORTEST_KEY if name in KEY_VARIABLES else _SHORTEST_OTHER
            if value and len(value.strip()) >= shortest and is_secret(name):
                values.add(value.strip())
        self._values = sorted(values, key=len, reverse=True)

    def text(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text.encode(errors="backslashreplace").decode()  # JSON cannot carry a lone surrogate

    def record(self, record: R) -> R:
        return record.with_texts(self.text)

    def stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        values = list(map(os.fsencode, self._values))
        overlap = max(map(len, values), default=1)  # a secret may span two chunks
        held = b""
        for chunk in chunks:
            held += chunk
            for value in values:
                held = held.replace(value, MASK.encode())
            yield held[:-overlap]
            held = held[-overlap:]
        yield held

    def file(self, path: Path) -> None:
        """Mask a file in place."""
        if self._values:
            draft = path.with_name(f"{path.name}.tmp")
            with path.open("rb") as source, draft.open("wb") as target:
                target.writelines(self.stream(iter(lambda: source.read(_CHUNK), b"")))
            draft.replace(path)
