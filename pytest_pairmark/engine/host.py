"""What a race needs from the run that it is part of."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..model import Base, Event, Race
from ..workspace.base import fix_base
from ..workspace.template import TemplateSpec, build_template


class Registry:
    """What the races of a run share. It lives in one process, and xdist workers reach it by messages."""

    def __init__(self, home: Path, folder: Path, bases: list[Base]) -> None:
        self.home = home  # the folder that holds .pairmark
        self.folder = folder
        self.bases = bases
        self._remembered: dict[str, str] = {}
        self._turns: dict[str, threading.Lock] = {}
        self._fixing = threading.Lock()

    def base(self, repo: str, revision: str | None, omitted: list[str]) -> Base:
        """The run's one base for a repo (from `home`) and a revision."""
        with self._fixing:
            for base in self.bases:
                if (base.repo, base.revision) == (repo, revision):
                    return base
            self.bases.append(
                fix_base((self.home / repo).resolve(), revision, omitted, self.home, self.folder)
            )
            return self.bases[-1]

    def recall(self, key: str) -> str | None:
        return self._remembered.get(key)

    def remember(self, key: str, value: str) -> None:
        self._remembered[key] = value
        # Per-test results are large, and a mined task shares its base with none.
        if len(self._remembered) > 32:
            del self._remembered[next(iter(self._remembered))]

    def take_turn(self, name: str) -> None:
        self._turns.setdefault(name, threading.Lock()).acquire()

    def end_turn(self, name: str) -> None:
        self._turns[name].release()

    def publish(self, event: Event) -> None:
        """Nobody listens outside a pytest session."""

    def checkpoint(self, race: Race) -> None:
        """Nothing is stored outside a pytest session."""


class Host:
    """The run, as this process sees it."""

    def __init__(self, registry: Registry, home: Path, folder: Path) -> None:
        self.registry = registry
        self.home = home
        self.folder = folder  # where this process writes the files of its races

    def base(self, repo: Path, revision: str | None, omitted: list[str]) -> Base:
        return self.registry.base(os.path.relpath(repo, self.home), revision, omitted)

    def grow(self, folder: Path, recipe: TemplateSpec) -> None:
        build_template(folder, recipe, self.home, self.folder)

    def fetch_files(self, race: Race) -> None:
        """Have what a stored race needs to go on. It is in the run's folder already."""

    def send_files(self, race: Race) -> None:
        """Bring a race's files to the run's folder. They are there already."""

    @contextmanager
    def turn(self, name: str) -> Iterator[None]:
        self.registry.take_turn(name)
        try:
            yield
        finally:
            self.registry.end_turn(name)
