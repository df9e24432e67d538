"""Intervals and tests, over plain numbers."""

import math
from collections.abc import Sequence
from statistics import NormalDist

ALPHA = 0.05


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
    low = 0.0 if solved == 0 else (centre - spread) / (tasks + z * z)
    high = 1.0 if solved == tasks else (centre + spread) / (tasks + z * z)
    return low, high


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted = list(p_values)
    smallest_first = sorted(range(len(p_values)), key=p_values.__getitem__)
    highest = 0.0
    for rank, index in enumerate(smallest_first):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, highest)
    return adjusted


def _critical_z(alpha: float) -> float:
    return NormalDist().inv_cdf(1 - alpha / 2)
