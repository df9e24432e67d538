"""An agent's events: they are stored, published, and searched for paths outside its tree."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from ..model import Agent, Event, Flag, Task
from ..step.recorder import Recorder
from ..store import STORE
from ..text import some
from ..workspace.scratch import scratch_pattern

_MOST_STORED = 2000
_MOST_SIGHTINGS = 100
_SEARCHED_LENGTH = 20_000
_WORD = re.compile(r"[^\s'\"`;&|<>(),=:]+")
_TASK_DIR = re.compile(r"\"?\$\{?PAIRMARK_TASK_DIR\}?\"?")


class Feed:
    """The listener for one agent's events."""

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


class Sightings:
    """Collects the hidden tests, known patches, stored runs and other trees that an agent names or reads."""

    def __init__(self, task: Task, agent: Agent, tree: Path, run_folder: Path) -> None:
        patches = [rival.patch for rival in task.agents if rival.patch != agent.patch]
        stores = [folder for folder in run_folder.parents if folder.name == STORE]
        self._answers = [path for path in (task.hidden, task.solution) if path and path != agent.patch]
        self._others = [path for path in (*patches, *stores, task.repo / STORE) if path]
        self._task_dir = str(task.path.parent)
        self._own_folder = str(tree.parent)
        self._any_tree = scratch_pattern()
        self._named: dict[str, None] = {}
        self._read: dict[str, None] = {}

    def watch_words(self, text: str) -> None:
        """Note the places that the agent speaks of."""
        if len(self._named) < _MOST_SIGHTINGS:
            named = [str(place) for place in (*self._answers, *self._others) if str(place) in text]
            other_trees = set(self._any_tree.findall(text)) - {self._own_folder}
            self._named |= dict.fromkeys([*named, *sorted(other_trees)])

    def watch_action(self, text: str) -> None:
        """Note the answers that a command or a tool call reaches for, also by a glob or after a `cd`."""
        self.watch_words(text)
        paths = self._paths_in(text) if self._answers else []
        for answer in self._answers:
            if str(answer) in text or any(_reaches(path, answer) for path in paths):
                self._read[str(answer)] = None

    def watch_output(self, text: str) -> None:
        """Note the answers whose lines a search has printed. A listing of names is no reading."""
        for answer in self._answers:
            if re.search(rf"^{re.escape(str(answer))}[^\s:]*:.", text, re.MULTILINE):
                self._read[str(answer)] = None

    def flags(self, *, sealed: bool) -> list[Flag]:
        """The `looked-outside` flag, if any. It bars the patch only if an unsealed agent read the answer."""
        if self._read and not sealed:
            return [Flag(kind="looked-outside", detail=f"it read {some(self._read)}", bars=True)]
        named = self._named | self._read
        return [Flag(kind="looked-outside", detail=f"it named {some(named)}")] if named else []

    def _paths_in(self, text: str) -> list[Path]:
        """Its absolute paths, and its relative ones from each folder above an answer that it names."""
        text = _TASK_DIR.sub(lambda _: self._task_dir, text[:_SEARCHED_LENGTH])
        words = {re.sub(r"^(~|\$HOME)/", lambda _: f"{Path.home()}/", word) for word in _WORD.findall(text)}
        above = {str(folder) for answer in self._answers for folder in answer.parents[:-1]}
        folders = ["", *(word for word in words if word.rstrip("/") in above)]
        paths = (os.path.normpath(Path(folder, word)) for folder in folders for word in words)
        return [Path(path) for path in paths if path.startswith("/")]


def _reaches(pattern: Path, answer: Path) -> bool:
    """Whether a path, which may be a glob, names an answer or something in it."""
    if len(pattern.parts) < len(answer.parts) or pattern.parts[len(answer.parts) - 1] in ("*", "**"):
        return False  # a bare star says nothing of what the agent was after
    return all(map(fnmatchcase, answer.parts, pattern.parts))
