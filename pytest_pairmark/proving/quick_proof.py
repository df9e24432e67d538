"""Proving a task by a selection of its tests, as `mine` must for hundreds of commits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from ..checks.carry_hint import carry_hint
from ..checks.layers import PatchLayer
from ..ecosystems import ecosystem_of
from ..grading.cases import red_checks
from ..model import Case, Check
from ..text import duration
from .proof import Proof, evidence_of, prove, refuse_flaky, refuse_passing_base
from .trial import Selection, TestRun, Trial
from .unfit import Reason, UnfitTaskError

# When tests count as hanging. A bug that a commit fixes, or a changed name, can make a loop endless.
_SLOWDOWN, _MARGIN_SECONDS = 5, 30


@dataclass(frozen=True)
class QuickProof:
    """A proof by some tests, which can run those that the solution fixed again."""

    trial: Trial
    solution: PatchLayer
    proof: Proof
    fixed: list[Case]  # failed on the base, and pass with the solution. Empty without per-test results
    selection: Selection  # the least that runs them

    @property
    def failed_tests(self) -> int:
        """How many of the fixed tests ran on the base and failed. Parameters do not count."""
        failing = TestRun(self.proof.before).failing
        return len({case.function for case in self.fixed if case.id in failing})

    def repeat(self, on_base: int, with_solution: int) -> None:
        """Run the fixed tests so many more times. Raise UnfitTaskError if they are flaky."""
        checks, before = self._checks(self.selection), self.proof.before
        for _ in range(on_base):
            refuse_flaky("on the base", before, self.trial.run_on_base(checks, before).results)
        for _ in range(with_solution):
            again = self.trial.run_with(self.solution, checks, before)
            refuse_flaky("with the solution", self.proof.after, again.results)

    def passes_when_mutated(self, files: Mapping[str, bytes | None]) -> bool:
        """Whether the fixed tests still pass with these files in place of the task's."""
        run = self._run_mutated(self.selection, files)
        # An excused failure may hide that the fixed tests did not run. They are counted, as ids may change.
        has_excuses = any(result.excused_tests for result in run.results)
        return run.passed and not (has_excuses and len(run.passing) < len(self.fixed))

    def failing_when_mutated(self, cases: Sequence[Case], files: Mapping[str, bytes | None]) -> list[Case]:
        """Those of these fixed tests that fail with these files in place of the task's."""
        selection = _selection_of(cases) or self.selection
        run = self._run_mutated(selection, files)
        if selection.ids and not run.cases:  # these files lack one of the tests
            run = self._run_mutated(Selection(selection.files), files)
        failing = {case.function for case in run.cases if case.red}
        return [case for case in cases if case.function in failing]

    def _run_mutated(self, selection: Selection, files: Mapping[str, bytes | None]) -> TestRun:
        if any(path in files and not _names_functions(path) for path in selection.files):
            selection = Selection(selection.files)  # their titles may have changed
        checks = self.trial.limited(self._checks(selection), _time_limit(TestRun(self.proof.after).seconds))
        return self.trial.run_with(self.solution, checks, self.proof.before, mutated=files)

    def _checks(self, selection: Selection) -> list[Check]:
        proved = {check.name for check in self.proof.checks}
        return [
            check for check in self.trial.selecting(selection) if check.name in proved
        ] or self.proof.checks


def prove_quickly(
    trial: Trial,
    solution: PatchLayer,
    selection: Selection,
    times: list[float],
    phase: Callable[[str], None],
) -> QuickProof:
    """Raise UnfitTaskError unless the solution makes a selected test pass that fails on the base.

    `times` has the seconds that other tasks' tests took with their solutions, and gets this one's.
    """
    phase("tests on the base")
    checks, limit = trial.selecting(selection), _time_limit(median(times or [0]))
    before = trial.run_on_base(trial.limited(checks, limit))
    refuse_passing_base(before)

    phase("tests with the solution")
    after = trial.run_with(solution, checks)
    if selection.ids and not after.passed and not after.cases:  # the runner knows a test by another name
        return prove_quickly(trial, solution, Selection(selection.files), times, phase)
    if after.timed_out:
        raise UnfitTaskError(Reason.TIMES_OUT)
    times.append(after.seconds)

    if before.timed_out and after.seconds * _SLOWDOWN > limit:  # it may only have been slow
        before = trial.run_on_base(trial.limited(checks, _time_limit(after.seconds)))
        refuse_passing_base(before)
    if before.timed_out:
        raise UnfitTaskError(Reason.HANGS_BEFORE, f"stopped after {duration(before.seconds)}")

    fixed = _fixed(before, after)
    if not fixed and not after.passed:
        why = carry_hint(trial.task, after.results, trial.checker) or _first_failure(after)
        raise UnfitTaskError(Reason.FAILS_AFTER, why, after.failing, after.load_error)
    if not fixed and after.cases and before.cases:
        raise UnfitTaskError(Reason.FAILS_AFTER, "it only skips or removes the tests that failed")
    proof = prove(trial, checks, before, after, retry_with=None)
    return QuickProof(trial, solution, proof, fixed, _selection_of(fixed) or selection)


def _time_limit(seconds_with_solution: float) -> float:
    return seconds_with_solution * _SLOWDOWN + _MARGIN_SECONDS


def _fixed(before: TestRun, after: TestRun) -> list[Case]:
    """The tests that came to pass. One that the base does not list has failed, if a file did not load."""
    listed = {case.id for case in before.cases}
    broken = {case.file for case in before.cases if case.status == "broken"}
    files_that_ran = {case.file for case in before.cases if case.ran}
    stopped_early = bool(broken) or not before.failing

    def failed_before(case: Case) -> bool:
        if case.id in listed:
            return case.id in before.failing
        return case.file in broken or (stopped_early and case.file not in files_that_ran)

    return [case for case in after.cases if case.status == "passed" and failed_before(case)]


def _selection_of(cases: Sequence[Case]) -> Selection | None:
    """The least that runs all these tests. None if their ids do not say where they are."""
    files = list(dict.fromkeys(case.file or "" for case in cases))
    ids = list(
        dict.fromkeys(case.function if _names_functions(case.file or "") else case.id for case in cases)
    )
    if not files or not all(case.id.startswith(f"{case.file}::") for case in cases):
        return None
    return Selection(files, ids)


def _names_functions(test_file: str) -> bool:
    ecosystem = ecosystem_of(test_file)
    return ecosystem is not None and ecosystem.conventions.names_tests_by_function


def _first_failure(run: TestRun) -> str:
    explained = (f"{case.id}: {case.message}" for case in run.cases if case.red and case.message)
    return next(explained, None) or evidence_of(red_checks(run.results))
