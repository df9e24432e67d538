"""What the live page must know to catch up, in bounded memory."""

import json
from collections import deque
from itertools import takewhile

from ...model import Event
from ...text import abridge, plain

FEED_EVENTS = 200  # of one agent in one race
FINISHED_FEEDS = 20  # races that keep their feeds after they end
MAX_TEXT = 2_000
_FEED_KINDS = {"message", "thinking", "command", "output", "edit", "tool", "warning"}


class Backlog:
    """Numbered events as JSON. A state replaces the one before it, and a feed keeps its end."""

    def __init__(self) -> None:
        self.last = 0
        self._entries: dict[int, str] = {}
        self._states: dict[tuple[str, str, str | None, str], int] = {}
        self._feeds: dict[str, dict[str | None, deque[int]]] = {}
        self._finished: deque[str] = deque()

    def add(self, event: Event) -> None:
        event = _harmless(event)
        self.last += 1
        self._entries[self.last] = event.model_dump_json(exclude_none=True)
        if event.kind in _FEED_KINDS:
            self._extend_feed(event)
        else:
            # Each check and each of a judge's answers is a state of its own.
            subject = event.text if event.kind in ("check", "judge") else ""
            self._replace_state((event.race, event.kind, event.agent, subject))
        if event.kind == "race_finished":
            self._retire(event.race)

    def set_score(self, text: str) -> None:
        """Replace the line that says how the run as a whole stands."""
        self.last += 1
        self._entries[self.last] = json.dumps({"kind": "score", "text": plain(text)})
        self._replace_state(("", "score", None, ""))

    def since(self, number: int) -> list[str]:
        """The events that are kept and came after that number, oldest first."""
        newer = takewhile(lambda each: each > number, reversed(self._entries))
        return [self._entries[each] for each in newer][::-1]

    def _extend_feed(self, event: Event) -> None:
        feed = self._feeds.setdefault(event.race, {}).setdefault(event.agent, deque())
        feed.append(self.last)
        if len(feed) > FEED_EVENTS:
            del self._entries[feed.popleft()]

    def _replace_state(self, key: tuple[str, str, str | None, str]) -> None:
        self._entries.pop(self._states.get(key, 0), None)
        self._states[key] = self.last

    def _retire(self, race: str) -> None:
        self._finished.append(race)
        if len(self._finished) <= FINISHED_FEEDS:
            return
        oldest = self._finished.popleft()
        for feed in self._feeds.pop(oldest, {}).values():
            for number in feed:
                del self._entries[number]


def _harmless(event: Event) -> Event:
    return event.but(
        text=plain(abridge(event.text, MAX_TEXT)),
        race=plain(event.race),
        agent=event.agent and plain(event.agent),
    )
