"""CI goes red on a regression, and stays green otherwise."""

import json
from xml.etree import ElementTree

import pytest
from sample import FIX, WRONG

FILE = "../baseline.json"
SAVE, COMPARE = f"--pairmark-save-baseline={FILE}", f"--pairmark-baseline={FILE}"


def tasks(repo, work, count=1, **keys):
    for number in range(count):
        repo.task({"a": f'echo x >> "$OUTSIDE/calls"; {work}'}, file=f"t{number}", **keys)


@pytest.fixture
def baseline(repo):
    def save(count=1, work=FIX):
        tasks(repo, work, count)
        assert repo.pytest("races", SAVE).ret == 0
        (repo.outside / "calls").unlink()

    return save


def test_a_baseline_is_stable_and_a_partial_run_updates_only_what_it_ran(repo, baseline):
    baseline(2)
    first = repo.read(FILE)
    repo.pytest("races", SAVE).stdout.fnmatch_lines(["*fewer than three attempts*false alarms*"])
    assert repo.read(FILE) == first
    tasks(repo, WRONG, 2)
    repo.pytest("races/t1.yaml", SAVE, "--pairmark-repeat=3").stdout.no_fnmatch_line("*false alarms*")
    tallies = {name: task["agents"]["a"] for name, task in json.loads(repo.read(FILE))["tasks"].items()}
    assert tallies == {"t0": {"attempts": 1, "solved": 1}, "t1": {"attempts": 3, "solved": 0}}


@pytest.mark.parametrize("workers", [[], ["-n1"]])
@pytest.mark.thorough
def test_a_regression_fails_its_item_after_two_more_tries(repo, baseline, workers):
    baseline()
    tasks(repo, WRONG)
    result = repo.pytest("races", COMPARE, *workers)
    result.assert_outcomes(failed=1, passed=1)
    assert (result.ret, len(repo.note("calls")), repo.run.races[0].regressed) == (1, 3, ["a"])


def test_bad_luck_is_forgiven_and_the_further_try_is_in_no_standings(repo, baseline):
    baseline()
    tasks(repo, f'[ $(wc -l < "$OUTSIDE/calls") = 2 ] && {FIX}')
    repo.pytest("races", COMPARE).assert_outcomes(passed=2)
    assert (len(repo.note("calls")), repo.run.standings.agents[0].solve_rate) == (2, 0)


@pytest.mark.parametrize(("count", "workers", "fails"), [(4, [], False), (5, [], True), (5, ["-n2"], True)])
@pytest.mark.thorough
def test_mode_suite_fails_only_the_gate_and_only_when_the_test_does(repo, baseline, count, workers, fails):
    baseline(count)
    tasks(repo, WRONG, count)
    result = repo.pytest("races", COMPARE, "--pairmark-gate=suite", "--junitxml=../junit.xml", *workers)
    failed = ElementTree.parse(repo.path.parent / "junit.xml").findall(".//testcase[failure]")
    assert (result.ret, [case.get("name") for case in failed]) == (int(fails), ["[gate]"] * fails)
    assert len(repo.note("calls")) == count


@pytest.mark.thorough
def test_new_missing_changed_and_improved_tasks_are_listed_and_not_failed(repo, baseline):
    baseline(3, WRONG)
    tasks(repo, FIX)
    repo.task({"a": WRONG}, file="t1", prompt="Something else.")
    (repo.path / "races/t2.yaml").rename(repo.path / "races/t3.yaml")
    repo.commit({"notes.txt": "a new HEAD is what gets gated"})
    assert repo.pytest("races", COMPARE).ret == 0
    gate = repo.run.gate
    assert (gate.agents[0].improved, gate.changed, gate.missing, gate.new) == (["t0"], ["t1"], ["t2"], ["t3"])


def test_a_baseline_that_matches_nothing_is_an_error(repo, baseline):
    baseline()
    repo.task({"renamed": FIX}, file="t0")
    result = repo.pytest("races", COMPARE)
    result.assert_outcomes(errors=2)
    result.stdout.fnmatch_lines(["*not started, because the baseline matches no task and agent*"])


@pytest.mark.thorough
def test_an_unavailable_agent_is_an_error_and_never_a_regression(repo, baseline):
    baseline()
    before = repo.read(FILE)
    tasks(repo, "exit 75")
    assert "failed" not in repo.pytest("races", COMPARE, SAVE).parseoutcomes()
    assert (repo.run.races[0].outcome, repo.run.races[0].regressed, repo.read(FILE)) == ("error", [], before)


@pytest.mark.parametrize("content", [None, "", "{}", "<<<<<<< HEAD\n", '{"format": 2}'])
def test_a_bad_baseline_is_refused_before_anything_is_spent(repo, content):
    tasks(repo, FIX)
    if content is not None:
        repo.write({FILE: content})
    assert (repo.pytest("races", COMPARE).ret, repo.note("calls")) == (pytest.ExitCode.USAGE_ERROR, [])
