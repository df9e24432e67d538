"""Intervals and exact tests, over plain numbers."""

import math
from collections.abc import Sequence
from functools import reduce
from statistics import NormalDist
from typing import NamedTuple

ALPHA = 0.05
# Differences of shares are weighed in sixtieths, which is exact for up to six attempts a side.
_STEPS = 60
_NEGLIGIBLE = 1e-13


class Change(NamedTuple):
    """One agent on one task, in the baseline and now."""

    solved_before: int
    attempts_before: int
    solved_now: int
    attempts_now: int

    @property
    def before(self) -> float:
        return self.solved_before / self.attempts_before

    @property
    def now(self) -> float:
        return self.solved_now / self.attempts_now


def known_mean(values: Sequence[float | None]) -> float | None:
    """The mean. None if any value is unknown."""
    total = 0.0
    for value in values:
        if value is None:
            return None
        total += value
    return total / len(values)


def roughly(number: int) -> int:
    """A count to two significant figures."""
    return round(number, 2 - len(str(number)))


def critical_t(freedom: int) -> float:
    """Student's two-sided 5% point, by a series that is within 3% from two degrees of freedom on."""
    z = _critical_z(ALPHA)
    first = (z**3 + z) / 4
    second = (5 * z**5 + 16 * z**3 + 3 * z) / 96
    third = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + first / freedom + second / freedom**2 + third / freedom**3


def wilson(solved: float, tasks: int) -> tuple[float, float]:
    """Wilson's 95% interval. `solved` is a sum of shares, so it may be a fraction."""
    z = _critical_z(ALPHA)
    centre = solved + z * z / 2
    spread = z * math.sqrt(solved * (tasks - solved) / tasks + z * z / 4)
    low, high = ((centre + side) / (tasks + z * z) for side in (-spread, spread))
    return 0.0 if solved == 0 else low, 1.0 if solved == tasks else high


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value."""
    decided = wins + losses
    ways = tail = 1
    for fewer in range(min(wins, losses)):
        ways = ways * (decided - fewer) // (fewer + 1)
        tail += ways
    return min(1.0, 2 * tail / (1 << decided))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted, highest = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def tasks_needed(wins: int, losses: int, ties: int, alpha: float = ALPHA) -> int:
    """Roughly how many more tasks the sign test needs, if they go as these did.

    With neither side ahead there is no lead to carry on, so it is the count if one side won them all.
    """
    z, decided, lead = _critical_z(alpha), wins + losses, abs(wins - losses)

    def enough(gain: float, handicap: int) -> int:
        """The least n with gain * n - handicap >= z * sqrt(n): the test's normal approximation."""
        return math.ceil(((z + math.sqrt(z * z + 4 * gain * handicap)) / (2 * gain)) ** 2)

    if not lead:
        return enough(1, decided + 1) - decided
    more_decided = max(1, enough(lead / decided, 1) - decided)
    return math.ceil(more_decided * (decided + ties) / decided)


def decline_test(changes: Sequence[Change]) -> float:
    """The gate's paired one-sided p-value, for "it solves less than it did".

    The stratified test keeps its level when the two sides have unequal repeats; the sign-flip test
    keeps one much-repeated task from speaking for the suite. A decline must convince both.
    With one attempt a side, each is the one-sided sign test.
    """
    moved = [change for change in changes if change.now != change.before]
    return max(_sign_flip_test(moved), _stratified_test(changes))


def _critical_z(alpha: float) -> float:
    return NormalDist().inv_cdf(1 - alpha / 2)


def _sign_flip_test(moved: Sequence[Change]) -> float:
    """The chance of gains this small, if each task were as likely to have moved the other way."""
    sizes = [max(1, round(abs(change.now - change.before) * _STEPS)) for change in moved]
    unit = math.gcd(*sizes) or 1
    gained = sum(size for size, change in zip(sizes, moved, strict=True) if change.now > change.before)
    flips = (_Chances(0, [0.5, *[0.0] * (size // unit - 1), 0.5]) for size in sorted(sizes))
    return reduce(_Chances.plus, flips, _Chances(0, [1.0])).at_most(gained // unit)


def _stratified_test(changes: Sequence[Change]) -> float:
    """The chance of solving this little now, if each task's successes fell on its attempts at random."""
    solved_now = sum(change.solved_now for change in changes)
    return _total([_hypergeometric(change) for change in changes]).at_most(solved_now)


class _Chances(NamedTuple):
    """The distribution of a whole number: the chances of `least`, `least + 1`, and so on."""

    least: int
    chances: list[float]

    def plus(self, other: "_Chances") -> "_Chances":
        width = len(self.chances)
        sums = [0.0] * (width + len(other.chances) - 1)
        for shift, weight in enumerate(other.chances):
            if weight:
                pairs = zip(sums[shift : shift + width], self.chances, strict=True)
                sums[shift : shift + width] = [so_far + weight * chance for so_far, chance in pairs]
        first = next(at for at, chance in enumerate(sums) if chance > _NEGLIGIBLE)
        while sums[-1] <= _NEGLIGIBLE:
            sums.pop()
        return _Chances(self.least + other.least + first, sums[first:])

    def at_most(self, value: int) -> float:
        # Taken from one, so that the tails cut off in `plus` can only raise a p-value.
        return max(0.0, 1 - math.fsum(self.chances[max(0, value + 1 - self.least) :]))


def _hypergeometric(change: Change) -> _Chances:
    solved, before, now = (
        change.solved_before + change.solved_now,
        change.attempts_before,
        change.attempts_now,
    )
    possible, ways = range(max(0, solved - before), min(solved, now) + 1), math.comb(before + now, solved)
    return _Chances(possible[0], [math.comb(now, k) * math.comb(before, solved - k) / ways for k in possible])


def _total(parts: Sequence[_Chances]) -> _Chances:
    """Summed by halves, which keeps the lists short until the last steps."""
    if len(parts) < 2:
        return parts[0] if parts else _Chances(0, [1.0])
    half = len(parts) // 2
    return _total(parts[:half]).plus(_total(parts[half:]))
