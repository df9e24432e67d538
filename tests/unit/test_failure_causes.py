"""Why an attempt failed, and which tasks may be unfair."""

import pytest
from stored_batches import ANOTHER_TEST, FAILING, THE_TASKS_TEST, failing

from pytest_pairmark.model import Attempt, CheckResult, FileChange, Race
from pytest_pairmark.report.failures import BROKE, CRASHED, LINT, MISSED, causes, possibly_unfair
from pytest_pairmark.store.upgrade import upgrade_race

ON_THE_BASE = [failing(THE_TASKS_TEST), CheckResult("passed", name="other")]
NAMES_ALONE = CheckResult.model_validate(failing().model_dump() | {"failed_tests": [ANOTHER_TEST.id]})


def race(*attempts):
    usual = {"solved": False, "files": [FileChange(path="x.py")]}
    made = [Attempt(agent=f"agent-{n}", **usual | fields) for n, fields in enumerate(attempts)]
    return upgrade_race(Race(id="id", task="task", attempts=made, base_checks=ON_THE_BASE))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        *((fields, {cause}) for cause, fields in FAILING.items()),
        ({"solved": True}, set()),
        ({"status": "crashed", "files": []}, {CRASHED}),
        ({"checks": [failing(THE_TASKS_TEST, ANOTHER_TEST), failing(name="lint")]}, {MISSED, BROKE, LINT}),
        ({"checks": [failing()]}, {MISSED}),
        ({"checks": [failing(name="other")]}, {BROKE}),
        ({"checks": [failing(name="other").but(run="npx tsc --noEmit")]}, {LINT}),
        ({"checks": [failing(name="other").but(run="pytest tests/types")]}, {BROKE}),
        ({"checks": [failing(), failing(name="ruff").but(excused=True)]}, {MISSED}),
        ({"checks": [NAMES_ALONE]}, {BROKE}),
    ],
)
def test_causes(fields, expected):
    raced = race(fields)
    assert causes(raced, raced.attempts[0]) == expected


def test_a_task_is_possibly_unfair_when_all_fail_the_same_test():
    raced = race(FAILING[MISSED], {"checks": [failing(THE_TASKS_TEST, ANOTHER_TEST)]})
    assert possibly_unfair([raced]).tests == [THE_TASKS_TEST.id]


@pytest.mark.parametrize(
    "races",
    [
        [race(FAILING[MISSED], FAILING[BROKE])],
        [race(FAILING[MISSED])],
        [race(FAILING[MISSED], FAILING[MISSED]), race(FAILING[MISSED], {"solved": True})],
        [race(*[FAILING[MISSED] | {"files": []}] * 2)],
    ],
    ids=["different tests", "one contestant", "solved in a repeat", "nobody tried"],
)
def test_other_tasks_are_not(races):
    assert possibly_unfair(races) is None
