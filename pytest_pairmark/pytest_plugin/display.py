"""Showing a run as it goes: in the terminal, on the live page, and to the event hook."""

import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from ..model import Event, Figures, Race
from ..text import one_line
from .progress import BatchProgress, RaceProgress, RunProgress
from .status_area import StatusArea

if TYPE_CHECKING:
    from ..report.live.server import LivePage


class Display:
    """The coordinator's `Listener`."""

    def __init__(self, config: pytest.Config, call_event_hook: Callable[[Event], object]) -> None:
        self._config = config
        self._call_event_hook = call_event_hook
        self._live: LivePage | None = None
        self._progress: RunProgress | None = None
        self._area: StatusArea | None = None
        self._warned: set[str] = set()

    def serve_live_page(self, races: Sequence[Race], open_browser: bool) -> str:
        """Return its address."""
        from ..report.live.server import LivePage  # workers and --collect-only need no templates

        self._live = LivePage([(race.id, race.name) for race in races])
        self._config.add_cleanup(self._live.close)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(self._live.url,), daemon=True).start()
        return self._live.url

    def show_progress(self, races: Sequence[Race], may_stop_early: bool, spent_before: Figures) -> None:
        if len(races) == 1:
            self._progress = RaceProgress(races[0].name)
        else:
            self._progress = BatchProgress(races, may_stop_early, spent_before)
        writer = self._config.get_terminal_writer()
        self._area = StatusArea(self._progress, lambda: writer.width_of_current_line)
        self._config.add_cleanup(self._area.close)

    def hear(self, event: Event) -> None:
        if self._progress:
            with self.terminal_held():
                self._progress.hear(event)
        if event.kind in ("warning", "waiting") and event.agent is None:
            self._warn_once(event.text)
        if self._live:
            self._live.publish(event)
        self._call_event_hook(event)

    def _warn_once(self, text: str) -> None:
        """A warning about a race as a whole may save the user money, so it is said at once. So is a wait."""
        if self._area and text not in self._warned:
            self._warned.add(text)
            self._area.say(f"pairmark: {one_line(text, 600)}")

    def race_ended(self, race: Race) -> None:
        if self._progress:
            with self.terminal_held():
                self._progress.race_ended(race)
        if self._live and isinstance(self._progress, BatchProgress):
            self._live.show_score(" ".join(self._progress.lines()))

    def terminal_held(self) -> AbstractContextManager[object]:
        """While the progress changes, it is not drawn."""
        return self._area.lock if self._area else nullcontext()

    def terminal_cleared(self) -> AbstractContextManager[None]:
        """While pytest writes, the progress is out of its way."""
        return self._area.cleared() if self._area else nullcontext()

    def end_progress(self) -> None:
        if self._area:
            self._area.close()

    def hand_over_to(self, report: Path | None) -> None:
        """Send open live pages to the report."""
        if self._live:
            self._live.finish(report)
