"""The run's folder while the run is under way."""

import os
import platform
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from .. import __version__
from ..model import Race, Run, Standings
from ..plan.bases import Bases
from ..race.judge import FOLDER as JUDGING
from ..stats.gate import baseline
from ..store import BASELINE, Store, in_order, lock_run, new_id, save_race, save_run, share
from ..text import slug
from ..workspace.base import OBJECTS
from ..workspace.scratch import new_folder
from .ledger import Ledger
from .limits import UsageLimits
from .settings import Settings

# run.json is written again after a race, unless that would take over this share of the run's time.
_SAVING_SHARE = 0.02


class RunWriter:
    """Writes a run's folder. It writes nothing until a race is about to start."""

    def __init__(
        self, store: Store, settings: Settings, tally: Callable[[Sequence[Race]], Standings]
    ) -> None:
        resumed = settings.resumed
        source = resumed or settings.rejudged
        self.run = _new_run(store, settings)
        self.ledger = Ledger(self.run)
        self.limits = UsageLimits(settings.options.wait, self.run.waits)
        self.is_open = False
        self.planned: list[str] = []
        self.races = {race.id: race for race in resumed.races} if resumed else {}
        self.resumed = {race.name: race for race in self.races.values()}
        self._settings = settings
        self._tally = tally
        self._race_folders = len(list(source.folder.glob("races/*"))) if source else 0
        self._next_save = 0.0
        self._holding = ExitStack()
        self._store = store
        if resumed:
            self._holding.enter_context(lock_run(self.run.folder))

    @cached_property
    def bases(self) -> Bases:
        source = self._settings.resumed or self._settings.rejudged
        if source is None:
            return Bases(self._store.home, new_folder())
        return Bases(self._store.home, self.run.folder, source.bases)

    def open(self) -> None:
        if self.is_open:
            return
        folder = self._store.make("runs", self.run.folder.name)
        if not self._settings.resumed:
            self._holding.enter_context(lock_run(folder))
        if source := self._settings.rejudged:
            left_out = shutil.ignore_patterns(JUDGING, "race.json", "receipt.svg")
            for name in ("races", OBJECTS):
                shutil.copytree(source.folder / name, folder / name, ignore=left_out, copy_function=share)
        if self._settings.baseline is not None:
            baseline.save(self._settings.baseline, folder / BASELINE)
        self.bases.move_to(folder)
        self.is_open = True
        self.save()

    def close(self) -> None:
        self._holding.close()

    def with_folder(self, race: Race) -> Race:
        """The race, with a new folder if it has none."""
        if race.folder:
            return race
        self._race_folders += 1
        return race.but(folder=f"races/{self._race_folders:04}-{slug(race.name)}")

    def store_race(self, race: Race) -> None:
        """Store a race in place of the resumed run's race of that name."""
        self.open()
        if earlier := self.resumed.get(race.name):
            if earlier.attempts and not race.attempts:
                return  # its patches stay until new ones replace them
            self.races.pop(earlier.id, None)
        race = self.with_folder(race)
        self.races[race.id] = race
        # `race.json` saves paid work from a crash. A reused race is free to make again.
        is_reused = race.calls and all(call.reused_from for call in race.calls)
        if not is_reused or self._settings.resumed or self._settings.rejudged:
            save_race(self.run.folder, race)

    def save_now_and_then(self) -> None:
        if time.monotonic() >= self._next_save:
            self.save()

    def save(self, **fields: Any) -> Run:
        """Write `run.json` with these further fields, and return the run."""
        started = time.monotonic()
        self.limits.count_waiting()
        from_before = [race_id for race_id in self.run.planned if race_id in self.races or not self.planned]
        planned = list(dict.fromkeys([*self.planned, *from_before]))
        races = in_order(self.races, planned)
        run = self.run.but(
            planned=planned,
            races=races,
            bases=self.bases.fixed,
            standings=self._tally(races),
            ledger=self.ledger.calls,
            waits=list(self.limits.waits),
            **fields,
        )
        save_run(run)
        self._next_save = started + (time.monotonic() - started) / _SAVING_SHARE
        return run


def _new_run(store: Store, settings: Settings) -> Run:
    """The record of the run that starts. A resumed run keeps its id, its start and its folder."""
    run = settings.resumed
    if run is None:
        run_id = new_id()
        run = Run(id=run_id, started=datetime.now(UTC), folder=store.folder(run_id))
    if settings.continued and not settings.resumed:  # a resumed run has its own ledger
        run = run.but(carried=settings.paid_before)
    if settings.rejudged:
        run = run.but(rejudged_from=settings.rejudged.id)
    return run.but(
        finished=None,
        gate=None,
        rates=[],
        seed=settings.options.seed,
        overrides=settings.options.overrides,
        options=settings.options,
        reuse=settings.options.reuse,
        until_decided=settings.options.until_decided,
        margin=settings.options.margin,
        command=own_command(store.home),
        versions={
            "pytest-pairmark": __version__,
            "pytest": pytest.__version__,
            "python": platform.python_version(),
        },
    )


def own_command(start: Path, program: str = "pairmark") -> str:
    """How to call a program of this Python from a folder. In a venv that is not active, it is not on PATH."""
    beside_python = Path(sys.executable).with_name(program)
    on_path = shutil.which(program)
    if not beside_python.exists() or (on_path and beside_python.samefile(on_path)):
        return program
    if beside_python.is_relative_to(start):
        return shlex.quote(os.path.relpath(beside_python, start))
    return program if on_path and program == "pairmark" else shlex.quote(str(beside_python))
