"""Proving that a commit's tests fail on its base and pass with its solution."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..grading.cases import red_checks
from ..model import Case
from ..proving.solution_check import evidence_of
from ..text import duration, some
from .changed_tests import Selection
from .commit_runner import CommitRunner, TestRun
from .drops import DroppedError, Reason
from .pace import Pace, is_too_short, time_limit

_MOST_IDS = 40  # beyond this, a command that names them is no quicker than their files


@dataclass(frozen=True)
class Proof:
    selection: Selection  # the tests that ran
    before: TestRun  # on the base
    after: TestRun  # with the solution
    fixed: list[Case]  # failed on the base, and pass with the solution. Empty without per-test results

    @property
    def failed_tests(self) -> int:
        """How many of the fixed tests ran on the base and failed. Parameters do not count."""
        failing = self.before.failing
        return len({case.function for case in self.fixed if case.id in failing})

    @property
    def fixed_selection(self) -> Selection:
        """The least that runs all the fixed tests."""
        files = list(dict.fromkeys(case.file or "" for case in self.fixed))
        ids = list(dict.fromkeys(case.function if _is_python(case) else case.id for case in self.fixed))
        if not files or not all(case.id.startswith(f"{case.file}::") for case in self.fixed):
            return self.selection
        return Selection(files, ids if len(ids) <= _MOST_IDS else ())


def prove(runner: CommitRunner, selection: Selection, pace: Pace, phase: Callable[[str], None]) -> Proof:
    """Raise DroppedError unless the solution makes a failing test pass."""
    phase("tests on the base")
    limit = pace.usual_limit
    before = _fail_on_base(runner, selection, limit)

    phase("tests with the solution")
    after = runner.with_solution(runner.selecting(selection))
    if selection.ids and not after.passed and not after.cases:  # the runner knows a test by another name
        return prove(runner, selection.whole_files, pace, phase)
    if after.timed_out:
        raise DroppedError(Reason.TIMES_OUT)
    pace.add(after.seconds)

    if before.timed_out and is_too_short(limit, after.seconds):
        before = _fail_on_base(runner, selection, time_limit(after.seconds))
    if before.timed_out:
        raise DroppedError(Reason.HANGS_BEFORE, f"stopped after {duration(before.seconds)}")

    fixed = _fixed(before, after)
    # Where only some tests fail with the solution, the first race excuses them.
    if not fixed and not after.passed:
        why = runner.carry_hint(after) or _why(after)
        raise DroppedError(Reason.FAILS_AFTER, why, after.failing, after.load_error)
    if not fixed and after.cases and before.cases:
        raise DroppedError(Reason.FAILS_AFTER, "it only skips or removes the tests that failed")
    return Proof(selection, before, after, fixed)


def refuse_same_failure(runner: CommitRunner, selection: Selection, earlier: DroppedError) -> None:
    """Drop a commit after one run alone, if that fails just as it did beside others."""
    if earlier.failing and runner.with_solution(runner.selecting(selection)).failing == earlier.failing:
        raise earlier


def fail_again(runner: CommitRunner, proof: Proof) -> None:
    """Run the fixed tests on the base once more. Raise DroppedError if any of them now passes."""
    before = runner.on_base(runner.selecting(proof.fixed_selection))
    lucky = [case.id for case in proof.fixed if case.id in before.passing]
    if before.passed or lucky:
        raise DroppedError(Reason.FLAKY, f"{some(lucky, 3) or 'they'} passed on the base")


def pass_again(runner: CommitRunner, proof: Proof) -> None:
    """Run the fixed tests with the solution once more. Raise DroppedError if any of them now fails."""
    after = runner.with_solution(runner.selecting(proof.fixed_selection))
    if not _as_good(after, proof):
        raise DroppedError(Reason.FLAKY, f"with its code: {_why(after)}")


def passes_when_mutated(runner: CommitRunner, proof: Proof, files: Mapping[str, bytes | None]) -> bool:
    """Whether the fixed tests still pass with these files in place of the commit's."""
    selection = proof.fixed_selection
    if any(path in files for path in selection.files if not path.endswith(".py")):
        selection = selection.whole_files  # their titles may have changed
    checks = runner.limited(runner.selecting(selection), time_limit(proof.after.seconds))
    return _as_good(runner.with_solution(checks, files), proof)


def _fail_on_base(runner: CommitRunner, selection: Selection, limit: float) -> TestRun:
    before = runner.on_base(runner.limited(runner.selecting(selection), limit))
    if before.passed:
        raise DroppedError(Reason.PASSES_BEFORE)
    return before


def _fixed(before: TestRun, after: TestRun) -> list[Case]:
    """A test that the base does not list has failed there, if a file or a build did not get so far."""
    listed = {case.id for case in before.cases}
    broken = {case.file for case in before.cases if case.status == "broken"}
    files_that_ran = {case.file for case in before.cases if case.ran}
    stopped_early = bool(broken) or not before.failing

    def failed_before(case: Case) -> bool:
        if case.id in listed:
            return case.id in before.failing
        return case.file in broken or (stopped_early and case.file not in files_that_ran)

    return [case for case in after.cases if case.status == "passed" and failed_before(case)]


def _as_good(run: TestRun, proof: Proof) -> bool:
    """Whether a run did as well as the solution's first. Ids may differ, as a mutation can rename tests."""
    if run.passed or not proof.fixed:
        return run.passed
    no_new_failure = bool(run.failing) and run.failing <= proof.after.failing
    return no_new_failure and len(run.passing) >= len(proof.fixed)


def _why(run: TestRun) -> str:
    """The first failure in words."""
    for case in run.cases:
        if case.red and case.message:
            return f"{case.id}: {case.message}"
    return evidence_of(red_checks(run.results)).strip(" ()")


def _is_python(case: Case) -> bool:
    return (case.file or "").endswith(".py")
