"""Reports each test that unittest's TextTestRunner runs, as under `python -m unittest` and Django."""

from __future__ import annotations

import re
import sys
import traceback
from pathlib import Path
from typing import Any

from .report import UNFINISHED, Report


def watch(runner_class: Any) -> None:
    run = runner_class.run

    def run_and_report(runner: Any, tests: Any) -> Any:
        if Report.active:
            return run(runner, tests)
        report = Report("unittest")
        make_result = runner._makeResult
        runner._makeResult = lambda: Reporter(report).listen_to(make_result())
        runner.failfast = False  # it would hide the other tests, and the check fails either way
        try:
            result = run(runner, tests)
            report.finish()
            return result
        finally:
            del runner._makeResult
            report.close()

    runner_class.run = run_and_report


class Reporter:
    """Its methods are called just before those of the same name on the runner's own result."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._running: Any = None
        self._outcome: dict[str, Any] = {}

    def listen_to(self, result: Any) -> Any:
        for name in dir(self):
            if name.startswith(("add", "start", "stop")):
                setattr(result, name, _both(getattr(self, name), getattr(result, name)))
        return result

    def startTest(self, test: Any) -> None:
        self._running, self._outcome = test, {"status": "passed"}
        self._report.add(**_describe(test), status="failed", message=UNFINISHED)

    def stopTest(self, test: Any) -> None:
        if test is self._running:
            self._report.add(**_describe(test), **self._outcome)
        self._running = None

    def addError(self, test: Any, error: Any) -> None:
        is_test = test is self._running and not _stands_for_a_module(test)
        message = "".join(traceback.format_exception_only(error[0], error[1]))
        if _stands_for_a_module(test):  # the message holds a whole traceback
            message = message.strip().splitlines()[-1]
        self._record(test, status="failed" if is_test else "broken", message=message)

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is not None:
            self.addError(test, error)

    def addSkip(self, test: Any, reason: str) -> None:
        if hasattr(test, "test_case"):  # a subtest
            return
        frames = traceback.extract_tb(sys.exc_info()[2])
        self._record(test, status="skipped", skipped_from=frames[-1].filename if frames else None)

    def addExpectedFailure(self, test: Any, error: Any) -> None:
        self._record(test, status="skipped")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._record(test, status="failed", message="it was expected to fail, and passed")

    def _record(self, test: Any, **outcome: Any) -> None:
        if test is not self._running:  # such as a setUpClass
            self._report.add(**_describe(test), **outcome)
        elif self._outcome["status"] != "failed":
            self._outcome = outcome


def _both(ours: Any, theirs: Any) -> Any:
    def call(*arguments: Any) -> Any:
        ours(*arguments)
        return theirs(*arguments)

    return call


def _stands_for_a_module(test: Any) -> bool:
    """The loader makes up a test for a module that fails to import, or skips itself."""
    return bool(type(test).__module__ == "unittest.loader")


def _describe(test: Any) -> dict[str, Any]:
    key = test.id()
    if _stands_for_a_module(test):
        return {"key": key, "file": _file_of(_in_full(test._testMethodName)), "name": ""}
    if hasattr(test, "_dt_test"):  # a doctest
        return {"key": key, "file": test._dt_test.filename, "name": key}
    hook = re.fullmatch(r"(\w+) \((\S+)\)", key)
    if hook:
        module = hook[2] if hook[2] in sys.modules else hook[2].rpartition(".")[0]
        return {"key": key, "file": _file_of(module), "name": key}
    module = type(test).__module__
    name = key.replace(f"{module}.", "", 1).replace(".", "::", 1)
    code = getattr(getattr(test, getattr(test, "_testMethodName", ""), None), "__code__", None)
    return {
        "key": key,
        "file": _file_of(module),
        "name": name,
        "definition": code and str(code.co_firstlineno),
    }


def _in_full(module: str) -> str:
    """Of a module that the command names and that fails to import, the loader keeps only the last part."""
    for label in sys.argv[1:]:
        parts = label.split(".")
        if module in parts[1:] and "/" not in label:
            return ".".join(parts[: parts.index(module, 1) + 1])
    return module


def _file_of(module: str) -> str:
    """The path of a module, even if it failed to import. Its name, if there is no such file."""
    loaded = getattr(sys.modules.get(module), "__file__", None)
    if loaded:
        return str(Path(loaded).absolute())
    for folder in sys.path:
        path = Path(folder, module.replace(".", "/") + ".py")
        if path.is_file():
            return str(path.absolute())
    return module
