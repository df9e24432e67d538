"""The files of a run as a report sees them: read in part, linked in whole, and possibly gone."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from pydantic import ValidationError

from ...model import Event
from ...text import head, tail


class Excerpt(NamedTuple):
    text: str
    cut: bool


class StoredFeed(NamedTuple):
    events: list[Event]
    cut: bool  # whether earlier events are left out


class StoredFiles:
    def __init__(self, folder: Path, page: Path) -> None:
        self._folder = folder
        self._from_page = os.path.relpath(folder.resolve(), page.parent.resolve())
        self._page_folder = page.parent

    @property
    def lie_beside_page(self) -> bool:
        """Whether the page is the run's own, which need not repeat what an earlier run's has shown."""
        return self._from_page == "."

    @property
    def homes(self) -> list[str]:
        """Where the page's links work: in the run's folder wherever that goes, or else where it is written.

        A path is given by its checksum, as the page may be shared.
        """
        if self.lie_beside_page:
            return [self._folder.resolve().name]
        paths = {self._page_folder.absolute(), self._page_folder.resolve()}
        return sorted(str(zlib.adler32(os.fsencode(path))) for path in paths)

    def link(self, name: str | None) -> str | None:
        """The address of a file from the page, if the file is there."""
        if self._find(name) is None:
            return None
        return quote(os.fsencode(f"{self._from_page}/{name}"))

    def start(self, name: str | None, size: int) -> Excerpt | None:
        """The first bytes of a file, if it is there."""
        path = self._find(name)
        if path is None:
            return None
        return Excerpt(head(path, size), cut=path.stat().st_size > size)

    def end(self, name: str | None, size: int) -> Excerpt | None:
        """The last bytes of a file, if it is there."""
        path = self._find(name)
        if path is None:
            return None
        return Excerpt(tail(path, size), cut=path.stat().st_size > size)

    def feed(self, name: str | None, size: int) -> StoredFeed:
        """An agent's last events."""
        text, cut = self.end(name, size) or ("", False)
        events = []
        for line in text.split("\n"):
            # The first line may be cut by us, and the last by a crash.
            with suppress(ValidationError):
                events.append(Event.model_validate_json(line))
        return StoredFeed(events, cut)

    def _find(self, name: str | None) -> Path | None:
        """The path of a readable file inside the run's folder."""
        if not name or name.startswith("/") or ".." in name.split("/"):
            return None
        path = self._folder / name
        return path if os.access(path, os.R_OK) and path.is_file() else None
