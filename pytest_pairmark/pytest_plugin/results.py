"""Results that belong to several races, `task[rate]` and `[gate]`, reported like any item's."""

from typing import Any, Literal

import pytest

from ..model import Gate, Race, Rate, Run
from ..text import plain

_GATE = "pairmark::[gate]"
_LAST_FAILED = "cache/lastfailed"
_Phase = Literal["setup", "call", "teardown"]
_Outcome = Literal["passed", "failed", "skipped"]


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
    hook = session.config.hook
    path, _, name = nodeid.partition("::")
    location = (path, 0, name)
    message = plain(result.message)

    def log(when: _Phase, outcome: _Outcome = "passed", why: Any = None) -> None:
        properties = [("message", message)]
        report = pytest.TestReport(nodeid, location, {}, outcome, why, when, user_properties=properties)
        hook.pytest_runtest_logreport(report=report)

    session.testscollected += 1
    hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
    if result.outcome == "error":
        log("setup", "failed", message)
    else:
        log("setup")
        why = {"passed": None, "failed": message, "skipped": (path, 1, message)}[result.outcome]
        log("call", result.outcome, why)
    log("teardown")
    hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
