"""The gate's exact one-sided tests, over plain numbers."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

# Differences of shares are weighed in sixtieths, which is exact for up to six attempts a side.
_SHARE_STEPS = 60
_COST_STEPS = 12  # differences of costs, in twelfths of their mean size
_NEGLIGIBLE = 1e-13


class Shift(NamedTuple):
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


def decline_test(changes: Sequence[Shift]) -> float:
    """The paired p-value for "it solves less than it did".

    The stratified test keeps its level when the two sides have unequal repeats; the sign-flip test
    keeps one much-repeated task from speaking for the suite. A decline must convince both.
    With one attempt a side, each is the one-sided sign test.
    """
    falls = [change.before - change.now for change in changes]
    return max(_sign_flip_test(falls, 1 / _SHARE_STEPS), _stratified_test(changes))


def rise_test(rises: Sequence[float]) -> float:
    """The paired p-value for "these amounts, one for each task, are above 0 on average"."""
    typical = fmean(map(abs, rises))
    return _sign_flip_test(rises, typical / _COST_STEPS)


def _sign_flip_test(moves: Sequence[float], step: float) -> float:
    """The chance of a sum this high, if each task were as likely to have moved the other way."""
    moves = [move for move in moves if move]
    sizes = [max(1, round(abs(move) / step)) for move in moves]
    downward = sum(size for size, move in zip(sizes, moves, strict=True) if move < 0)
    unit = math.gcd(*sizes) or 1
    total = _ALWAYS_ZERO
    for size, count in sorted(Counter(sizes).items()):
        total = total.plus(_coins(size // unit, count))
    return total.at_most(downward // unit)


def _stratified_test(changes: Sequence[Shift]) -> float:
    """The chance of solving this little now, if each task's successes fell on its attempts at random."""
    solved_now = sum(change.solved_now for change in changes)
    parts = [_repeated(change, count) for change, count in Counter(changes).items()]
    return _total(parts).at_most(solved_now)


class _Distribution(NamedTuple):
    """Of a whole number: the chances of `least`, `least + 1`, and so on."""

    least: int
    chances: list[float]

    def plus(self, other: "_Distribution") -> "_Distribution":
        """The distribution of the sum of the two, less its negligible tails."""
        width = len(self.chances)
        sums = [0.0] * (width + len(other.chances) - 1)
        for shift, weight in enumerate(other.chances):
            if weight:
                pairs = zip(sums[shift : shift + width], self.chances, strict=True)
                sums[shift : shift + width] = [so_far + weight * chance for so_far, chance in pairs]
        first = next(at for at, chance in enumerate(sums) if chance > _NEGLIGIBLE)
        while sums[-1] <= _NEGLIGIBLE:
            sums.pop()
        return _Distribution(self.least + other.least + first, sums[first:])

    def at_most(self, value: int) -> float:
        """The chance of a number no higher than this."""
        higher = self.chances[max(0, value + 1 - self.least) :]
        # Taken from one, so that the tails cut off in `plus` can only raise a p-value.
        return max(0.0, 1 - math.fsum(higher))


_ALWAYS_ZERO = _Distribution(0, [1.0])


def _coins(size: int, count: int) -> _Distribution:
    """The sum of `count` coins, each of which gives 0 or `size`."""
    chances = [0.0] * (size * count + 1)
    chances[::size] = [math.comb(count, heads) / 2**count for heads in range(count + 1)]
    return _Distribution(0, chances)


@lru_cache(maxsize=1024)
def _repeated(change: Shift, count: int) -> _Distribution:
    """The sum over `count` tasks with the same tallies. Most tasks share theirs with many others."""
    return _total([_hypergeometric(change)] * count)


def _hypergeometric(change: Shift) -> _Distribution:
    """How many of a task's successes fall on today's attempts, if they fall at random."""
    solved = change.solved_before + change.solved_now
    before, now = change.attempts_before, change.attempts_now
    possible = range(max(0, solved - before), min(solved, now) + 1)
    ways = math.comb(before + now, solved)
    chances = [math.comb(now, k) * math.comb(before, solved - k) / ways for k in possible]
    return _Distribution(possible[0], chances)


def _total(parts: Sequence[_Distribution]) -> _Distribution:
    """Summed by halves, which keeps the lists short until the last steps."""
    if len(parts) < 2:
        return parts[0] if parts else _ALWAYS_ZERO
    half = len(parts) // 2
    return _total(parts[:half]).plus(_total(parts[half:]))
