"""Running one check, with per-test results where they can be had."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ..model import Check, CheckResult
from ..process import Exit, environment
from ..runners import RUNNERS
from ..runners.junit import read_junit
from ..runners.recording import recording
from ..runners.reports import Report, merged
from ..text import tail
from ..workspace.tree import Tree

LOG_TAIL = 2000


def run_check(check: Check, tree: Tree) -> CheckResult:
    """The check's result by itself, before it is held against that of the base."""
    junit = check.junit or _junit_named_in(check.run)
    for stale in _matches(tree, junit):
        stale.unlink()
    with recording(tree.path, tree.workdir, environment(tree.env)) as record:
        ended = tree.stream(check.run, env={"CI": "true", **record.variables})

    exited_0 = ended.code == 0
    report = merged(record.reports, exited_0)
    if junit and (check.junit or not record.reports):
        report = _with_junit(report, junit, tree, exited_0)
    result = CheckResult(
        status=status_of(ended),
        log=tail(tree.step.stdout, LOG_TAIL),
        seconds=ended.seconds,
        exit_code=None if ended.timed_out else ended.code,
        cases=report.cases or None,
        results_problem=report.problem,
        results_ill_formed=report.ill_formed,
    )
    if result.passed and report.cut_short:
        return result.but(status="failed", note=f"it exited 0, but {report.problem}")
    return result


def status_of(ended: Exit) -> Literal["passed", "failed", "timed_out"]:
    return "timed_out" if ended.timed_out else "failed" if ended.code else "passed"


def _junit_named_in(command: str) -> str | None:
    """Where a command tells its runner to write JUnit XML."""
    options = (re.search(runner.junit_option, command) for runner in RUNNERS if runner.junit_option)
    return next((option[1] for option in options if option), None)


def _with_junit(recorded: Report, pattern: str, tree: Tree, exited_0: bool) -> Report:
    """The results in the check's JUnit XML; the recorded ones if it wrote none."""
    reports = []
    for path in _matches(tree, pattern):
        with path.open("rb") as xml:
            reports.append(read_junit(xml, path.name, tree.path, tree.workdir, exited_0))
    if not reports:
        return replace(recorded, problem=recorded.problem or f"it wrote no JUnit XML to {pattern}")
    return merged([*reports, replace(recorded, cases=[])], exited_0)


def _matches(tree: Tree, pattern: str | None) -> list[Path]:
    if not pattern:
        return []
    path = tree.workdir / pattern
    return sorted(each for each in Path("/").glob(str(path.relative_to("/"))) if each.is_file())
