"""What a race says when its checks cannot tell all that they should."""

import pytest
from runner_projects import package, use
from sample import FIX, unless_missing

from pytest_pairmark.sandbox import backend

UNIT = """
import unittest
class T(unittest.TestCase):
    def test(self):
        assert "42" in open("answer").read()
"""


@pytest.mark.thorough
def test_a_detected_linter_that_is_not_installed_is_left_out(repo, monkeypatch):
    use(monkeypatch, "npm")
    repo.commit(
        {"package.json": package("grep 42 answer").replace('"test"', '"lint": "absent-linter", "test"')}
    )
    race = repo.race({"a": FIX}, checks=None)
    assert ([check.name for check in race.attempts[0].checks], race.attempts[0].solved) == (["test"], True)
    assert "Check `lint` is left out, because what `npm run lint` runs is not installed." in race.notes
    assert any(note.startswith("Check `test` gave no per-test results") for note in race.notes)


def test_ill_formed_results_are_named_on_the_base_and_fail_a_patch(repo):
    check = {"run": "echo '<testsuite' > out.xml; grep 42 answer", "junit": "out.xml"}
    race = repo.race({"a": FIX}, checks={"test": check})
    assert any(note.startswith("Check `test` on the base: out.xml is ill-formed") for note in race.notes)
    assert "left no per-test results: out.xml is ill-formed" in race.attempts[0].checks[0].note


def test_the_users_pytest_options_are_named_where_python_tests_fail_without_them(repo, monkeypatch):
    repo.commit({"test_a.py": UNIT})
    monkeypatch.setenv("PYTEST_ADDOPTS", "-q")
    race = repo.race({"a": FIX}, checks={"test": "python -m unittest"})
    assert any("PYTEST_ADDOPTS" in note for note in race.notes)


def test_a_test_that_runs_from_build_output_is_put_back_by_its_source(repo):
    repo.commit({"tests/test_a.py": UNIT})
    check = "mkdir built; cp tests/* built; python -m unittest discover built"
    race = repo.race(
        {"rewrites": "sed s/42/41/ tests/test_a.py > new; mv new tests/test_a.py", "fixes": FIX},
        checks={"test": check},
    )
    assert [attempt.solved for attempt in race.attempts] == [False, True]


def test_a_check_reports_its_tests_from_inside_a_seal(repo):
    if not backend().works:
        unless_missing(backend().cause)
    repo.commit({"test_a.py": UNIT})
    race = repo.race({"a": FIX}, checks={"test": "python -m unittest"}, seal="auto")
    assert (race.base_checks[0].failed_tests, race.attempts[0].solved) == (["test_a.py::T::test"], True)
