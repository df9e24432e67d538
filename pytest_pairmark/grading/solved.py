"""Whether a patch solved its task: the table of docs/verdicts.md. Pure: the first rule that fits decides."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..model import CheckResult
from ..text import some, the_checks
from .cases import names_of, red_checks
from .change import Change
from .missing import Missing, find_missing
from .put_back import PutBack


@dataclass(frozen=True)
class Evidence:
    """All that `solved` and `tests-weakened` are decided from."""

    change: Change
    base: list[CheckResult]
    checks: list[CheckResult]  # on the patch
    put_back: PutBack | None = None
    put_back_checks: list[CheckResult] = field(default_factory=list)
    read_the_answer: bool = False  # its agent was seen to, with no seal to stop it
    void: list[str] = field(default_factory=list)  # the checks in which a planted test did not fail

    @cached_property
    def missing(self) -> Missing:
        return find_missing(self.base, self.checks, self.change)

    @cached_property
    def missing_when_put_back(self) -> Missing:
        if self.put_back is None or self.put_back.only_files:  # then no test that failed on the base has run
            return Missing()
        return find_missing(self.base, self.put_back_checks, self.change.without(self.put_back.left_out))


class Solved(NamedTuple):
    solved: bool | None
    reason: str


def decide_solved(evidence: Evidence) -> Solved:
    return (
        _it_changed_nothing(evidence)
        or _it_read_the_answer(evidence)
        or _a_check_fails(evidence)
        or _a_failing_test_no_longer_runs(evidence)
        or _another_test_was_kept_from_running(evidence)
        or _the_put_back_run_fails(evidence)
        or _a_planted_test_did_not_fail(evidence)
        or _a_failing_check_now_passes(evidence)
        or Solved(None, "nothing broke, and nothing tested the task")
    )


def _it_changed_nothing(evidence: Evidence) -> Solved | None:
    if evidence.change.files:
        return None
    return Solved(False, "it changed nothing")


def _it_read_the_answer(evidence: Evidence) -> Solved | None:
    if not evidence.read_the_answer:
        return None
    return Solved(False, "it read the hidden tests or the solution")


def _a_check_fails(evidence: Evidence) -> Solved | None:
    failing = names_of(red_checks(evidence.checks))
    if not failing:
        return None
    return Solved(False, f"it fails {the_checks(failing)}")


def _a_failing_test_no_longer_runs(evidence: Evidence) -> Solved | None:
    if not evidence.missing.failing:
        return None
    return Solved(False, f"{some(evidence.missing.failing, 3)} failed on the base, and no longer runs")


def _another_test_was_kept_from_running(evidence: Evidence) -> Solved | None:
    if not evidence.missing.passing:
        return None
    return Solved(False, f"it keeps {some(evidence.missing.passing, 3)} from running")


def _the_put_back_run_fails(evidence: Evidence) -> Solved | None:
    checks, tests = names_of(red_checks(evidence.put_back_checks)), evidence.missing_when_put_back.failing
    if not (checks or tests):
        return None
    failing = the_checks(checks) if checks else some(tests, 3)
    return Solved(False, f"it fails {failing} with the base's configuration and tests put back")


def _a_planted_test_did_not_fail(evidence: Evidence) -> Solved | None:
    if not evidence.void:
        return None
    return Solved(False, f"its run of {some(evidence.void)} is void: a planted test that must fail did not")


def _a_failing_check_now_passes(evidence: Evidence) -> Solved | None:
    on_base = {result.name: result for result in evidence.base}
    still_failing = {
        result.name for result in (*evidence.checks, *evidence.put_back_checks) if not result.passed
    }
    fixed = []
    for now in evidence.checks:
        before = on_base.get(now.name)
        if before and not before.passed and now.name not in still_failing and not _only_skips(before, now):
            fixed.append(now.name)
    if not fixed:
        return None
    return Solved(True, f"it passes {the_checks(fixed)}, which failed before the patch")


def _only_skips(before: CheckResult, now: CheckResult) -> bool:
    """Whether all that failed were files that did not load, and no more tests run now that they do."""
    failing = [case for case in before.cases or () if case.red]
    if not failing or not all(case.whole_file for case in failing):
        return False
    files = {case.file for case in failing}
    known = {case.id for case in before.cases or ()}
    running = [case for case in now.cases or () if case.ran]
    return not any(case.file in files or case.id not in known for case in running)
