"""The exact gate and the cost gate, in real runs."""

import json

import pytest
from sample import FIX, WRONG

FILE = "../baseline.json"
SAVE, COMPARE = f"--pairmark-save-baseline={FILE}", f"--pairmark-baseline={FILE}"


def test_mode_exact_tries_again_until_chance_is_ruled_out(repo):
    repo.task({"a": FIX})
    repo.pytest("races", SAVE)
    baseline = json.loads(repo.read(FILE))
    baseline["tasks"]["task"]["agents"]["a"] = {"attempts": 4, "solved": 4}
    repo.write({FILE: json.dumps(baseline)})
    race = repo.race({"a": WRONG}, (), COMPARE)
    repo.result.assert_outcomes(failed=1, passed=1)
    repo.result.stdout.fnmatch_lines(["*tried up to 1 more time", "*gate* failed: *a (command) on task"])
    assert (len(race.retries), repo.run.gate.outcome) == (1, "failed")


def test_the_error_names_the_key_that_changed(repo):
    repo.task({"a": FIX})
    repo.pytest("races", SAVE, "--pairmark-repeat=1")
    repo.task({"a": FIX}, prompt="Make it forty-two.")
    repo.pytest("races", COMPARE).stderr.fnmatch_lines(["*changed since the baseline: task (prompt)*"])


@pytest.mark.thorough
def test_a_tenfold_cost_is_always_shown_and_fails_the_cost_gate(repo):
    def tasks(usd):
        work = f"""{FIX}; echo '{{"cost_usd": {usd}}}' > "$PAIRMARK_RESULT" """
        for number in range(5):
            repo.task({"a": work}, file=f"t{number}")

    tasks(0.1)
    repo.pytest("races", SAVE, "--pairmark-repeat=1")
    tasks(1)
    unlimited = repo.pytest("races", COMPARE)
    unlimited.assert_outcomes(passed=6)
    unlimited.stdout.fnmatch_lines(["*$0.10 a task before and $1.00 now, 10.00 times as much*"])
    repo.pytest("races", COMPARE, "--pairmark-gate-cost=2").assert_outcomes(passed=5, failed=1)
