"""The record of a race as it grows, and its files."""

import time
from pathlib import Path
from typing import Any

from ..model import Event, EventKind, Race
from ..text import clip
from .host import Host
from .keys import Keys

EVENT_LENGTH = 2000


class Journal:
    def __init__(self, race: Race, host: Host, keys: Keys) -> None:
        self.race = race
        self.keys = keys
        self._host = host

    def update(self, **fields: Any) -> None:
        self.race = self.race.but(**fields)

    def note(self, *notes: str) -> None:
        self.update(notes=list(dict.fromkeys([*self.race.notes, *notes])))

    def checkpoint(self) -> None:
        """Store what there is, so that patches outlast a crash in a later step."""
        race = self.keys.record(self.race).but(outcome="error", message="The race was cut short.")
        self._host.send_files(race)
        self._host.registry.checkpoint(race)

    def file(self, name: str) -> Path:
        path = self._host.folder / (self.race.folder or "") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name: str, text: str) -> str:
        path = self.file(name)
        path.write_text(self.keys.text(text), encoding="utf-8")
        return self.link(path)

    def link(self, path: Path) -> str:
        """A stored file as `run.json` names it."""
        return path.relative_to(self._host.folder).as_posix()

    def tell(self, kind: EventKind, text: str = "", **fields: Any) -> None:
        self._host.registry.publish(self.fit_to_show(Event(kind=kind, text=text, **fields)))

    def fit_to_show(self, event: Event) -> Event:
        text = clip(self.keys.text(event.text[: 2 * EVENT_LENGTH]), EVENT_LENGTH)
        return event.but(text=text, race=self.race.id, time=time.time())
