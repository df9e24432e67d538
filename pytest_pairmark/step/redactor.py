"""Keeping secrets out of all that is shown. Raw streams and exact patches stay whole."""

import base64
import html
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, quote_plus, unquote

from ..model import Record, Task
from ..process.secrets import InContext
from .known_secrets import known_secrets

R = TypeVar("R", bound=Record)
MASK = "[key withheld]"
_SHORTEST_PIECE = 8  # of a secret that was cut in two
_WORDS = re.compile(r"[A-Za-z _.:=/-]{1,15}")  # so short a piece may as well be a name in the code
_ELLIPSES = ("…", "...")
_CHUNK = 1 << 20
_LONGEST_LINE = 16 << 20


class Redactor:
    """Masks the known secrets, also where they are escaped or cut short.

    Test runners and CLIs shorten what they print before we see it, so a secret's start or end counts too.
    """

    def __init__(self, task: Task | None = None) -> None:
        secrets = known_secrets(task)
        if task:  # the links of a stored race are made of these names
            names = " ".join([task.name, *(entry.name for entry in (*task.agents, *task.judges))])
            secrets = {secret for secret in secrets if secret not in names}
        self._forms = {form for secret in secrets for form in _forms(secret)}
        self._only_whole = {form for each in secrets if isinstance(each, InContext) for form in _forms(each)}

    def text(self, text: str) -> str:
        return self._masked(text).encode(errors="backslashreplace").decode()  # JSON has no lone surrogate

    def record(self, record: R) -> R:
        return record.with_texts(self.text)

    def stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Whole lines are masked at a time, since no form of a secret spans two."""
        held = b""
        for chunk in chunks:
            held += chunk
            end = len(held) if len(held) > _LONGEST_LINE else held.rfind(b"\n") + 1
            yield os.fsencode(self._masked(os.fsdecode(held[:end])))
            held = held[end:]
        yield os.fsencode(self._masked(os.fsdecode(held)))

    def file(self, path: Path) -> None:
        """Mask a file in place."""
        if self._forms:
            draft = path.with_name(f"{path.name}.tmp")
            with path.open("rb") as source, draft.open("wb") as target:
                target.writelines(self.stream(iter(lambda: source.read(_CHUNK), b"")))
            draft.replace(path)

    def _masked(self, text: str) -> str:
        present = [
            form for form in self._forms if form[:_SHORTEST_PIECE] in text or form[-_SHORTEST_PIECE:] in text
        ]
        spans = [(*span, form) for form in present for span in _spans(form, text)]
        parts, done = [], 0
        for start, end, form in sorted(spans):
            if form in self._only_whole and end - start < len(form):
                continue
            if start >= done:
                parts += [text[done:start], MASK]
            done = max(done, end)
        return "".join([*parts, text[done:]])


def _forms(secret: str) -> set[str]:
    """The secret as programs print it: in JSON, Python, a URL, HTML, a shell's quotes or base64."""
    raw = os.fsencode(secret)
    in_json = json.dumps(secret)[1:-1]
    forms = {
        *(secret, in_json, json.dumps(in_json)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]),
        *(in_json.replace("/", "\\/"), repr(secret)[1:-1], repr(raw)[2:-1], secret.replace("'", "'\\''")),
        *(quote(raw), quote(raw, safe=""), quote_plus(raw), unquote(secret)),
        *(html.escape(secret), html.escape(secret, quote=False), base64.b64encode(raw).decode().rstrip("=")),
    }
    return {form for form in forms if form.strip()}


def _spans(form: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the text has a secret, or its start or its end."""
    head, tail = form[:_SHORTEST_PIECE], form[-_SHORTEST_PIECE:]
    for start in _places(head, text):
        end = start + _shared_start(form, text[start : start + len(form)])
        is_cut = text.startswith(_ELLIPSES, end)
        if end - start == len(form) or is_cut or not _WORDS.fullmatch(text, start, end):
            yield start, end
    for place in _places(tail, text):
        end = place + len(tail)
        start = end - _shared_start(form[::-1], text[max(0, end - len(form)) : end][::-1])
        if text.endswith(_ELLIPSES, 0, start) or not _WORDS.fullmatch(text, start, end):
            yield start, end


def _shared_start(one: str, other: str) -> int:
    """How many characters two texts begin with alike."""
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071 (they are no paths)


def _places(piece: str, text: str) -> Iterator[int]:
    place = text.find(piece)
    while place >= 0:
        yield place
        place = text.find(piece, place + 1)
