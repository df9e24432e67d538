"""A pytest plugin that reports each test. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import gc
import os
from pathlib import Path
from typing import Any

import pytest

from .report import UNFINISHED, Report


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    """This is the last moment before the project's code runs."""
    if not Report.active:
        early_config.pluginmanager.register(Reporter(early_config), "pairmark-reporter")


class Reporter:
    def __init__(self, config: Any) -> None:
        self._root = Path(str(getattr(config, "rootpath", None) or config.rootdir))
        self._report = Report("pytest")
        self._running: dict[str, dict[str, Any]] = {}
        self._stop_following = self._report.follow_exec()
        config.add_cleanup(self._stop_following)
        config.add_cleanup(self._report.close)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Any:
        # One file that fails to import, or `-x`, would hide the other tests. The check fails either way.
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0
        if config.option.help or config.option.version or config.option.markers:  # these have no session
            self._report.finish()
        yield

    def pytest_collection(self) -> None:
        self._stop_following()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._report.finish()
        if "PAIRMARK_CACHE" in os.environ:  # mining: pytest's last collections take a tenth of a short run
            gc.freeze()

    def pytest_collectreport(self, report: Any) -> None:
        test = self._test(report.nodeid)
        if report.failed:
            self._report.add(**test, status="broken", message=_message(report))
        elif report.skipped:
            self._report.add(**test, status="skipped", skipped_from=self._skipped_from(report))

    def pytest_runtest_logstart(self, nodeid: str, location: Any) -> None:
        """A retry starts again, and so replaces the earlier try."""
        test = self._test(nodeid, location[0])
        test["definition"] = f"{location[0]}:{location[1]}"
        self._report.add(**test, status="failed", message=UNFINISHED)
        self._running[nodeid] = {**test, "status": "passed"}

    def pytest_runtest_logreport(self, report: Any) -> None:
        test = self._running.get(report.nodeid)
        if test is None or test["status"] == "failed":
            return
        if report.failed:
            test.update(status="failed", message=_message(report))
        elif report.skipped and not hasattr(report, "context"):  # a subtest has a context
            test.update(status="skipped", skipped_from=self._skipped_from(report))

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if nodeid in self._running:
            self._report.add(**self._running.pop(nodeid))

    def _test(self, nodeid: str, defined_in: str = "") -> dict[str, Any]:
        path, _, name = nodeid.partition("::")
        # The node id of a file outside the rootdir does not go from there.
        file = self._root / (path if path else defined_in)
        return {"key": nodeid, "file": str(file), "name": name}

    def _skipped_from(self, report: Any) -> str | None:
        if isinstance(report.longrepr, (tuple, list)):
            return str(self._root / report.longrepr[0])
        return None


def _message(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None:
        return str(crash.message)
    lines = report.longreprtext.splitlines()
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    return "\n".join(errors or lines[-20:])
