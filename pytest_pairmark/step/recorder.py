"""What the steps of a race leave beside their results: files, events and notes."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..model import Event, EventKind, Race
from ..store import make_folder, unshare
from ..text import abridge
from .redactor import Redactor

_EVENT_LENGTH = 2000
_MASKED_LENGTH = 1 << 16  # far more, as masking makes a text shorter


class Recorder:
    """Writes into one race's folder, and masks secrets in what is shown. Any thread may use it."""

    def __init__(
        self,
        race: Race,
        run_folder: Path,
        redactor: Redactor,
        publish: Callable[[Event], None] = lambda _: None,
    ) -> None:
        self.run_folder = run_folder
        self.redactor = redactor
        self.publish = publish
        self.notes = list(race.notes)
        self._race_id = race.id
        self._folder = run_folder / (race.folder or "")

    def note(self, *notes: str) -> None:
        """Add remarks for the reader."""
        self.notes.extend(notes)

    def with_notes(self, race: Race) -> Race:
        return race.but(notes=list(dict.fromkeys(self.notes)))

    def fit_to_store(self, race: Race) -> Race:
        """The race with its notes, and with its secrets masked."""
        return self.redactor.record(self.with_notes(race))

    def file(self, name: str) -> Path:
        """The path for a file in the race's folder. Its parent exists, and no other run shares it."""
        path = self._folder / name
        make_folder(path.parent)
        unshare(path)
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
        masked = self.redactor.text(abridge(event.text, _MASKED_LENGTH))
        return event.but(text=abridge(masked, _EVENT_LENGTH), race=self._race_id, time=time.time())
