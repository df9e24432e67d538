"""One agent's events: watched for paths that it should not know, then stored and published."""

from pathlib import Path

from ..model import Agent, Event, Flag, Task
from ..store import STORE
from ..text import some
from ..workspace.scratch import scratch_pattern
from .recorder import Recorder

_MOST_STORED = 2000
_MOST_SIGHTINGS = 100


class Feed:
    def __init__(self, task: Task, agent: Agent, tree: Path, file: Path, recorder: Recorder) -> None:
        self._agent = agent
        self._tree = tree
        self._file = file
        self._recorder = recorder
        self._forbidden = _forbidden_paths(task, agent, recorder.run_folder)
        self._any_tree = scratch_pattern()
        self._sightings: dict[str, None] = {}
        self._count = 0
        file.write_bytes(b"")

    def __call__(self, event: Event) -> None:
        # What a command happens to print, such as the output of `ps`, is not the agent's own looking.
        if event.kind != "output":
            self.watch(event.text)
        if event.kind in ("edit", "tool"):
            event = event.but(text=event.text.replace(f"{self._tree}/", ""))
        event = self._recorder.fit_to_show(event).but(agent=self._agent.name)
        if event.kind != "usage":
            self._store(event)
        self._recorder.publish(event)

    def watch(self, text: str) -> None:
        """Note the paths outside its tree that a text names."""
        if len(self._sightings) >= _MOST_SIGHTINGS:
            return
        named = [place for place in self._forbidden if place in text]
        other_trees = set(self._any_tree.findall(text)) - {str(self._tree.parent)}
        self._sightings |= dict.fromkeys([*named, *sorted(other_trees)])

    def flags(self) -> list[Flag]:
        if not self._sightings:
            return []
        return [Flag(kind="looked-outside", detail=f"it named {some(self._sightings)}")]

    def _store(self, event: Event) -> None:
        self._count += 1
        if self._count > _MOST_STORED + 1:
            return
        if self._count > _MOST_STORED:
            text = f"The feed ends after {_MOST_STORED:,} events. The raw stream has all."
            event = Event(kind="warning", text=text, race=event.race, agent=event.agent, time=event.time)
        with self._file.open("a", encoding="utf-8") as file:
            file.write(event.model_dump_json(exclude_none=True) + "\n")


def _forbidden_paths(task: Task, agent: Agent, run_folder: Path) -> list[str]:
    """Where the answer lies: hidden tests, known patches and stored runs."""
    stores = [folder for folder in run_folder.parents if folder.name == STORE]
    patches = [task.solution, *(rival.patch for rival in task.agents)]
    places = [task.hidden, *patches, *stores, task.repo / STORE]
    return [str(place) for place in dict.fromkeys(places) if place and place != agent.patch]
