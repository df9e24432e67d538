"""The `Coordinator` in the process that the user started. A serial run calls it directly."""

import threading
import time
from collections.abc import Sequence
from typing import Any, Protocol

from ..model import Base, Event, Outcome, Race, Role, Run, Standings
from ..plan.bases import BaseRequest
from ..plan.coordinator import Assignment, Clearance, Plan, PlannedRace
from ..stats.decision.reason import FileTrial
from ..stats.standings import standings
from ..store import Store
from ..store.kept import KeptResults
from ..text import clock_time
from .admission import Admission
from .limits import Limit
from .run_writer import RunWriter
from .settings import Settings
from .stopping import order_for_deciding
from .stored_work import StoredWork

_REMEMBERED = 32  # per-test results are large, and a mined task shares its base with none
_PATIENCE_SECONDS = 5  # for a worker to start a race that it holds


class Listener(Protocol):
    """Whoever shows a run as it goes. Calls come one at a time, from any thread."""

    def hear(self, event: Event) -> None: ...

    def race_ended(self, race: Race) -> None: ...


class LocalCoordinator:
    def __init__(self, store: Store, settings: Settings, listener: Listener) -> None:
        self.writer = RunWriter(store, settings, self._standings)
        self.admission = Admission([], settings, StoredWork(None, None), self.writer)
        self.notices: list[str] = []
        self.running: set[str] = set()
        self._store = store
        self._settings = settings
        self._listener = listener
        self._ended: set[str] = set()
        self._waiting_until: dict[str, float] = {}  # by race, as it was last announced
        self._remembered: dict[str, str] = {}
        self._turns: dict[str, threading.Lock] = {}
        self._changed = threading.Condition()  # its lock guards all of the above

    @property
    def planned(self) -> dict[str, PlannedRace]:
        """By id, in the order of racing."""
        return self.admission.planned

    @property
    def races_ended(self) -> int:
        return len(self._ended)

    def plan(self, plan: Plan) -> list[str]:
        with self._changed:
            if not self.planned:  # every worker collects the same races, so the first to say is believed
                self._adopt(plan)
            return list(self.planned)

    def admit(self, race_id: str) -> Assignment:
        self.admission.pilot.wait_for_answer(self.planned[race_id])
        with self._changed:
            self.writer.open()
            planned = self.planned[race_id]
            self._wait_for_free_evidence(planned)
            assignment = self.admission.assign(planned)
            self.running.add(race_id)
            return assignment.but(race=self.writer.with_folder(assignment.race))

    def clear(self, race_id: str, role: Role, names: list[str], late: bool) -> Clearance:
        with self._changed:
            planned, limits = self.planned[race_id], self.writer.limits
            refusal = limits.refusal(planned, role, names)
            limit = limits.in_force(planned, role, names)
            if late or limit:
                refusal = refusal or self.admission.late_refusal(planned)
            if refusal or limit is None:
                return Clearance(refusal=refusal)
            seconds_left = limits.wait(limit)
            self._tell_of_wait(race_id, limit)
            return Clearance(wait=seconds_left)

    def base(self, request: BaseRequest) -> Base:
        return self.writer.bases.base(request)

    def publish(self, event: Event) -> None:
        with self._changed:
            planned = self.planned.get(event.race)
            self.writer.ledger.hear(event, free=planned.patches if planned else [])
            if planned:
                self.writer.limits.hear(planned, event)
            self._listener.hear(event)

    def checkpoint(self, race: Race) -> None:
        with self._changed:
            self.writer.store_race(race)

    def finish(self, race: Race) -> None:
        with self._changed:
            self.running.discard(race.id)
            self.writer.ledger.close_race(race.id)
            self._ended.add(race.id)
            self._changed.notify_all()
            if self._settings.options.may_reuse or self._settings.options.until_decided:
                to_come = (each for key, each in self.planned.items() if key not in self._ended)
                race = self.admission.stored.learn(self.planned[race.id], race, to_come)
            self.admission.learn(self.planned[race.id], race)
            self.writer.store_race(race)
            self.writer.save_now_and_then()
            self._listener.race_ended(race)
            text = race.message if race.outcome == "skipped" else race.labelled_headline
            self._tell_of_end(race.id, "xfailed" if race.xfailed else race.outcome, text)

    def give_up(self, race_id: str) -> None:
        with self._changed:
            if race_id in self.running:
                self.running.remove(race_id)
                self._tell_of_end(race_id, "stopped", "stopped")

    def recall(self, key: str) -> str | None:
        return self._remembered.get(key)

    def remember(self, key: str, value: str) -> None:
        with self._changed:
            self._remembered[key] = value
            if len(self._remembered) > _REMEMBERED:
                del self._remembered[next(iter(self._remembered))]

    def kept(self, key: str) -> str | None:
        return KeptResults(self._store.root).get(key) if self._settings.options.reuse else None

    def keep(self, key: str, value: str) -> None:
        if self._settings.options.reuse:
            KeptResults(self._store.root).put(key, value)

    def take_turn(self, name: str) -> None:
        self._turns.setdefault(name, threading.Lock()).acquire()

    def end_turn(self, name: str) -> None:
        self._turns[name].release()

    def record_unfinished(self, race_id: str, outcome: Outcome, message: str) -> None:
        """Record a race that its item did not finish, with what it had stored."""
        with self._changed:
            planned = self.planned[race_id]
            if race_id in self._ended:
                return
            if finished := self.admission.finished_race(planned):
                self.finish(finished)
                return
            stored = self.writer.races.get(race_id)
            if stored is None or stored is self.writer.resumed.get(planned.race.name):
                stored = planned.race
            self.finish(stored.but(outcome=outcome, stop_reason=None, message=message))

    def save(self, **fields: Any) -> Run:
        with self._changed:
            return self.writer.save(**fields)

    def _adopt(self, plan: Plan) -> None:
        """Fix the bases, find what is paid for already, and put the races in order."""
        settings, races = self._settings, plan.races
        self.notices = list(plan.notices)
        if not settings.rejudged:
            self.writer.bases.pin([each.base for each in races if each.identity])
        others = self._store.readable_runs(self._warn) if settings.options.reuse else []
        others = [run for run in others if run.id != self.writer.run.id]
        stored = StoredWork(settings.resumed, settings.rejudged, others)
        stored.match(races, self.writer.bases)
        self.notices += stored.stale.notices()
        if settings.options.until_decided:
            races = order_for_deciding(races, settings.options.seed)
        self.admission = Admission(races, settings, stored, self.writer)
        self.writer.planned = list(self.planned)

    def _warn(self, message: str) -> None:
        self.notices.append(f"warning: {message}")

    def _wait_for_free_evidence(self, planned: PlannedRace) -> None:
        """Under xdist, pay for nothing while earlier races that cost nothing may still decide the run."""
        if not self._settings.options.until_decided:
            return
        while self.admission.to_call(planned) and self._free_race_is_open_before(planned):
            if not self._changed.wait(_PATIENCE_SECONDS) and not self.running:
                return  # after a crash, that race may wait behind this one

    def _free_race_is_open_before(self, planned: PlannedRace) -> bool:
        for earlier in self.planned.values():
            if earlier is planned:
                break
            if earlier.race.id not in self._ended and not self.admission.to_call(earlier):
                return True
        return False

    def _tell_of_wait(self, race_id: str, limit: Limit) -> None:
        if self._waiting_until.get(race_id) == limit.until:
            return
        self._waiting_until[race_id] = limit.until
        self.writer.save()
        text = f"{limit.in_words}. Waiting until {clock_time(limit.until)}"
        event = Event(kind="waiting", race=race_id, text=text, retry_at=limit.until, time=time.time())
        self._listener.hear(event)

    def _tell_of_end(self, race_id: str, status: str, text: str) -> None:
        event = Event(kind="race_finished", race=race_id, text=text, status=status, time=time.time())
        self._listener.hear(event)

    def _standings(self, races: Sequence[Race]) -> Standings:
        stale, planned = self.admission.stored.stale, self.planned
        races = [
            race for race in races if not (race.id in planned and stale.is_superseded(planned[race.id], race))
        ]
        options, rule = self._settings.options, self.admission.until_decided
        tally = rule.tally if rule and not stale.model_changes else None  # it has counted the old model
        return standings(races, options.margin, FileTrial.of(options.variants), tally)
