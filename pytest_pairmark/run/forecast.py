"""What a run is about to reuse and to pay for, and what that may take, going by stored attempts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from statistics import fmean

from ..model import Attempt, Race
from ..plan.coordinator import PlannedRace
from .admission import Admission


@dataclass(frozen=True)
class Estimate:
    """For all attempts of one contestant that are to be paid for. None where no stored attempt says."""

    agent: str
    attempts: int
    seconds: float | None
    tokens: float | None
    cost_usd: float | None


@dataclass(frozen=True)
class Forecast:
    races: int  # less those that a mark skips, and those that a resumed run has finished
    finished: int
    reused: list[datetime | None]  # when each stored attempt that stands in was made
    judge_calls: int
    estimates: list[Estimate]

    @property
    def agent_calls(self) -> int:
        return sum(estimate.attempts for estimate in self.estimates)


def forecast(admission: Admission, ended: Sequence[Race] = ()) -> Forecast:
    """For the whole run, or for what is left once some of its races have `ended`."""
    ended_ids = {race.id for race in ended}
    planned = [each for each in admission.planned.values() if each.identity and each.race.id not in ended_ids]
    to_race = [each for each in planned if not admission.finished_race(each)]
    calls: Counter[tuple[str, str]] = Counter()
    for each in to_race:
        assert each.identity
        calls.update((agent, each.identity.contestants[agent].identity) for agent in admission.to_call(each))
    history = _attempts_by_contestant(
        [*(race for run in admission.stored.others for race in run.races), *ended]
    )
    contestants = {
        one.identity: one for each in to_race if each.identity for one in each.identity.contestants.values()
    }
    for identity, contestant in contestants.items():  # another model's figures say little
        history[identity] = [
            each for each in history[identity] if not admission.stored.stale.why(each, contestant)
        ]
    return Forecast(
        races=len(to_race),
        finished=len(planned) - len(to_race),
        reused=[match.attempt.made for each in to_race for match in admission.stored.matches(each).values()],
        judge_calls=sum(_judge_calls(each, admission) for each in to_race),
        estimates=[
            _estimate(agent, count, history[contestant]) for (agent, contestant), count in calls.items()
        ],
    )


def _judge_calls(planned: PlannedRace, admission: Admission) -> int:
    """Count a call for each judge and duel, except for duels that these judges have seen before."""
    matches = admission.stored.matches(planned)
    duels = 0
    for a, b in combinations(planned.agents, 2):
        met_before = a in matches and b in matches and matches[a].race is matches[b].race
        if not (met_before and matches[a].race.judged_by == planned.race.judged_by):
            duels += 1
    return duels * planned.judges


def _attempts_by_contestant(races: Sequence[Race]) -> dict[str | None, list[Attempt]]:
    found: dict[str | None, list[Attempt]] = defaultdict(list)
    for attempt in (attempt for race in races for attempt in race.attempts):
        if attempt.available and not attempt.interrupted:
            found[attempt.contestant].append(attempt)
    return found


def _estimate(agent: str, count: int, history: Sequence[Attempt]) -> Estimate:
    paid = {(attempt.identity, attempt.made): attempt for attempt in history}.values()

    def total(figure: Callable[[Attempt], float | None]) -> float | None:
        known = [value for value in map(figure, paid) if value is not None]
        return fmean(known) * count if known else None

    return Estimate(
        agent=agent,
        attempts=count,
        seconds=total(lambda attempt: attempt.seconds),
        tokens=total(lambda attempt: attempt.tokens),
        cost_usd=total(lambda attempt: attempt.cost_usd),
    )
