"""The controller's books: which races may start, and what became of them.

Workers call its public methods through `link`, so their arguments and results are JSON.
"""

import platform
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal

import pytest

from .. import __version__
from ..engine.panel import FOLDER as JUDGING
from ..errors import PairmarkError
from ..model import Base, Event, Outcome, Race, Record, Run
from ..stats.standings import standings
from ..store import REPORT, Store, held, in_order, new_id, save_race, save_run
from ..text import slug, some
from ..workspace.base import OBJECTS
from .budget import Absences, Budget
from .depot import Depot
from .plan import Entry, Plan
from .settings import Settings

# run.json is written again after a race, unless that would take over this share of the run's time.
_SAVING_SHARE = 0.02

Action = Literal["race", "replay", "rejudge", "refuse"]


class Ticket(Record):
    action: Action
    race: Race
    always_solved: list[str]  # in the baseline, if the gate's mode is `task`
    report: str


class Desk(Depot):
    def __init__(self, store: Store, settings: Settings, listener: Callable[[Event], None]) -> None:
        resumed, earlier = settings.resumed, settings.resumed or settings.rejudged
        run_id = resumed.id if resumed else new_id()
        super().__init__(store.home, store.folder(run_id), list(earlier.bases) if earlier else [])
        self.entries: dict[str, Entry] = {}
        self.notices: list[str] = []
        self.races = {race.id: race for race in resumed.races} if resumed else {}
        self.running: set[str] = set()
        self.is_open = False
        self._store, self._settings, self._listener = store, settings, listener
        self._earlier = {race.name: race for race in earlier.races} if earlier else {}
        self._run = (resumed or Run(id=run_id, started=datetime.now(UTC))).but(
            folder=self.folder,
            finished=None,
            gate=None,
            rates=[],
            seed=settings.seed,
            overrides=settings.overrides,
            versions={
                "pytest-pairmark": __version__,
                "pytest": pytest.__version__,
                "python": platform.python_version(),
            },
            **({"rejudged_from": settings.rejudged.id} if settings.rejudged else {}),
        )
        self._budget, self._absences = Budget(settings.max_cost, settings.max_tokens), Absences()
        self._folders = len(list(earlier.folder.glob("races/*"))) if earlier else 0
        self._finished: set[str] = set()
        self._next_save = 0.0
        self._lock = threading.RLock()
        self.holding = ExitStack()
        if resumed:
            self.holding.enter_context(held(self.folder))

    def plan(self, plan: Plan) -> None:
        """Every worker collects the same races, so the first to say is believed."""
        with self._lock:
            if not self.entries:
                self.entries, self.notices = {entry.race.id: entry for entry in plan.entries}, plan.notices

    def admit(self, race_id: str) -> Ticket:
        with self._lock:
            self._open()
            entry, baseline = self.entries[race_id], self._settings.baseline
            action, race = self._decide(entry)
            self.running.add(race_id)
            gated = baseline is not None and self._settings.gate == "task"
            return Ticket(
                action=action,
                race=race if race.folder else race.but(folder=self._new_folder(race)),
                always_solved=baseline.always_solved(race.task, race.task_fingerprint)
                if gated and baseline
                else [],
                report=str(self._settings.outputs.get("html") or self.folder / REPORT),
            )

    def publish(self, event: Event) -> None:
        with self._lock:
            self._budget.hear(event)
            self._listener(event)

    def checkpoint(self, race: Race) -> None:
        with self._lock:
            self._open()
            if self._settings.resumed and (earlier := self._earlier.get(race.name)):
                if earlier.attempts and not race.attempts:
                    return  # its patches stay until new ones replace them
                self.races.pop(earlier.id, None)
            self.races[race.id] = race = race if race.folder else race.but(folder=self._new_folder(race))
            save_race(self.folder, race)

    def finish(self, race: Race) -> None:
        with self._lock:
            self.running.discard(race.id)
            self._finished.add(race.id)
            if not self._settings.rejudged:
                self._budget.learn(race)
                self._absences.learn(self.entries[race.id], race)
            self.checkpoint(race)
            if time.monotonic() >= self._next_save:
                self.save()
            self._listener(
                Event(
                    kind="race_finished",
                    race=race.id,
                    text=race.headline,
                    status=race.outcome,
                    time=time.time(),
                )
            )

    def write_off(self, race_id: str, outcome: Outcome, message: str) -> None:
        """Record a race that its item did not finish, with what it had stored."""
        with self._lock:
            entry, stored = self.entries[race_id], self.races.get(race_id)
            if race_id in self._finished or self.reusable(entry):
                self.running.discard(race_id)
                return
            race = stored if stored and stored is not self._earlier.get(entry.race.name) else entry.race
            self.finish(race.but(outcome=outcome, message=message))

    def give_up(self, race_id: str) -> None:
        with self._lock:
            self.running.discard(race_id)

    def to_race(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if not self.reusable(entry)]

    def reusable(self, entry: Entry) -> Race | None:
        """The stored race that a resumed run need not repeat."""
        stored = self._earlier.get(entry.race.name) if self._settings.resumed else None
        whole = stored and stored.assessed and stored.result != "no_contest"
        return stored if stored and whole and stored.fingerprint == entry.race.fingerprint else None

    def refuse_bad_plan(self) -> None:
        self._budget.refuse_blind_cap(self.to_race())
        run = self._settings.resumed
        names = {entry.race.name for entry in self.entries.values()}
        if run and self.entries.keys().isdisjoint(run.planned) and names.isdisjoint(self._earlier):
            raise PairmarkError(
                f"run {run.id} has none of these races (it has {some(run.planned, 3)}): "
                "name its tasks, or another run from `pairmark runs`"
            )

    def save(self, **fields: Any) -> Run:
        with self._lock:
            started = time.monotonic()
            earlier = [race_id for race_id in self._run.planned if race_id in self.races or not self.entries]
            planned = list(dict.fromkeys([*self.entries, *earlier]))
            races = in_order(self.races, planned)
            run = self._run.but(
                planned=planned, races=races, bases=list(self.bases), standings=standings(races), **fields
            )
            save_run(run)
            self._next_save = started + (time.monotonic() - started) / _SAVING_SHARE
            return run

    def base(self, repo: str, revision: str | None, omitted: list[str]) -> Base:
        known, base = len(self.bases), super().base(repo, revision, omitted)
        if len(self.bases) > known and revision is None:
            self.save()  # a run that is killed in its first race still resumes on this base
        return base

    def _decide(self, entry: Entry) -> tuple[Action, Race]:
        planned = entry.race
        current = {name: getattr(planned, name) for name in ("id", "expect", "repeats")}
        if stored := self.reusable(entry):
            return "replay", stored.but(**current)
        if self._settings.rejudged:
            planned = self._earlier[planned.name].but(**current, duels=[], winner=None, assessed=False)
        if why := self._budget.why_spent():
            return "refuse", planned.but(outcome="skipped", message=why)
        if self._settings.rejudged:
            return "rejudge", planned
        if why := self._why_ungated or self._absences.why_absent(entry):
            return "refuse", planned.but(outcome="error", message=why)
        return "race", planned

    @cached_property
    def _why_ungated(self) -> str | None:
        """Nothing is paid for when the comparison that it is for cannot take place."""
        baseline, entries = self._settings.baseline, self.entries.values()
        if baseline is None or self._settings.save_baseline:
            return None
        if any(baseline.matches(e.race.task, e.race.task_fingerprint).keys() & e.agents for e in entries):
            return None
        return (
            "not started, because the baseline matches no task and agent of this run: "
            "name the right file, or write it again with --pairmark-save-baseline"
        )

    def _open(self) -> None:
        """Nothing is written until a race is about to start."""
        if self.is_open:
            return
        self._store.make("runs", self._run.id)
        if not self._settings.resumed:
            self.holding.enter_context(held(self.folder))
        if source := self._settings.rejudged:
            left_out = shutil.ignore_patterns(JUDGING, "race.json", "receipt.svg")
            for name in ("races", OBJECTS):
                shutil.copytree(source.folder / name, self.folder / name, ignore=left_out)
        self.is_open = True
        self.save()

    def _new_folder(self, race: Race) -> str:
        self._folders += 1
        return f"races/{self._folders:04}-{slug(race.name)}"
