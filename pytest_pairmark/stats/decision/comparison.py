"""The rules of the decision, over plain numbers. docs/decision.md says why they are sound."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, permutations
from typing import NamedTuple

from ...model.standings import CostUnit, DecisionState
from ..statistics import ALPHA
from .matchup import Matchup, Score, cost_unit

# One task's scores: by contestant, for each set of conditions under which the task was attempted.
TaskScores = Sequence[Mapping[str, Score]]


class Needed(NamedTuple):
    """How much evidence each claim about one pair needs."""

    solves_more: float
    within_margin: float
    costs_less: float


@cache
def needed_among(contestants: int) -> Needed:
    """The 5% of wrong answers, shared out over the ways in which so many contestants can give one."""
    rivals = max(1, contestants - 1)
    # With more than two, half is set aside for the chance that the best one is dropped.
    for_cheaper = ALPHA if rivals == 1 else ALPHA / 2
    return Needed(
        solves_more=2 * rivals / ALPHA,
        within_margin=rivals / (0.9 * for_cheaper),
        costs_less=(rivals + 1) * rivals / (0.2 * for_cheaper),
    )


class Conclusion(NamedTuple):
    state: DecisionState
    agent: str | None
    dropped: list[str]  # those that cannot be the answer


class Comparison:
    """The matchups of some contestants, and what follows from them. The order of tasks does not matter."""

    def __init__(self, margin: float, contestants: Iterable[str] = ()) -> None:
        self.margin = margin
        self.contestants = list(dict.fromkeys(contestants))
        self.tasks = 0  # those on which at least two contestants met
        self.matchups: dict[tuple[str, str], Matchup] = {}  # each pair that met, both ways round

    def enter(self, contestant: str) -> None:
        if contestant not in self.contestants:
            self.contestants.append(contestant)

    def without(self, names: Container[str]) -> list[str]:
        """The other contestants."""
        return [name for name in self.contestants if name not in names]

    def add(self, task: TaskScores) -> None:
        """Count one task, whose contestants have been entered."""
        meetings = _meetings(task)
        for pair, own, rival in meetings:
            if pair not in self.matchups:
                self.matchups[pair] = Matchup()
            self.matchups[pair].add(own, rival)
        self.tasks += bool(meetings)

    @property
    def needed(self) -> Needed:
        return needed_among(len(self.contestants))

    def finding(self) -> Conclusion:
        """The answer that the tasks so far allow."""
        beaten = self.beaten()
        unbeaten = self.without(beaten)
        if beaten and len(unbeaten) == 1 and not self.strangers(unbeaten[0]):
            return Conclusion("better", unbeaten[0], [])
        dropped = [name for name in self.contestants if name in beaten and self._is_out(name, beaten[name])]
        remaining = self.without(dropped)
        if unit := self.cost_unit(remaining):
            for name in remaining:
                if self._is_shown_cheaper(name, remaining, unit):
                    return Conclusion("cheaper", name, dropped)
        return Conclusion("undecided", None, dropped)

    def beaten(self) -> dict[str, list[str]]:
        """For each contestant that is shown to solve less than some rivals, those rivals."""
        needed = self.needed.solves_more
        beaten: dict[str, list[str]] = {}
        for (name, rival), matchup in self.matchups.items():
            if matchup.solving.shows(0, needed):
                beaten.setdefault(rival, []).append(name)
        # Pairs that met on different tasks can beat each other in a circle, which shows nothing.
        return {} if _has_circle(beaten) else beaten

    def strangers(self, name: str) -> list[str]:
        """The rivals with which a contestant has no task in common."""
        return [rival for rival in self.contestants if rival != name and (name, rival) not in self.matchups]

    def against(self, name: str, among: Iterable[str]) -> dict[str, Matchup]:
        """A contestant's matchups with those of these rivals that it has met."""
        return {rival: self.matchups[name, rival] for rival in among if (name, rival) in self.matchups}

    def cost_unit(self, among: Sequence[str]) -> CostUnit | None:
        """The unit in which all of these contestants can be compared, if there is one."""
        pairs = [pair for pair in combinations(among, 2) if pair in self.matchups]
        return cost_unit([self.matchups[pair] for pair in pairs])

    def _is_out(self, name: str, beaten_by: Sequence[str]) -> bool:
        """Whether a beaten contestant cannot be the cheaper choice either."""
        if self.strangers(name):
            return False
        for rival in beaten_by:
            matchup = self.matchups[name, rival]
            unit = cost_unit([matchup])
            if unit is None or not matchup.costs(unit).lower:
                return True
            if self.matchups[rival, name].solving.shows(self.margin, self.needed.solves_more):
                return True
        return False

    def _is_shown_cheaper(self, name: str, remaining: Sequence[str], unit: CostUnit) -> bool:
        """Whether a contestant is shown to be within the margin of each rival, and to cost less."""
        matchups = self.against(name, remaining).values()
        if not matchups or len(matchups) < len(remaining) - 1:
            return False
        needed = self.needed
        return all(
            each.costs(unit).shown_lower_in_total(needed.costs_less)
            and each.solving.shows(-self.margin, needed.within_margin)
            and each.costs(unit).shown_lower_by_task(each.tasks, needed.costs_less)
            for each in matchups
        )

    def interval(self, name: str, rival: str, decimals: int = 4) -> tuple[float, float]:
        """A 95% interval of the difference in solve rates, which holds after every task at once."""
        low = self.matchups[name, rival].solving.lower_bound(self._needed_for_interval, decimals)
        high = -self.matchups[rival, name].solving.lower_bound(self._needed_for_interval, decimals)
        return low, high + 0.0

    def _needed_for_interval(self, level: float) -> float:
        """Each level has 5% for its two sides, split as the decision does, so that the two agree."""
        if level <= -self.margin:
            return 1 / (0.9 * ALPHA)
        if level >= self.margin:
            return 1 / (0.1 * ALPHA)
        return 2 / ALPHA


def _meetings(task: TaskScores) -> list[tuple[tuple[str, str], Score, Score]]:
    """Each pair that attempted the task under equal conditions, both ways round, with its two scores."""
    if len(task) == 1:
        scores = task[0]
        return [(pair, scores[pair[0]], scores[pair[1]]) for pair in permutations(scores, 2)]
    shared: dict[tuple[str, str], list[tuple[Score, Score]]] = defaultdict(list)
    for scores in task:
        for name, rival in permutations(scores, 2):
            shared[name, rival].append((scores[name], scores[rival]))
    meetings = []
    for pair, both in shared.items():
        own_scores, rival_scores = zip(*both, strict=True)
        meetings.append((pair, Score.mean(own_scores), Score.mean(rival_scores)))
    return meetings


def _has_circle(beaten: Mapping[str, Sequence[str]]) -> bool:
    if len(beaten) < 2:
        return False
    try:
        TopologicalSorter(beaten).prepare()
    except CycleError:
        return True
    return False
