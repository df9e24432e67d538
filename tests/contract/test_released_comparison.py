"""A comparison that a release stored opens whole, gives its answer, and is never paid for again.

The sample is `pairmark compare good bad` on eight tasks, one of them mined, with a baseline of five
repeats. `history.fast-import` is the repo that it ran in. Never write these files again.
"""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

SAMPLE = Path(__file__).with_name("released") / "format-1" / "comparison"
(RUN,) = (SAMPLE / "runs").iterdir()
STORED = json.loads((RUN / "run.json").read_bytes())
NAMES_AN_AGENT = ("better", "safe")


@pytest.fixture
def stored(repo):
    history = (SAMPLE / "history.fast-import").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet", "--force"], cwd=repo.path, input=history, check=True)
    repo.git("reset", "--quiet", "--hard")
    shutil.copytree(SAMPLE / "races", repo.path / "races")
    shutil.copytree(SAMPLE / "runs", repo.path / ".pairmark/runs")
    repo.write({".pairmark/.gitignore": "*\n"})
    return repo


def holds(new, old):
    """Whether `new` has all that `old` has."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_it_opens_whole_and_its_patches_can_be_taken(stored):
    assert holds(stored.run.model_dump(mode="json"), STORED)
    assert stored.pairmark("report", "--markdown=../out.md", "--csv=../out.csv").ret == 0
    assert len(stored.read("../out.csv").splitlines()) == 1 + 16
    assert stored.pairmark("checkout", "good", "../tree", "--race=hello").ret == 0
    assert stored.pairmark("apply", "good", "--race=t3").ret == 0
    assert (stored.read("../tree/hello.sh"), stored.read("answer")) == ("echo hello\n", "3\n")


def test_standings_and_runs_give_its_decision(stored):
    standings = json.loads(stored.pairmark("standings", "--json").stdout.str())
    (listed,) = json.loads(stored.pairmark("runs", "--json").stdout.str())
    for decision in (STORED["standings"]["decision"], standings["decision"], listed["decision"]):
        assert (decision["agent"], decision["tasks"], decision["margin"]) == ("good", 8, 0.1)
        assert decision["state"] in NAMES_AN_AGENT
    figures = {each["agent"]: (each["solve_rate"], each["cost_per_solved"]) for each in standings["agents"]}
    assert figures == {"good": (1, 0.25), "bad": (0, None)}


def test_a_new_compare_reuses_it_and_calls_no_agent(stored):
    result = stored.pairmark("compare", "good", "bad", "--yes")
    run = stored.run
    decision = run.standings.decision
    assert (result.ret, result.outlines[-1], stored.note("calls")) == (0, decision.reason, [])
    assert (run.id != RUN.name, decision.agent, decision.state in NAMES_AN_AGENT) == (True, "good", True)
    assert {(each.agent, each.solved, each.reused_from) for race in run.races for each in race.attempts} == {
        ("good", True, RUN.name),
        ("bad", False, RUN.name),
    }


def test_its_mined_task_is_reused_and_still_valid(stored):
    stored.pytest("races/mined", "--pairmark-reuse").assert_outcomes(passed=1)
    (race,) = stored.run.races
    assert (race.winner, [each.reused_from for each in race.attempts]) == ("good", [RUN.name, RUN.name])
    assert stored.pairmark("validate", "--runs=1", "races/mined").ret == 0


def test_its_baseline_matches_its_tasks_and_knows_their_parts_and_costs(stored):
    stored.write({"races/t1.yaml": stored.read("races/t1.yaml").replace("Make", "Please. Make")})
    gate_flags = [
        "--pairmark-baseline=races/_baseline.json",
        "--pairmark-gate=exact",
        "--pairmark-gate-cost=2",
    ]
    result = stored.pytest("races", "--pairmark-seal=false", *gate_flags)
    gate = stored.run.gate
    assert (result.ret, gate.outcome, gate.new, gate.missing, gate.changed) == (0, "passed", [], [], ["t1"])
    assert "prompt" in gate.message
