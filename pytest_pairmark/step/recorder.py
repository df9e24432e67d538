"""The record of one race as it grows: its fields, its files and its events."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..model import Event, EventKind, Race
from ..store import make_folder
from ..text import clip
from .redactor import Redactor

_EVENT_LENGTH = 2000
_MASKED_LENGTH = 1 << 16  # far more, as masking makes a text shorter


def _ignore(_: object) -> None:
    """Outside a run, nobody listens and nothing is stored."""


class Recorder:
    def __init__(
        self,
        race: Race,
        run_folder: Path,
        redactor: Redactor,
        *,
        publish: Callable[[Event], None] = _ignore,
        store: Callable[[Race], None] = _ignore,
    ) -> None:
        self.race = race
        self.run_folder = run_folder
        self.redactor = redactor
        self.publish = publish
        self._store = store
        self.lock = threading.RLock()  # agents end in their own threads

    def update(self, **fields: Any) -> None:
        with self.lock:
            self.race = self.race.but(**fields)

    def note(self, *notes: str) -> None:
        """Add remarks for the reader, each once."""
        with self.lock:
            self.update(notes=list(dict.fromkeys([*self.race.notes, *notes])))

    def checkpoint(self) -> None:
        """Store what there is, so that whatever was paid for outlasts a crash in a later step."""
        with self.lock:
            race = self.redactor.record(self.race)
            self._store(race.but(outcome="error", stop_reason="cut_short", message="The race was cut short."))

    def file(self, name: str) -> Path:
        """The path for a file in the race's folder. Its parent exists."""
        path = self.run_folder / (self.race.folder or "") / name
        make_folder(path.parent)
        return path

    def write(self, name: str, text: str) -> str:
        """Store a text with its secrets masked, and return its link."""
        path = self.file(name)
        path.write_text(self.redactor.text(text), encoding="utf-8")
        return self.link(path)

    def link(self, path: Path) -> str:
        """A stored file as `run.json` names it."""
        return path.relative_to(self.run_folder).as_posix()

    def emit(self, kind: EventKind, text: str = "", **fields: Any) -> None:
        self.publish(self.fit_to_show(Event(kind=kind, text=text, **fields)))

    def fit_to_show(self, event: Event) -> Event:
        """The event, masked and shortened, with its race and time."""
        masked = self.redactor.text(event.text[:_MASKED_LENGTH])
        return event.but(text=clip(masked, _EVENT_LENGTH), race=self.race.id, time=time.time())
