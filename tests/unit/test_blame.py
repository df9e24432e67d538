"""Whose doing a failure is, with scripted runs."""

import random

import pytest

from pytest_pairmark.grading.blame import Inquiry
from pytest_pairmark.model import Case, CheckResult

TESTS = ("a", "b", "c")


class Code:
    """`fails(test, is_alone)` says how each test goes."""

    def __init__(self, fails):
        self.fails = fails
        self.whole_runs = 0

    def whole(self):
        self.whole_runs += 1
        return self._run(TESTS, is_alone=False)

    def only(self, tests):
        return self._run([case.id for case in tests], is_alone=True)

    def _run(self, names, is_alone):
        statuses = {name: "failed" if self.fails(name, is_alone) else "passed" for name in names}
        cases = [Case(id=name, file="test.py", status=status) for name, status in statuses.items()]
        return CheckResult("failed" if "failed" in statuses.values() else "passed", cases=cases)


def failing(*names):
    return Code(lambda name, is_alone: name in names)


def flaky(chance):
    return Code(lambda name, is_alone: name == "a" and chance.random() < 1 / 4)


def blame(patch, solution):
    first = patch.whole()
    return first if first.passed else Inquiry(patch, solution).blame(first).result


@pytest.mark.parametrize("has_solution", [True, False])
def test_a_test_that_fails_one_run_in_four_fails_a_right_patch_under_once_in_a_hundred(has_solution):
    chance = random.Random(1)
    patch, solution = flaky(chance), flaky(chance) if has_solution else None

    def is_failed():
        """With every run that a patch may get: the task's own tests, the checks and the put-back run."""
        own_tests = patch.only([Case(id="a", file="test.py", status="failed")])
        is_stopped = Inquiry(patch, solution).try_alone(own_tests) is None
        return is_stopped or not (blame(patch, solution).passed and blame(patch, solution).passed)

    assert sum(is_failed() for _ in range(5000)) < 50


def test_a_flaky_solution_seldom_excuses_a_wrong_patch():
    solution = flaky(random.Random(1))
    assert sum(blame(failing("a"), solution).passed for _ in range(2000)) <= 2


def test_a_failure_that_repeats_alone_costs_no_further_whole_run():
    patch, solution = failing("a"), failing()
    assert (blame(patch, solution).passed, patch.whole_runs, solution.whole_runs) == (False, 1, 0)


def test_a_test_that_the_patch_breaks_only_among_the_others_is_its_doing():
    assert not blame(Code(lambda name, is_alone: name == "b" and not is_alone), failing()).passed


def test_a_test_that_cannot_run_alone_is_not_taken_for_shared():
    assert not blame(failing("b"), Code(lambda name, is_alone: is_alone)).passed


def test_only_what_the_solution_fails_too_is_excused():
    result = blame(failing("b"), failing("b"))
    assert (result.passed, result.excused_tests) == (True, ["b"])
    assert not blame(failing("a", "b"), failing("b")).passed


def test_tests_that_take_turns_to_fail_have_each_passed():
    turns = iter("abab")
    patch = failing()
    patch.whole = lambda: failing(next(turns)).whole()
    result = blame(patch, None)
    assert (result.passed, result.flaky_tests) == (True, ["a", "b"])
