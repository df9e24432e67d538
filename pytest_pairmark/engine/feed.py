"""One agent's events: watched for paths that it should not know, then stored and published."""

from pathlib import Path

from ..model import Agent, Event, Flag
from ..store import STORE
from ..text import some
from ..workspace.scratch import scratch_pattern
from .bench import Bench

_MOST_EVENTS = 2000


class Feed:
    def __init__(self, bench: Bench, agent: Agent, tree: Path, file: Path) -> None:
        task = bench.task
        self._bench, self._agent, self._tree, self._file = bench, agent, tree, file
        patches = [task.solution, *(rival.patch for rival in task.agents)]
        places = [task.hidden, *patches, bench.host.home / STORE]
        self._forbidden = [str(place) for place in places if place and place != agent.patch]
        self._trees = scratch_pattern()
        self._seen: dict[str, None] = {}
        self._count = 0
        file.write_bytes(b"")

    def __call__(self, event: Event) -> None:
        # What a command happens to print, such as the output of `ps`, is not the agent's own looking.
        if event.kind != "output":
            self.watch(event.text)
        if event.kind in ("edit", "tool"):
            event = event.but(text=event.text.replace(f"{self._tree}/", ""))
        if event.kind != "usage":
            self._count += 1
            if self._count == _MOST_EVENTS + 1:
                event = Event(
                    kind="warning",
                    text=f"The feed ends after {_MOST_EVENTS:,} events. The raw stream has all.",
                )
            elif self._count > _MOST_EVENTS:
                return
        event = self._bench.journal.fit_to_show(event).but(agent=self._agent.name)
        if event.kind != "usage":
            with self._file.open("a", encoding="utf-8") as file:
                file.write(event.model_dump_json(exclude_none=True) + "\n")
        self._bench.host.registry.publish(event)

    def watch(self, text: str) -> None:
        trees = {*self._trees.findall(text)} - {str(self._tree.parent)}
        if len(self._seen) < 100:
            self._seen |= dict.fromkeys(
                [*(place for place in self._forbidden if place in text), *sorted(trees)]
            )

    def flags(self) -> list[Flag]:
        return [Flag(kind="looked-outside", detail=f"it named {some(self._seen)}")] if self._seen else []
