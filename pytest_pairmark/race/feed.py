"""One agent's events: watched for paths that it should not know, then stored and published."""

from pathlib import Path

from ..model import Agent, Event, Task
from ..step.recorder import Recorder
from .sightings import Sightings

_MOST_STORED = 2000


class Feed:
    def __init__(self, task: Task, agent: Agent, tree: Path, file: Path, recorder: Recorder) -> None:
        self._agent = agent
        self._tree = tree
        self._file = file
        self._recorder = recorder
        self.sightings = Sightings(task, agent, tree, recorder.run_folder)
        self.saw_failure = False  # of a command or a tool
        self._count = 0
        file.write_bytes(b"")

    def __call__(self, event: Event) -> None:
        self._watch(event)
        if event.kind in ("edit", "tool"):
            event = event.but(text=event.text.replace(f"{self._tree}/", ""))
        event = self._recorder.fit_to_show(event).but(agent=self._agent.name)
        if event.kind != "usage":
            self._store(event)
        self._recorder.publish(event)

    def _watch(self, event: Event) -> None:
        if event.kind == "output":
            self.saw_failure |= event.status == "failed"
            self.sightings.watch_output(event.text)
        elif event.kind in ("command", "tool", "edit") or self._agent.command:
            self.sightings.watch_action(event.text)  # of a `command`, its lines are all that we see
        else:
            self.sightings.watch_words(event.text)

    def _store(self, event: Event) -> None:
        self._count += 1
        if self._count > _MOST_STORED + 1:
            return
        if self._count > _MOST_STORED:
            text = f"The feed ends after {_MOST_STORED:,} events. The raw stream has all."
            event = Event(kind="warning", text=text, race=event.race, agent=event.agent, time=event.time)
        with self._file.open("a", encoding="utf-8") as file:
            file.write(event.model_dump_json(exclude_none=True) + "\n")
