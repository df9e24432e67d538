"""The gate's modes, its header and its cost test, on made-up races."""

import random
from datetime import timedelta

import pytest
from made_up_races import STARTED, attempt, batch, race

from pytest_pairmark.model import Gate
from pytest_pairmark.stats.gate.baseline import Baseline, load, save, updated
from pytest_pairmark.stats.gate.exact import rise_test
from pytest_pairmark.stats.gate.plan import GatePlan, enough_attempts, exact_failures, exact_suite_level
from pytest_pairmark.stats.gate.result import gate

SOLVES, FAILS = {"a": 1}, {"a": 0}


def baseline_of(tasks, attempts=1, agents=SOLVES):
    return updated(None, batch((tasks, agents)) * attempts)


def plan_of(tasks, attempts, mode, repeats=1, cost_limit=None):
    planned = [(each, ["a"]) for each in batch((tasks, SOLVES))] * repeats
    return GatePlan(baseline_of(tasks, attempts), mode, planned, cost_limit)


@pytest.mark.parametrize(
    ("mode", "tasks", "attempts", "repeats", "failures"),
    [
        ("suite", 20, 5, 1, {}),
        ("exact", 1, 5, 1, {"a": 2}),
        ("exact", 20, 5, 1, {"a": 5}),
        ("exact", 20, 5, 3, {"a": 7}),
        ("exact", 20, 3, 1, {"a": 9}),
        ("exact", 100, 3, 1, {}),
        ("exact", 2, 1, 1, {"a": 15}),
        ("exact", 3, 1, 1, {}),
    ],
)
def test_the_failures_that_make_a_regression(mode, tasks, attempts, repeats, failures):
    assert plan_of(tasks, attempts, mode, repeats).failures_to_regress(race("t0", SOLVES)) == failures


def test_a_task_that_the_baseline_once_failed_is_never_tried_again():
    baseline = updated(None, [race("t0", SOLVES)] * 9 + [race("t0", FAILS)])
    now = race("t0", FAILS)
    assert GatePlan(baseline, "exact", [(now, ["a"])]).failures_to_regress(now) == {}


def test_the_suites_test_gets_what_the_single_tasks_leave():
    assert plan_of(20, 5, "exact").suite_level() == pytest.approx(0.05 - 20 / 2**10)
    assert plan_of(20, 1, "exact").suite_level() == plan_of(20, 5, "suite").suite_level() == 0.05


@pytest.mark.parametrize("tasks", [1, 2, 4, 5, 20, 83, 84, 500])
def test_at_no_solve_rate_do_single_tasks_raise_over_5_percent_false_alarms(tasks):
    attempts = enough_attempts(tasks)
    failures = exact_failures(attempts, tasks, tasks)
    worst = max((rate / 1000) ** attempts * (1 - rate / 1000) ** failures for rate in range(1001))
    assert tasks * worst + exact_suite_level([attempts] * tasks, tasks) <= 0.05 + 1e-12
    assert exact_suite_level([attempts] * tasks, tasks) >= (0.025 if tasks >= 5 else 0)


def test_the_header_says_what_the_baseline_is_too_thin_for():
    (line,) = plan_of(20, 1, "exact").header("COMMAND")
    assert "too few attempts for 20 tasks" in line
    assert line.endswith(": COMMAND")
    (line,) = plan_of(20, 3, "exact").header("COMMAND")
    assert line == "an agent that seems to regress is tried up to 8 more times"


def test_a_gate_is_refused_exactly_when_solving_nothing_would_pass():
    dice = random.Random(1)
    seen = set()
    for _ in range(150):
        mode, tasks = dice.choice(["exact", "suite"]), [f"t{n}" for n in range(dice.randint(1, 8))]
        agents, attempts = "ab"[: dice.randint(1, 2)], dice.randint(1, 3)
        before = [
            race(task, {each: int(dice.random() < 0.6) for each in agents}) for task in tasks * attempts
        ]
        now = [race(task, dict.fromkeys(agents, 0)) for task in tasks * dice.randint(1, 2)]
        baseline = updated(None, before)
        plan = GatePlan(baseline, mode, [(each, list(agents)) for each in now])
        now = [each.but(regressed=list(plan.failures_to_regress(each))) for each in now]
        outcome = gate(baseline, now, mode, plan=plan).outcome
        assert (outcome == "passed") == bool(plan.problem())
        seen.add(outcome)
    assert seen == {"passed", "failed"}


def test_a_limit_on_cost_that_no_result_could_fail_is_refused():
    assert "no result could fail --pairmark-gate-cost" in plan_of(20, 3, "exact", cost_limit=2).problem()


def test_a_regression_fails_the_headline_and_only_its_own_item():
    now = race("t0", FAILS, regressed=["a"], retries=[attempt("a", 0)] * 2, outcome="failed")
    result = gate(baseline_of(1), [now], "exact")
    assert (result.outcome, result.item_outcome) == ("failed", "passed")
    assert result.message.startswith("regressed in every try: a on t0\n")


def test_a_gate_stored_in_mode_task_still_opens():
    stored = {
        "mode": "task",
        "outcome": "failed",
        "message": "m",
        "changed": ["t"],
        "changed_keys": {"t": []},
    }
    stored["regressions"] = [{"task": "t", "agent": "a", "race": "r", "failures": 3}]
    opened = Gate.model_validate(stored)
    assert (opened.mode, opened.outcome, opened.changed) == ("task", "failed", ["t"])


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
        baseline_of(1, agents=costing(1.0, model="m1")), batch((1, costing(1.0, model="m2"))), "exact"
    )
    assert "a was m1 on 2030-05-17, and is m2 now" in result.message


@pytest.mark.parametrize(
    ("stored_parts", "line"), [({"prompt": "1", "hidden": "2"}, "t1 (hidden)"), ({}, "t1")]
)
def test_a_changed_task_names_its_key_where_the_baseline_can_tell(stored_parts, line):
    baseline = updated(None, [race("t0", SOLVES), race("t1", SOLVES, task_parts=stored_parts)])
    changed = race("t1", SOLVES, task_fingerprint="other", task_parts={"prompt": "1", "hidden": "3"})
    result = gate(baseline, [race("t0", SOLVES), changed], "exact")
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
