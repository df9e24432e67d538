"""Which duels and attempts count in a statistic."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from ..model import Attempt, Duel, Race


class Counted(NamedTuple):
    """What counts of one race."""

    task: str
    base_red: bool
    entrants: list[Attempt]  # all its attempts, which tell who took part
    attempts: list[Attempt]
    duels: list[Duel]
    conditions: object = None  # two attempts at one task are compared only if this is equal
    # For the decision alone, which holds a task that was lost to an outage against any claim.
    unavailable: Sequence[str] = ()
    unopposed: Sequence[Attempt] = ()  # those whose rivals were all unavailable


def counted(race: Race) -> Counted:
    """What counts of a race."""
    duels = counted_duels(race)
    whole = Counted(race.task, race.base_red, race.attempts, _with_a_contest(race, duels), duels)
    ended = [attempt for attempt in race.attempts if not attempt.interrupted]
    unavailable = [attempt.agent for attempt in ended if not attempt.available]
    if _cut_short(race) or not unavailable:
        return whole
    contested = {attempt.agent for attempt in whole.attempts}
    unopposed = [attempt for attempt in ended if attempt.available and attempt.agent not in contested]
    return whole._replace(unavailable=unavailable, unopposed=unopposed)


_Race = TypeVar("_Race", Race, Counted)


def by_task(races: Iterable[_Race]) -> dict[str, list[_Race]]:
    grouped: dict[str, list[_Race]] = defaultdict(list)
    for race in races:
        grouped[race.task].append(race)
    return dict(grouped)


def counted_duels(race: Race) -> list[Duel]:
    """The duels that were a fair contest."""
    if _cut_short(race):
        return []
    interrupted = {attempt.agent for attempt in race.attempts if attempt.interrupted}
    contests = [duel for duel in race.duels if duel.result != "no_contest"]
    return [duel for duel in contests if interrupted.isdisjoint(duel.agents)]


def counted_attempts(race: Race) -> list[Attempt]:
    """Those with a duel that counts, and a lone agent's. Never the gate's retries."""
    return _with_a_contest(race, counted_duels(race))


def _with_a_contest(race: Race, duels: list[Duel]) -> list[Attempt]:
    if _cut_short(race):
        return []
    fair = [attempt for attempt in race.attempts if attempt.available and not attempt.interrupted]
    if not race.duels:
        return fair
    contested = {agent for duel in duels for agent in duel.agents}
    return [attempt for attempt in fair if attempt.agent in contested]


def _cut_short(race: Race) -> bool:
    """Its attempts may never have been checked, and would then pass for "green, unproven"."""
    return race.outcome in ("error", "skipped") and not race.assessed
