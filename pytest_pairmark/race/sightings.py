"""Paths outside its tree that an agent names, and whether it read the answer there."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from ..model import Agent, Flag, Task
from ..store import STORE
from ..text import some
from ..workspace.scratch import scratch_pattern

_MOST_SIGHTINGS = 100
_SEARCHED_LENGTH = 20_000
_WORD = re.compile(r"[^\s'\"`;&|<>(),=:]+")
_TASK_DIR = re.compile(r"\"?\$\{?PAIRMARK_TASK_DIR\}?\"?")


class Sightings:
    """What one agent was seen to know of hidden tests, known patches, stored runs and other trees."""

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
        """The flag bars the patch only where nothing kept the agent from reading the answer."""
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
