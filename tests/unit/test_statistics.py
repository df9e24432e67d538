"""Intervals and tests, against known answers and scipy."""

import itertools
import random

import pytest
from scipy import stats

from pytest_pairmark.stats.gate.exact import Shift, decline_test
from pytest_pairmark.stats.statistics import holm, wilson


@pytest.mark.parametrize(
    ("solved", "interval"),
    [(325, (0.607193, 0.690520)), (299, (0.554434, 0.640071)), (353, (0.664617, 0.744242))],
)
def test_known_intervals(solved, interval):
    assert wilson(solved, 500) == pytest.approx(interval, abs=1e-6)


def test_intervals_agree_with_scipy():
    dice = random.Random(1)
    for _ in range(200):
        tasks = dice.randint(1, dice.choice([12, 2000]))
        solved = dice.randint(0, tasks)
        exact = stats.binomtest(solved, tasks)
        assert wilson(solved, tasks) == pytest.approx(tuple(exact.proportion_ci(method="wilson")))


def test_with_one_attempt_a_side_the_gates_test_is_the_one_sided_sign_test():
    for lost, gained in itertools.product(range(1, 9), range(6)):
        changes = [Shift(1, 1, 0, 1)] * lost + [Shift(0, 1, 1, 1)] * gained + [Shift(1, 1, 1, 1)] * 3
        assert decline_test(changes) == pytest.approx(
            stats.binomtest(gained, lost + gained, alternative="less").pvalue
        )


@pytest.mark.parametrize(("before", "now"), [(1, 1), (3, 3), (3, 1), (1, 3), (5, 1)])
def test_an_unchanged_agent_raises_at_most_5_percent_false_alarms(before, now):
    dice = random.Random(before * 10 + now)

    def task():
        chance = dice.betavariate(3, 0.7)  # lopsided, which misleads a plain sign test
        solved = [sum(dice.random() < chance for _ in range(attempts)) for attempts in (before, now)]
        return Shift(solved[0], before, solved[1], now)

    assert sum(decline_test([task() for _ in range(40)]) < 0.05 for _ in range(400)) <= 20


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
