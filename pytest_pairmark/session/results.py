"""Results that belong to several races, `task[rate]` and `[gate]`, reported like any item's."""

from typing import Any

import pytest

from ..model import Gate, Rate
from ..text import plain


def report_result(session: pytest.Session, nodeid: str, result: Gate | Rate) -> None:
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
