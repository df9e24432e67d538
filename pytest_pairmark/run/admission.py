"""Deciding what becomes of each race: raced, reused whole, or refused."""

from collections.abc import Sequence

from ..errors import PairmarkError
from ..model import TIE, Race
from ..plan.coordinator import Assignment, PlannedRace, RaceRefusal
from ..stats.gate.plan import GatePlan
from ..step.preflight import blind_cap_problem
from ..store import REPORT
from ..text import some
from .budget import Budget
from .pilot import Pilot
from .run_writer import RunWriter
from .settings import Settings
from .stopping import UnavailableAgents, UntilDecided
from .stored_work import StoredWork


class Admission:
    """Holds each planned race to the caps, the stopping rules and the stored work."""

    def __init__(
        self, planned: Sequence[PlannedRace], settings: Settings, stored: StoredWork, writer: RunWriter
    ) -> None:
        self.planned = {each.race.id: each for each in planned}
        self.stored = stored
        accepted = settings.paid_before if settings.has_new_caps else []
        self.budget = Budget(
            settings.options.max_cost,
            settings.options.max_tokens,
            writer.ledger,
            writer.run.carried,
            accepted,
        )
        self.until_decided = (
            UntilDecided(planned, settings.options, stored) if settings.options.until_decided else None
        )
        self.gate_plan = _gate_plan(planned, settings)
        self.pilot = Pilot([], waits_for_answer=False)
        self._unavailable = UnavailableAgents()
        self._settings = settings
        self._writer = writer

    def refuse_bad_plan(self) -> None:
        """Raise PairmarkError for what the user should fix before anything is spent."""
        settings, planned = self._settings, self.planned.values()
        for each in planned:
            for name in each.unsealable.keys() & self.to_call(each):
                raise PairmarkError(each.unsealable[name])
        uncosted = [name for each in planned for name in self._uncosted_calls(each)]
        if problem := blind_cap_problem(uncosted, settings.options.max_cost, settings.options.max_tokens):
            raise PairmarkError(problem)
        if self.until_decided and len(self.until_decided.contestants) < 2:
            raise PairmarkError("one agent alone can decide no comparison: race two or more")
        run = settings.resumed
        names = {each.race.name for each in planned}
        if run and self.planned.keys().isdisjoint(run.planned) and names.isdisjoint(self._writer.resumed):
            raise PairmarkError(
                f"run {run.id} has none of these races (it has {some(run.planned, 3)}): "
                "name its tasks, or another run from `pairmark runs`"
            )

    def assign(self, planned: PlannedRace) -> Assignment:
        report = self._settings.outputs.get("html") or self._writer.run.folder / REPORT
        assignment = Assignment(action="race", race=planned.race, report=str(report))
        if self.gate_plan:
            assignment = assignment.but(regression_after=self.gate_plan.failures_to_regress(planned.race))
        race = self.stored.whole_race(planned, self._lineup(planned))
        if race is None:
            return self._to_race(planned, assignment)
        refusal = self.budget.refusal()
        assignment = assignment.but(action="reuse", race=race, no_spending=refusal)
        return _refused(assignment, refusal) if refusal and not race.assessed else assignment

    def late_refusal(self, planned: PlannedRace) -> RaceRefusal | None:
        """Why a race that has waited, or wants another try, may pay for no more."""
        decided = self.until_decided.refusal(planned) if self.until_decided else None
        return decided or self.budget.refusal()

    def learn(self, planned: PlannedRace, race: Race) -> None:
        """Take in a race that has ended."""
        self.pilot.learn(race)
        if self.until_decided:
            self.until_decided.learn(race)
        if not self.stored.whole_race(planned, self._lineup(planned)):
            self._unavailable.learn(planned, race)

    def to_call(self, planned: PlannedRace) -> list[str]:
        """The agents of a race that would have to be paid for."""
        if self._settings.rejudged or planned.identity is None:
            return []
        return [agent for agent in self._lineup(planned) if agent not in self.stored.matches(planned)]

    def finished_race(self, planned: PlannedRace) -> Race | None:
        """The race of a resumed run that stands as it is: nothing that it depends on has changed."""
        race = self.stored.whole_race(planned, self._lineup(planned))
        return race if race and race.assessed else None

    def _to_race(self, planned: PlannedRace, assignment: Assignment) -> Assignment:
        to_call = self.to_call(planned)
        no_spending = (
            self.budget.refusal()
            or self.pilot.refusal()
            or self._writer.limits.refusal(planned, "agent", to_call)
            or self._unavailable.refusal(planned, to_call)
        )
        refusal = self.until_decided.refusal(planned) if self.until_decided else None
        if self.until_decided and (changes := self.stored.stale.model_changes):
            message = f"{changes[0]} The comparison must start again"
            refusal = RaceRefusal(outcome="skipped", reason="model_changed", message=message)
        if to_call:
            refusal = refusal or no_spending
        if refusal:
            return _refused(assignment, refusal)
        lineup = self._lineup(planned)
        race = self._writer.with_folder(_expecting_only(planned.race, lineup))
        return assignment.but(
            race=race.but(retries=self.stored.further_tries(planned)),
            dropped=[agent for agent in planned.agents if agent not in lineup],
            stored_attempts=self.stored.copy_attempts(planned, race, self._writer.run),
            stored_hearings=self.stored.copy_hearings(planned, race, self._writer.run),
            no_spending=no_spending,
        )

    def _lineup(self, planned: PlannedRace) -> list[str]:
        dropped = self.until_decided.dropped if self.until_decided else []
        return [agent for agent in planned.agents if agent not in dropped]

    def _uncosted_calls(self, planned: PlannedRace) -> list[str]:
        if self.finished_race(planned):
            return []
        if planned.judges:  # a judge may share its name with a stored agent
            return planned.uncosted
        return [name for name in planned.uncosted if name in self.to_call(planned)]


def _gate_plan(planned: Sequence[PlannedRace], settings: Settings) -> GatePlan | None:
    """Plan the gate. A run that replaces its own baseline is gated only as far as that one allows."""
    if settings.baseline is None:
        return None
    not_skipped = [each for each in planned if each.identity or each.problem]
    lineups = [(each.race, each.agents) for each in not_skipped or planned]
    plan = GatePlan(settings.baseline, settings.options.gate, lineups, settings.options.gate_cost)
    if settings.save_baseline != settings.baseline_file or not plan.problem():
        return plan
    without_cost = GatePlan(settings.baseline, settings.options.gate, lineups)
    return None if without_cost.problem() else without_cost


def _refused(assignment: Assignment, refusal: RaceRefusal) -> Assignment:
    race = assignment.race.but(outcome=refusal.outcome, stop_reason=refusal.reason, message=refusal.message)
    return assignment.but(action="refuse", race=race)


def _expecting_only(race: Race, lineup: list[str]) -> Race:
    """The race with no `expect.winner`, if that winner or its last rival has been dropped."""
    wanted = race.expect.winner or []
    if len(lineup) > 1 and all(name in lineup or name == TIE for name in wanted):
        return race
    return race.but(expect=race.expect.but(winner=None))
