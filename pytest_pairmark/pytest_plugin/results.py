"""Results that belong to several races, `task[rate]` and `[gate]`, reported like any item's."""

from typing import Any

import pytest

from ..model import Gate, Race, Rate, Run
from ..text import plain

_GATE = "pairmark::[gate]"
_LAST_FAILED = "cache/lastfailed"


def report_batch(session: pytest.Session, races: list[Race], rates: list[Rate], gate: Gate | None) -> None:
    ids = {race.task: _rate_id(race) for race in races}
    for rate in rates:
        _report(session, ids[rate.task], rate)
    if gate:
        _report(session, _GATE, gate.but(outcome=gate.item_outcome))


def remember_for_last_failed(config: pytest.Config, run: Run) -> None:
    """`--lf` cannot collect these results. It should repeat the races behind a failed one."""
    if not (hasattr(config, "cache") and (run.rates or run.gate)):
        return
    failed = config.cache.get(_LAST_FAILED, {})
    behind = [race.id for race in run.races if _GATE in failed or _rate_id(race) in failed]
    results = {_GATE, *map(_rate_id, run.races)}
    config.cache.set(_LAST_FAILED, dict.fromkeys([*(failed.keys() - results), *behind], True))


def _rate_id(race: Race) -> str:
    return f"{race.id.partition('::')[0]}::{race.task}[rate]"


def _report(session: pytest.Session, nodeid: str, result: Gate | Rate) -> None:
    hook, path, message = session.config.hook, nodeid.partition("::")[0], plain(result.message)
    location = (path, 0, nodeid.rpartition("::")[2])
    phases: dict[Any, tuple[Any, Any]] = {
        "setup": ("passed", None),
        "call": ("passed", None),
        "teardown": ("passed", None),
    }
    if result.outcome == "error":
        phases = {"setup": ("failed", message), "teardown": phases["teardown"]}
    elif result.outcome == "failed":
        phases["call"] = ("failed", message)
    elif result.outcome == "skipped":
        phases["call"] = ("skipped", (path, 1, message))
    session.testscollected += 1
    hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
    for when, (outcome, longrepr) in phases.items():
        report = pytest.TestReport(
            nodeid, location, {}, outcome, longrepr, when, user_properties=[("message", message)]
        )
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
