"""The attempts of many stored runs as one body of evidence: the first at each repeat of a task, once."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import PairmarkError, did_you_mean
from ..model import Attempt, Duel, Race, Run
from .counted import Counted, counted
from .task_names import TaskNames

_ID_LENGTH = 6


@dataclass(eq=False)
class PooledContestant:
    """One entry, under whatever names it raced."""

    id: str
    name: str  # its latest, with a part of its id if another contestant has the same
    known_as: set[str] = field(default_factory=set)


class PooledRace(NamedTuple):
    """A stored race, less what a later run holds again. Its attempts and duels have the pool's names."""

    run: str
    race: Race
    counted: Counted


class _Kept(NamedTuple):
    """What is new in a stored race, still under the names that it had there."""

    run: str
    race: Race
    task: str  # its latest name
    base_red: bool
    contestants: dict[str, PooledContestant]
    payments: dict[str, Hashable]  # by agent
    unavailable: Sequence[str]
    attempts: list[Attempt]
    duels: list[Duel]


class _Payment(NamedTuple):
    """How and when a paid attempt was made, by which run, and as what."""

    unguarded: bool
    made_at: float
    payer: str
    repeat: Hashable  # equal for all tries of one contestant at one repeat of one task


def pool(
    runs: Sequence[Run],
    names: Sequence[str] = (),
    todays_tasks: Sequence[Race] = (),
    is_wanted: Callable[[str, Race], bool] = lambda task, race: True,
) -> list[PooledRace]:
    """Pool runs that are given oldest first. With `names`, keep only those contestants.

    A task has its name in `todays_tasks`, or else its latest, and `is_wanted` gets that name with each race.
    """
    collector, task_names = _Collector(runs), TaskNames()
    task_names.of(todays_tasks)
    kept = []
    # Newest first, so that the first copy of an attempt to be seen has its newest grade.
    for run in reversed(runs):
        tasks = task_names.of(run.races)
        kept += [collector.take(run, race, tasks[race.task]) for race in reversed(run.races)]
    later_tries = collector.later_tries()
    wanted = (each for each in kept if is_wanted(each.task, each.race))
    kept = [_without(later_tries, collector.with_unavailable(each)) for each in wanted]
    everyone = list(collector.contestants.values())
    _tell_apart(everyone)
    chosen = _chosen(everyone, names)
    pooled = [_under_pool_names(each, chosen) for each in reversed(kept)]
    return [each for each in pooled if each.counted.entrants]


class _Collector:
    """Remembers what it has been given, so that no attempt or duel is taken twice."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.contestants: dict[Hashable, PooledContestant] = {}
        self._rejudged_from = {run.id: run.rejudged_from for run in runs if run.rejudged_from}
        self._graders: dict[Hashable, str | None] = {}  # the newest of each paid attempt
        self._duels: set[frozenset[Hashable]] = set()
        self._payments: dict[Hashable, _Payment] = {}

    def take(self, run: Run, race: Race, task: str) -> _Kept:
        """What this race holds that no race given earlier did."""
        fair = counted(race)
        contestants: dict[str, PooledContestant] = {}
        payments: dict[str, Hashable] = {}  # of the attempts whose grade here is their newest
        attempts = []
        for attempt in (*fair.attempts, *fair.unopposed):
            contestants[attempt.agent] = self._contestant(attempt)
            payment = self._payment(run, race, attempt)
            if payment not in self._graders:
                self._graders[payment] = attempt.grader
                attempts.append(attempt)
                if attempt.identity:
                    payer = self._original(attempt.reused_from or run.id)
                    repeat = task, attempt.contestant, attempt.identity, attempt.grader
                    self._payments[payment] = _Payment(attempt.unguarded, attempt.made_at, payer, repeat)
            if self._graders[payment] == attempt.grader:
                payments[attempt.agent] = payment
        duels = []
        for duel in fair.duels:
            sides = frozenset(map(payments.get, duel.agents))
            if None not in sides and sides not in self._duels:
                self._duels.add(sides)
                duels.append(duel)
        return _Kept(
            run.id, race, task, fair.base_red, contestants, payments, fair.unavailable, attempts, duels
        )

    def later_tries(self) -> set[Hashable]:
        """The payments for what an earlier run had attempted, maybe made because that failed.

        An attempt that could read the answer gives way to a sealed one, as it does in a sealed run.
        """
        first_payers: dict[Hashable, str] = {}
        for each in sorted(
            self._payments.values(), key=lambda each: (each.unguarded, each.made_at, each.payer)
        ):
            first_payers.setdefault(each.repeat, each.payer)
        return {key for key, each in self._payments.items() if each.payer != first_payers[each.repeat]}

    def with_unavailable(self, kept: _Kept) -> _Kept:
        """The race with its unavailable agents among its contestants, if they have a result elsewhere."""
        contestants = dict(kept.contestants)
        for attempt in map(kept.race.attempt, kept.unavailable):
            if contestant := self.contestants.get(_key(attempt)):
                contestants[attempt.agent] = contestant
        return kept._replace(contestants=contestants)

    def _contestant(self, attempt: Attempt) -> PooledContestant:
        key = _key(attempt)
        if key not in self.contestants:
            self.contestants[key] = PooledContestant(attempt.contestant or "old", attempt.agent)
        contestant = self.contestants[key]
        contestant.known_as.add(attempt.agent)
        if attempt.cli and attempt.model:
            contestant.known_as.add(f"{attempt.cli}:{attempt.model}")
        return contestant

    def _payment(self, run: Run, race: Race, attempt: Attempt) -> Hashable:
        """What all copies of one paid attempt have in common, and no other attempt has."""
        payer = self._original(attempt.reused_from or run.id)
        if attempt.identity:
            return payer, attempt.identity, attempt.made or race.task
        return payer, race.task, race.repeat, attempt.agent

    def _original(self, run_id: str) -> str:
        """The run whose attempts a rejudged run holds."""
        seen = set()
        while run_id in self._rejudged_from and run_id not in seen:
            seen.add(run_id)
            run_id = self._rejudged_from[run_id]
        return run_id


def _without(payments: set[Hashable], kept: _Kept) -> _Kept:
    """The race less some paid attempts, and their duels."""
    agents = {agent for agent, payment in kept.payments.items() if payment in payments}
    return kept._replace(
        attempts=[attempt for attempt in kept.attempts if attempt.agent not in agents],
        duels=[duel for duel in kept.duels if agents.isdisjoint(duel.agents)],
    )


def _key(attempt: Attempt) -> Hashable:
    return attempt.contestant or _description(attempt)


def _description(attempt: Attempt) -> Hashable:
    """All that a run from before identities tells of an entry."""
    return attempt.agent, attempt.kind, attempt.cli, attempt.model, attempt.effort, *attempt.variant_files


def _tell_apart(contestants: Sequence[PooledContestant]) -> None:
    """Give contestants that share a name one each, such as `claude@3fa2c1`."""
    bearers = Counter(contestant.name for contestant in contestants)
    given: Counter[str] = Counter()
    for contestant in contestants:
        name = contestant.name
        if bearers[name] > 1:
            name = f"{name}@{contestant.id[:_ID_LENGTH]}"
        given[name] += 1
        contestant.name = name if given[name] == 1 else f"{name}-{given[name]}"
        contestant.known_as.add(contestant.name)


def _chosen(contestants: Sequence[PooledContestant], names: Sequence[str]) -> set[PooledContestant]:
    """Every contestant that has had one of these names; all of them if there is no name."""
    if not names:
        return set(contestants)
    chosen: set[PooledContestant] = set()
    for name in names:
        bearers = [contestant for contestant in contestants if name in contestant.known_as]
        if not bearers:
            known = sorted(contestant.name for contestant in contestants)
            fix = did_you_mean(name, known) if known else "race it first, with `pairmark compare`"
            raise PairmarkError(f"no stored run has a result of `{name}`: {fix}")
        chosen.update(bearers)
    return chosen


def _under_pool_names(kept: _Kept, chosen: set[PooledContestant]) -> PooledRace:
    race = kept.race
    names = {old: contestant.name for old, contestant in kept.contestants.items() if contestant in chosen}
    entrants = [attempt for attempt in race.attempts if attempt.agent in names]
    attempts = [attempt for attempt in kept.attempts if attempt.agent in names]
    # Two names for one contestant can have a duel, which says nothing of it.
    duels = [duel for duel in kept.duels if len({names[name] for name in duel.agents if name in names}) == 2]
    if any(old != new for old, new in names.items()):
        entrants = [attempt.but(agent=names[attempt.agent]) for attempt in entrants]
        attempts = [attempt.but(agent=names[attempt.agent]) for attempt in attempts]
        duels = [_renamed(duel, names) for duel in duels]
    conditions = _conditions(race, entrants)
    unavailable = [names[name] for name in kept.unavailable if name in names]
    whole = Counted(kept.task, kept.base_red, entrants, attempts, duels, conditions, unavailable)
    return PooledRace(kept.run, race, whole)


def _renamed(duel: Duel, names: Mapping[str, str]) -> Duel:
    """The duel under other names. Its opinions keep theirs, which are only compared with each other."""
    agents = [names[name] for name in duel.agents]
    return duel.but(agents=agents, winner=names.get(duel.winner or ""))


def _conditions(race: Race, attempts: Sequence[Attempt]) -> Hashable:
    """What must be equal for attempts of two races to be compared: what they were given, and their grader."""
    if attempts and attempts[0].conditions:
        graders = (attempt.grader for attempt in race.attempts if attempt.available)
        return attempts[0].conditions, next(graders, None)
    # Before identities, a race's fingerprint covered its whole task, the entries included.
    return race.fingerprint, race.base.tree if race.base else None
