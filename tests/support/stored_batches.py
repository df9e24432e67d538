"""Invented batches, in which agents fail in every way that the report tells apart."""

import random

import stored_runs as stored

from pytest_pairmark.model import CheckResult, Flag
from pytest_pairmark.model.checks import Failure
from pytest_pairmark.report.html.pages import write_report

THE_TASKS_TEST = Failure(id="tests/test_login.py::test_limit", message="assert 200 == 429")
ANOTHER_TEST = Failure(id="tests/test_cart.py::test_total", message="KeyError: 'price'", new=True)


def failing(*failures, name="test"):
    return CheckResult("failed", name=name, failures=list(failures))


# The fields of an attempt that fails for each cause.
FAILING = {
    "changed nothing": {"solved": False, "files": []},
    "timed out": {"solved": False, "status": "timed_out"},
    "missed the task's tests": {"solved": False, "checks": [failing(THE_TASKS_TEST)]},
    "broke other tests": {"solved": False, "checks": [failing(ANOTHER_TEST)]},
    "lint or types": {"solved": False, "checks": [CheckResult("passed", name="test"), failing(name="mypy")]},
    "weakened tests": {
        "solved": False,
        "checks": [CheckResult("passed", name="test")],
        "flags": [Flag("tests-weakened", "newly skipped: test_limit", True)],
    },
}


def comparison(folder, tasks, agents, opinions=(), **fields):
    """A seeded run. `agents` gives each one's chance to solve a task, and its usual cost."""
    chance = random.Random(1)
    races = []
    for number in range(tasks):
        attempts = {}
        for agent, (rate, cost) in agents.items():
            failure = {} if chance.random() < rate else chance.choice(list(FAILING.values()))
            attempts[agent] = failure | {"cost_usd": cost * chance.lognormvariate(0, 0.5)}
        races.append(stored.race(folder, f"task-{number}", attempts, opinions))
    return stored.run(folder, races, **fields)


def report(run):
    """Write a run's report, and return its address."""
    write_report(run, run.folder / "report.html")
    return (run.folder / "report.html").as_uri()
