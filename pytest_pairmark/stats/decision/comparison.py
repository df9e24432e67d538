"""The rules of the decision, over plain numbers. docs/decision.md says why they are sound."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, permutations
from typing import NamedTuple

from ...model.standings import CostUnit, DecisionState
from ..statistics import ALPHA
from .betting import MOSTLY_TIES, Bet
from .matchup import Matchup, Score, cost_unit

# One task's scores: by contestant, for each set of conditions under which it was attempted, oldest first.
TaskScores = Sequence[Mapping[str, Score]]

LEAST_SOLVE_RATE = 0.1  # nobody who solves less is recommended
_CLEARLY_FASTER = 0.9  # times vary with the machine's load, so a smaller difference breaks no tie


class Bets(NamedTuple):
    """What each claim about one pair needs."""

    solves_more: Bet
    within_margin: Bet
    costs_less: float


@cache
def bets_among(contestants: int, margin: float) -> Bets:
    """The 5% of wrong answers, shared out among the rivals of whoever is truly best.

    One that is over the margin behind is named only if it wins `within_margin` against the best, or if
    some rival wins `solves_more` against the best. Whoever wins the second has won the first, so a rival
    needs one share for both.
    """
    rivals = max(1, contestants - 1)
    return Bets(
        solves_more=Bet(0, 2 * rivals / ALPHA),
        within_margin=Bet(-margin, rivals / ALPHA, MOSTLY_TIES),
        costs_less=(rivals + 1) * rivals / (0.2 * ALPHA),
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
        self.solved_by_all = 0
        self.solved_by_none = 0
        self.lost: Counter[str] = Counter()  # by contestant, the tasks on which only its rivals raced
        self.matchups: dict[tuple[str, str], Matchup] = {}  # each pair that met, both ways round
        self._with_lost_tasks: dict[tuple[str, str], Matchup] = defaultdict(Matchup)  # met or not

    def enter(self, contestant: str) -> None:
        if contestant not in self.contestants:
            self.contestants.append(contestant)

    def without(self, names: Container[str]) -> list[str]:
        """The other contestants."""
        return [name for name in self.contestants if name not in names]

    def add(self, task: TaskScores) -> None:
        """Count one task, whose contestants have been entered."""
        shares, lost = set(), set()
        for pair, (own, rival) in _meetings(task).items():
            matchup = self._with_lost_tasks[pair]
            matchup.add(own, rival)
            if own.lost:
                lost.add(pair[0])
            elif not rival.lost:
                self.matchups[pair] = matchup
                shares.add(own.solved)
        for name in sorted(lost):
            self.lost[name] += 1
        self.tasks += bool(shares)
        self.solved_by_all += shares == {1}
        self.solved_by_none += shares == {0}

    @property
    def bets(self) -> Bets:
        return bets_among(len(self.contestants), self.margin)

    def finding(self) -> Conclusion:
        """The answer that the tasks so far allow."""
        beaten = self.beaten()
        unbeaten = self.without(beaten)
        if beaten and len(unbeaten) == 1:
            better = Conclusion("better", unbeaten[0], [])
            if not self.strangers(unbeaten[0]) and not self.speaks_against(better):
                return better
        dropped = [name for name in self.contestants if name in beaten and self._is_out(name, beaten)]
        remaining = self.without(dropped)
        safe = [name for name in remaining if self._is_safe(name, remaining)]
        if not safe:
            return Conclusion("undecided", None, dropped)
        for name in safe:
            if self._is_shown_cheaper(name, remaining):
                return Conclusion("cheaper", name, dropped)
        return Conclusion("safe", self.preferred(safe), dropped)

    def speaks_against(self, finding: Conclusion) -> bool:
        """Whether the plain counts of these tasks contradict an answer, whatever any bet says."""
        assert finding.agent
        leads = [matchup.lead for matchup in self.against(finding.agent, self.contestants).values()]
        if not self.solves_enough(finding.agent):
            return True
        return min(leads) <= 0 if finding.state == "better" else min(leads) < -self.margin

    def solves_enough(self, name: str) -> bool:
        """Whether a contestant has solved more than next to nothing."""
        return any(
            each.rates[0] >= LEAST_SOLVE_RATE for each in self.against(name, self.contestants).values()
        )

    def beaten(self) -> dict[str, list[str]]:
        """For each contestant that is shown to solve less than some rivals, those rivals."""
        bet = self.bets.solves_more
        beaten: dict[str, list[str]] = {}
        for (name, rival), matchup in self.matchups.items():
            if matchup.solving.shows(bet):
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

    def preferred(self, equals: Sequence[str]) -> str:
        """Of contestants that would all do: the one that costs less, else the faster, else the one ahead."""
        unit = self.cost_unit(equals)

        def drawbacks(name: str) -> tuple[int, int, int, str]:
            rivals = [self.matchups[rival, name] for rival in self.against(name, equals)]
            cheaper = sum(rival.costs(unit).lower for rival in rivals) if unit else 0
            faster = sum((rival.time.ratio or 1) < _CLEARLY_FASTER for rival in rivals)
            return cheaper, faster, sum(rival.lead > 0 for rival in rivals), name

        return min(equals, key=drawbacks)

    def behind_at_worst(self, name: str, among: Iterable[str]) -> float:
        """How far a contestant may be behind any of these rivals. It is within the margin if it is safe."""
        bet = self.bets.within_margin
        matchups = self.against(name, among).values()
        bounds = [each.solving.lower_bound(lambda level: bet._replace(above=level), 4) for each in matchups]
        return 0.0 - min(bounds)

    def interval(self, name: str, rival: str, decimals: int = 4) -> tuple[float, float]:
        """An interval of about 95% for the difference in solve rates. It holds however often one looks."""
        low = self.matchups[name, rival].solving.lower_bound(self._bet_for_interval, decimals)
        high = -self.matchups[rival, name].solving.lower_bound(self._bet_for_interval, decimals)
        return low, high + 0.0

    def _bet_for_interval(self, level: float) -> Bet:
        """The bets of a decision between two, so that an interval agrees with it."""
        bets = bets_among(2, self.margin)
        if level <= -self.margin:
            return bets.within_margin._replace(above=level)
        if level >= self.margin:
            return Bet(level, 1 / (0.1 * ALPHA))
        return bets.solves_more._replace(above=level)

    def _is_out(self, name: str, beaten: Mapping[str, Sequence[str]]) -> bool:
        """Whether a beaten contestant trails all the unbeaten, and cannot be the cheaper choice either."""
        if self.strangers(name) or any(self.matchups[name, each].lead >= 0 for each in self.without(beaten)):
            return False
        for rival in beaten[name]:
            matchup = self.matchups[name, rival]
            unit = cost_unit([matchup])
            if unit is None or not matchup.costs(unit).lower:
                return True
            if self.matchups[rival, name].solving.shows(self.bets.solves_more._replace(above=self.margin)):
                return True
        return False

    def _is_safe(self, name: str, remaining: Sequence[str]) -> bool:
        """Whether a contestant is shown to be within the margin of each remaining rival."""
        matchups = self.against(name, remaining).values()
        return (
            all(each.solving.shows(self.bets.within_margin) for each in matchups)
            and not self.strangers(name)
            and not self.speaks_against(Conclusion("safe", name, []))
        )

    def _is_shown_cheaper(self, name: str, remaining: Sequence[str]) -> bool:
        unit, needed = self.cost_unit(remaining), self.bets.costs_less
        return unit is not None and all(
            each.costs(unit).shown_lower_in_total(needed)
            and each.costs(unit).shown_lower_by_task(each.tasks, needed)
            for each in self.against(name, remaining).values()
        )


def _meetings(task: TaskScores) -> dict[tuple[str, str], tuple[Score, Score]]:
    """The two scores of each pair, both ways round, under the newest conditions that both attempted."""
    attempted, lost_to_one = {}, {}
    for scores in task:
        for pair in permutations(scores, 2):
            own, rival = scores[pair[0]], scores[pair[1]]
            if not (own.lost or rival.lost):
                attempted[pair] = own, rival
            elif not (own.lost and rival.lost):
                lost_to_one[pair] = own, rival
    return lost_to_one | attempted


def _has_circle(beaten: Mapping[str, Sequence[str]]) -> bool:
    if len(beaten) < 2:
        return False
    try:
        TopologicalSorter(beaten).prepare()
    except CycleError:
        return True
    return False
