"""The gate's modes, its header and its cost test, on made-up races."""

import random
from datetime import timedelta

import pytest
from made_up_races import STARTED, attempt, batch, race

from pytest_pairmark.stats.baseline import Baseline, load, save, updated
from pytest_pairmark.stats.exact import rise_test
from pytest_pairmark.stats.gate import gate
from pytest_pairmark.stats.gate_plan import GatePlan

SOLVES, FAILS = {"a": 1}, {"a": 0}


def baseline_of(tasks, attempts=1, agents=SOLVES):
    return updated(None, batch((tasks, agents)) * attempts)


def plan_of(tasks, attempts, mode, repeats=1, cost_limit=None):
    planned = [(each, ["a"]) for each in batch((tasks, SOLVES))] * repeats
    return GatePlan(baseline_of(tasks, attempts), mode, planned, cost_limit)


@pytest.mark.parametrize(
    ("mode", "tasks", "attempts", "repeats", "failures"),
    [
        ("task", 20, 1, 1, {"a": 3}),
        ("suite", 20, 5, 1, {}),
        ("exact", 1, 5, 1, {"a": 3}),
        ("exact", 20, 5, 1, {"a": 8}),
        ("exact", 20, 5, 3, {"a": 10}),
        ("exact", 20, 3, 1, {"a": 15}),
        ("exact", 21, 3, 1, {}),
        ("exact", 1, 1, 1, {}),
    ],
)
def test_the_failures_that_make_a_regression(mode, tasks, attempts, repeats, failures):
    assert plan_of(tasks, attempts, mode, repeats).failures_to_regress(race("t0", SOLVES)) == failures


def test_a_task_that_the_baseline_once_failed_is_never_tried_again():
    baseline = updated(None, [race("t0", SOLVES)] * 9 + [race("t0", FAILS)])
    now = race("t0", FAILS)
    assert GatePlan(baseline, "exact", [(now, ["a"])]).failures_to_regress(now) == {}


def test_the_suites_test_gets_what_the_single_tasks_leave():
    assert plan_of(20, 5, "exact").suite_level() == pytest.approx(0.05 - 20 / 1287)
    assert plan_of(20, 1, "exact").suite_level() == plan_of(20, 5, "task").suite_level() == 0.05


def test_the_header_of_mode_task_forecasts_false_alarms_over_5_percent():
    assert "false alarms in about 43%" in plan_of(13, 1, "task").header()[1]
    assert "--pairmark-gate exact" in plan_of(13, 1, "task").header()[1]
    assert len(plan_of(13, 5, "task").header()) == 1


def test_the_header_of_mode_exact_says_what_baseline_would_be_enough():
    (line,) = plan_of(20, 1, "exact").header()
    assert "too thin for any one task" in line
    assert "--pairmark-repeat 3 " in line
    assert plan_of(20, 3, "exact").header() == ["an agent that seems to regress is tried up to 14 more times"]


def test_the_header_says_when_the_cost_gate_cannot_fail():
    (line,) = plan_of(20, 1, "suite", cost_limit=2).header()
    assert "cannot fail" in line


def test_a_regression_fails_the_headline_and_only_its_own_item():
    now = race("t0", FAILS, regressed=["a"], retries=[attempt("a", 0)] * 2, outcome="failed")
    result = gate(baseline_of(1), [now], "task")
    assert (result.outcome, result.item_outcome) == ("failed", "passed")
    assert result.message.startswith("regressed in every try: a on t0\n")
    assert [(each.task, each.agent, each.failures) for each in result.regressions] == [("t0", "a", 3)]


def test_a_pass_names_a_fall_that_it_could_not_confirm():
    result = gate(baseline_of(3), batch((3, FAILS)), "suite")
    assert result.outcome == "passed"
    assert "a from 100% to 0%" in result.message.splitlines()[0]


def costing(usd, **fields):
    return {"a": {"cost_usd": usd, **fields}}


@pytest.mark.parametrize(
    ("tasks", "cost", "limit", "outcome"),
    [
        (5, 1.0, None, "passed"),
        (5, 1.0, 2, "failed"),
        (4, 1.0, 2, "passed"),
        (20, 0.15, 2, "passed"),
        (20, 0.07, 0.7, "passed"),
    ],
)
def test_the_cost_gate_fails_a_rise_that_is_shown_to_be_over_its_limit(tasks, cost, limit, outcome):
    result = gate(baseline_of(tasks, agents=costing(0.1)), batch((tasks, costing(cost))), "exact", limit)
    assert (result.outcome, result.item_outcome) == (outcome, outcome)
    assert f"{cost / 0.1:.2f} times as much" in result.message


def test_cost_is_compared_in_tokens_only_within_one_cli():
    before = baseline_of(5, agents={"a": {"context_tokens": 90, "output_tokens": 10}})
    tenfold = {"context_tokens": 900, "output_tokens": 100}
    assert gate(before, batch((5, {"a": tenfold})), "suite", 2).outcome == "failed"
    result = gate(before, batch((5, {"a": tenfold | {"cli": "other"}})), "suite", 2)
    assert (result.outcome, result.agents[0].cost) == ("passed", None)
    assert "the cost of a is not gated" in result.message


def test_an_unchanged_cost_raises_at_most_5_percent_false_alarms():
    dice = random.Random(1)

    def rise():
        return dice.lognormvariate(0, 1) * (dice.lognormvariate(0, 0.5) - dice.lognormvariate(0, 0.5))

    assert sum(rise_test([rise() for _ in range(8)]) < 0.05 for _ in range(1000)) <= 60


def test_a_new_model_is_named_with_the_baselines_date():
    result = gate(
        baseline_of(1, agents=costing(1.0, model="m1")), batch((1, costing(1.0, model="m2"))), "task"
    )
    assert "a was m1 on 2030-05-17, and is m2 now" in result.message


@pytest.mark.parametrize(
    ("stored_parts", "line"), [({"prompt": "1", "hidden": "2"}, "t1 (hidden)"), ({}, "t1")]
)
def test_a_changed_task_names_its_key_where_the_baseline_can_tell(stored_parts, line):
    baseline = updated(None, [race("t0", SOLVES), race("t1", SOLVES, task_parts=stored_parts)])
    changed = race("t1", SOLVES, task_fingerprint="other", task_parts={"prompt": "1", "hidden": "3"})
    result = gate(baseline, [race("t0", SOLVES), changed], "task")
    assert f"changed tasks, not gated: {line}" in result.message.splitlines()


def test_an_equal_result_keeps_its_date_and_a_new_one_does_not(tmp_path):
    first = baseline_of(1, agents=costing(0.1))
    save(first, tmp_path / "baseline.json")
    later = STARTED + timedelta(days=3)
    assert updated(load(tmp_path / "baseline.json"), [race("t0", costing(0.1), started=later)]) == first
    dearer = updated(first, [race("t0", costing(0.2), started=later)])
    assert dearer.tasks["t0"].details["a"].date == later.date()


def test_an_interrupted_attempt_is_in_no_baseline():
    assert baseline_of(1, agents={"a": {"interrupted": True}}) == Baseline(tasks={})
