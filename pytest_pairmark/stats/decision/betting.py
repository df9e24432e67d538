"""Evidence about a mean that stays valid however often one looks at it.

A gambler starts with 1 and, on each task, stakes a fixed share of their wealth on the difference being
above some level. If its true mean is not above that level, the chance that their wealth ever reaches
`x` is at most `1 / x` (Ville's inequality). The wealth is called an e-value, and here "evidence".
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

# The share of wealth at stake, and the part of the starting wealth that is bet in this way.
# Large stakes find a clear gap soon. Small ones make sure that any gap is found in the end.
ANY_GAP = {0.05: 0.01, 0.15: 0.03, 0.3: 0.10, 0.45: 0.22, 0.6: 0.26, 0.75: 0.22, 0.92: 0.16}
# Close agents tie on most tasks, and a tie pays a bet on being within the margin. So half goes on one high
# stake. The other half is bet as above: this never has less than half of what `ANY_GAP` has.
MOSTLY_TIES = {stake: weight / 2 for stake, weight in ANY_GAP.items()} | {0.75: ANY_GAP[0.75] / 2 + 0.5}
LARGEST_EXPONENT = 600.0  # keeps the wealth a finite number
MOST_TASKS = 100_000  # a forecast gives up beyond this


class Bet(NamedTuple):
    """The claim that a true mean is above a level, and the evidence at which it counts as shown."""

    above: float
    needed: float
    stakes: Mapping[float, float] = ANY_GAP


class Differences:
    """One number between -1 and 1 for each task. Their order does not matter."""

    def __init__(self) -> None:
        self.tasks = 0
        self._counts: dict[float, int] = defaultdict(int)
        self._sum = 0.0
        self._sum_of_squares = 0.0

    def add(self, difference: float, tasks: int = 1) -> None:
        self.tasks += tasks
        self._counts[difference] += tasks
        if difference:
            self._sum += difference * tasks
            self._sum_of_squares += difference * difference * tasks

    def plus(self, difference: float, tasks: int) -> "Differences":
        """A copy with some more tasks, which all have this difference."""
        copy = Differences()
        for value, count in (*self._counts.items(), (difference, tasks)):
            copy.add(value, count)
        return copy

    @property
    def mean(self) -> float:
        # Rounded, so that thirds which cancel give exactly 0.
        return round(self._sum / self.tasks, 12) + 0.0

    def evidence(self, bet: Bet) -> float:
        """What the bet has made of 1."""
        return _wealth(bet, self._growths(bet))

    def shows(self, bet: Bet) -> bool:
        """Whether the bet has reached the evidence that it needs."""
        above = bet.above
        lead = self._sum - above * self.tasks
        if lead <= 0:
            return False
        # No stake can grow the wealth by more than exp(lead² / (spread * (1 + above))). This is cheap to
        # work out, and settles most calls.
        spread = self._sum_of_squares - 2 * above * self._sum + above * above * self.tasks
        if lead * lead < math.log(bet.needed) * spread * (1 + above):
            return False
        return self.evidence(bet) >= bet.needed

    def lower_bound(self, bet_on: Callable[[float], Bet], decimals: int) -> float:
        """The highest level that the true mean is shown to be above, given the bet on each level."""
        shown, not_shown = -1.0, self.mean
        while not_shown - shown > 0.4 / 10**decimals:
            level = (shown + not_shown) / 2
            if self.shows(bet_on(level)):
                shown = level
            else:
                not_shown = level
        return round(shown, decimals) + 0.0

    def tasks_to_show(self, bet: Bet) -> int | None:
        """How many more tasks like these it would take. None if no number of them would do."""
        if self.mean <= bet.above:
            return None
        growths = self._growths(bet)
        return fewest(lambda more: _wealth(bet, growths, times=1 + more / self.tasks) >= bet.needed)

    def would_show_if_level(self, bet: Bet, more: int) -> bool:
        """Whether so many more tasks would do, if they split as often as these did, but evenly."""
        level = Differences()
        for value, count in self._counts.items():
            level.add(value, count)
            level.add(-value, count)
        growths = zip(self._growths(bet), level._growths(bet), strict=True)
        return _wealth(bet, [so_far + later * more / level.tasks for so_far, later in growths]) >= bet.needed

    def _growths(self, bet: Bet) -> list[float]:
        """For each size of stake, the logarithm of what it has made of 1."""
        # Scaled so that the worst result, -1, loses the whole stake and no more.
        gains = [((value - bet.above) / (1 + bet.above), count) for value, count in self._counts.items()]
        return [sum([count * math.log1p(stake * gain) for gain, count in gains]) for stake in bet.stakes]


def _wealth(bet: Bet, growths: Sequence[float], times: float = 1) -> float:
    """The wealth of all the stakes together, had each task been seen `times` times."""
    total = 0.0
    for weight, growth in zip(bet.stakes.values(), growths, strict=True):
        total += weight * math.exp(min(growth * times, LARGEST_EXPONENT))
    return total


def fewest(is_enough: Callable[[int], bool]) -> int | None:
    """The least number of tasks that is enough. None if even `MOST_TASKS` are not."""
    if is_enough(0):
        return 0
    more = bisect_left(range(MOST_TASKS), True, key=is_enough)
    return more if more < MOST_TASKS else None
