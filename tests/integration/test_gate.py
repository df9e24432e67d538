"""CI goes red on a regression, and stays green otherwise."""

import json
import subprocess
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
    def save(count=1, work=FIX, repeat=None):
        tasks(repo, work, count)
        assert repo.pytest("races", SAVE, *([f"--pairmark-repeat={repeat}"] if repeat else [])).ret == 0
        (repo.outside / "calls").unlink()

    return save


@pytest.mark.thorough
def test_a_baseline_is_stable_and_a_partial_run_updates_only_what_it_ran(repo, baseline):
    baseline(2, repeat=1)
    first = repo.read(FILE)
    repo.pytest("races", SAVE, "--pairmark-repeat=1")
    assert repo.read(FILE) == first
    tasks(repo, WRONG, 2)
    repo.pytest("races/t1.yaml", SAVE).stdout.fnmatch_lines(["warning: no result could fail the gate*"])
    tallies = {name: task["agents"]["a"] for name, task in json.loads(repo.read(FILE))["tasks"].items()}
    assert tallies == {"t0": {"attempts": 1, "solved": 1}, "t1": {"attempts": 3, "solved": 0}}


@pytest.mark.parametrize("workers", [[], ["-n1"]])
@pytest.mark.thorough
def test_a_regression_fails_its_item_after_a_further_try(repo, baseline, workers):
    baseline()
    tasks(repo, WRONG)
    result = repo.pytest("races", COMPARE, *workers)
    result.assert_outcomes(failed=1, passed=1)
    assert (result.ret, len(repo.note("calls")), repo.run.races[0].regressed) == (1, 2, ["a"])


def test_bad_luck_is_forgiven_and_the_further_try_is_in_no_standings(repo, baseline):
    baseline()
    tasks(repo, f'[ $(wc -l < "$OUTSIDE/calls") = 2 ] && {FIX}')
    repo.pytest("races", COMPARE).assert_outcomes(passed=2)
    assert (len(repo.note("calls")), repo.run.standings.agents[0].solve_rate) == (2, 0)


@pytest.mark.parametrize("workers", [[], ["-n2"]])
@pytest.mark.thorough
def test_mode_suite_fails_only_the_gate(repo, baseline, workers):
    baseline(5, repeat=1)
    tasks(repo, WRONG, 5)
    result = repo.pytest("races", COMPARE, "--pairmark-gate=suite", "--junitxml=../junit.xml", *workers)
    failed = ElementTree.parse(repo.path.parent / "junit.xml").findall(".//testcase[failure]")
    assert (result.ret, [case.get("name") for case in failed]) == (1, ["[gate]"])
    assert len(repo.note("calls")) == 5


@pytest.mark.thorough
def test_new_missing_changed_and_improved_tasks_are_listed_and_not_failed(repo, baseline):
    repo.task({"a": FIX}, file="steady")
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
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*the baseline matches no task and agent*"])


def test_saving_repeats_a_task_for_the_gate_unless_it_has_a_repeat(repo):
    tasks(repo, FIX, 2)
    tasks(repo, FIX, repeat=1)
    repo.pytest("races", SAVE).stdout.fnmatch_lines(["*4 races planned: 4 agent calls*"])
    tallies = [task["agents"]["a"]["attempts"] for task in json.loads(repo.read(FILE))["tasks"].values()]
    assert (tallies, len(repo.note("calls"))) == ([1, 3], 4)


@pytest.mark.thorough
def test_saving_one_task_repeats_it_enough_for_all_and_a_cap_holds(repo):
    tasks(repo, f"""{FIX}; echo '{{"cost_usd": 1}}' > "$PAIRMARK_RESULT" """, 90)
    result = repo.pytest("races/t0.yaml", SAVE, "--pairmark-max-cost=2")
    result.stdout.fnmatch_lines(["*4 races planned: 4 agent calls*"])
    assert len(repo.note("calls")) == 2


@pytest.mark.parametrize("program", ["pytest", "pairmark"])
@pytest.mark.thorough
def test_a_gate_that_cannot_fail_spends_nothing_and_prints_the_command_that_mends_it(repo, baseline, program):
    baseline(3, repeat=1)
    repo.write({"pytest.ini": f"[pytest]\npairmark_baseline = {FILE}"})
    run = getattr(repo, program)
    refused = run("races" if program == "pytest" else "run")
    assert (refused.ret, repo.note("calls")) == (pytest.ExitCode.USAGE_ERROR, [])
    printed = refused.stderr.str().strip().splitlines()[-1]
    assert subprocess.run(printed, shell=True, cwd=repo.path).returncode == 0
    tasks(repo, WRONG)
    assert (repo.pytest("races").ret, repo.run.gate.outcome) == (1, "failed")


def test_a_gate_that_a_cap_cut_short_is_no_pass(repo, baseline):
    baseline()
    assert (repo.pytest("races", COMPARE, "--pairmark-max-tokens=0").ret, repo.run.gate.outcome) == (
        1,
        "error",
    )
    assert "the budget ran out" in repo.run.gate.message


def test_the_mode_task_is_refused_with_the_upgrade_step(repo):
    tasks(repo, FIX)
    repo.write({FILE: '{"tasks": {}}'})
    repo.pytest("races", COMPARE, "--pairmark-gate=task").stderr.fnmatch_lines(["*`task` is gone*again*"])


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
