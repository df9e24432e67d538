"""The attempts of many stored runs as one body of evidence, in which each paid attempt counts once."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import PairmarkError, did_you_mean
from ..model import Attempt, Duel, Race, Run
from .counted import Counted, counted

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
    base_red: bool
    contestants: dict[str, PooledContestant]
    attempts: list[Attempt]
    duels: list[Duel]


def pool(runs: Sequence[Run], names: Sequence[str] = ()) -> list[PooledRace]:
    """Pool runs that are given oldest first. With `names`, keep only those contestants."""
    collector = _Collector(runs)
    # Newest first, so that the first copy of an attempt to be seen has its newest grade.
    kept = [collector.take(run, race) for run in reversed(runs) for race in reversed(run.races)]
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

    def take(self, run: Run, race: Race) -> _Kept:
        """What this race holds that no race given earlier did."""
        fair = counted(race)
        contestants: dict[str, PooledContestant] = {}
        payments: dict[str, Hashable] = {}  # of the attempts whose grade here is their newest
        attempts = []
        for attempt in fair.attempts:
            contestants[attempt.agent] = self._contestant(attempt)
            payment = self._payment(run, race, attempt)
            if payment not in self._graders:
                self._graders[payment] = attempt.grader
                attempts.append(attempt)
            if self._graders[payment] == attempt.grader:
                payments[attempt.agent] = payment
        duels = []
        for duel in fair.duels:
            sides = frozenset(map(payments.get, duel.agents))
            if None not in sides and sides not in self._duels:
                self._duels.add(sides)
                duels.append(duel)
        return _Kept(run.id, race, fair.base_red, contestants, attempts, duels)

    def _contestant(self, attempt: Attempt) -> PooledContestant:
        key = attempt.contestant or _description(attempt)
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
    return PooledRace(
        kept.run, race, Counted(race.task, kept.base_red, entrants, attempts, duels, conditions)
    )


def _renamed(duel: Duel, names: Mapping[str, str]) -> Duel:
    """The duel under other names. Its opinions keep theirs, which are only compared with each other."""
    agents = [names[name] for name in duel.agents]
    return duel.but(agents=agents, winner=names.get(duel.winner or ""))


def _conditions(race: Race, attempts: Sequence[Attempt]) -> Hashable:
    """What must be equal for attempts of two races to be compared: what they were given, and their grader."""
    if attempts and attempts[0].conditions:
        return attempts[0].conditions, attempts[0].grader
    # Before identities, a race's fingerprint covered its whole task, the entries included.
    return race.fingerprint, race.base.tree if race.base else None
