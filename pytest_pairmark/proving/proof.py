"""The rules by which a task is sound, for `mine`, `validate` and a race alike.

Its checks fail on the base, and its solution makes one of them pass. A test that fails even with the
solution says nothing about a patch, so it is excused. A second run gives the same results.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..checks.base_checks import BaseChecks
from ..checks.carry_hint import carry_hint
from ..checks.layers import FilesLayer, PatchLayer
from ..checks.versions import CodeVersion, Reruns, files_of, narrowed, preparing, with_hidden
from ..grading.blame import Inquiry
from ..grading.cases import excuse, failing_cases, passing_ids, red_checks
from ..model import Case, Check, CheckResult, Task
from ..runners import select_tests
from ..step.withheld import refuse_hindered_checks
from ..tasks.lineup import SOLUTION
from ..text import one_line, plain, plural, some
from ..workspace.patch import Patch
from .trial import TestRun, Trial
from .unfit import Reason, UnfitTaskError

_QUOTED_LOG = 160


@dataclass(frozen=True)
class _Sides:
    """One check, on the base and with the solution."""

    check: Check
    before: CheckResult
    after: CheckResult

    @property
    def is_fixed(self) -> bool:
        return self.after.passed and not self.before.passed

    def excusing(self, ids: Collection[str]) -> "_Sides":
        return _Sides(self.check, excuse(self.before, ids), excuse(self.after, ids))


@dataclass(frozen=True)
class Proof:
    """The checks by which a task tells its solution from no change, less the excused tests."""

    sides: Sequence[_Sides]
    notes: Sequence[str]  # on what is excused or left out

    @property
    def checks(self) -> list[Check]:
        return [each.check for each in self.sides]

    @property
    def before(self) -> list[CheckResult]:
        return [each.before for each in self.sides]

    @property
    def after(self) -> list[CheckResult]:
        return [each.after for each in self.sides]


def prove(
    trial: Trial, checks: Sequence[Check], before: TestRun, after: TestRun, retry_with: PatchLayer | None
) -> Proof:
    """Weigh the checks' runs on the base and with the solution. Raise UnfitTaskError if they prove nothing.

    A test that passed before and fails after is flaky or broken. `retry_with` is the solution, for one more
    run that tells which. Without it, the test is taken for flaky.
    """
    kept, notes = [], []
    for sides in map(_Sides, checks, before.results, after.results):
        if red_checks([sides.after]):
            if _is_dispensable(trial, sides):
                notes.append(f"Check `{sides.check.name}` is left out, as it fails with the solution.")
                continue
            sides = _excuse_failing_tests(trial, sides, retry_with)
            notes.append(_excuse_note(sides.before.excused_tests, "failed even with the solution"))
        kept.append(sides)
    if not any(sides.is_fixed for sides in kept):
        raise unsolved(trial, "it makes no failing test pass", after.results)
    return Proof(kept, notes)


def is_checked_with_solution(task: Task) -> bool:
    """Whether its solution runs before a race. Checks that a person has listed are taken as they are."""
    return task.solution is not None and (task.mined or task.checks is None)


def prove_all_checks(
    trial: Trial, base: BaseChecks, *, reruns: bool = False, own_tests_first: bool = False
) -> BaseChecks:
    """Prove a task by its whole suite. Return the base's checks, less what fails even with the solution.

    With `reruns`, a test that the solution fails by bad luck is not given up. With `own_tests_first`, it is
    enough that the solution passes what failed on the base: it runs any other test once a patch fails that.
    """
    task, before = trial.task, TestRun(base.results)
    is_for_judges = before.passed and not task.mined
    if not is_checked_with_solution(task) or not base.checks or is_for_judges:
        return base
    refuse_passing_base(before)
    with trial.solution() as patch:
        proof = _prove_by_own_tests(trial, patch, base) if own_tests_first else None
        if proof is None:
            after = _run_solution(trial, patch, base)
            proof = _proof_of(
                trial, patch, base, _without_bad_luck(trial, patch, base, after) if reruns else after
            )
    results = {result.name: result for result in proof.before}
    base = base.only(results)
    return base.but(results=list(results.values()), notes=[*base.notes, *proof.notes], is_proved=True)


def _run_solution(trial: Trial, patch: Patch, base: BaseChecks) -> TestRun:
    after = trial.run_with(PatchLayer(patch), base.checks, base.results)
    assert after.tree
    refuse_hindered_checks(after.results, after.tree.withheld)
    return after


def _proof_of(trial: Trial, patch: Patch, base: BaseChecks, after: TestRun) -> Proof:
    proof = prove(trial, base.checks, TestRun(base.results), after, retry_with=PatchLayer(patch))
    if trial.task.mined and after.tree and after.tree.has_installed:
        return _excuse_what_the_install_fixes(trial, proof, PatchLayer(patch, installs=False))
    return proof


def _prove_by_own_tests(trial: Trial, patch: Patch, base: BaseChecks) -> Proof | None:
    """A proof by the files of the tests that failed on the base. None if that leaves any doubt."""
    task, read = trial.task, with_hidden(trial.task, patch.after)
    checks = []
    for check, result in zip(base.checks, base.results, strict=True):
        files = files_of(failing_cases([result])) if result.exit_code is not None else []
        if not (result.passed and result.cases):
            checks.append(narrowed(task, check, read, files) or check)
    if checks == base.checks:
        return None
    part = base.only([check.name for check in checks]).but(checks=checks)
    after = _run_solution(trial, patch, part)
    failed_before, hidden = TestRun(part.results).failing, task.hidden_files()
    if any(case.id not in failed_before or case.file in hidden for case in failing_cases(after.results)):
        return None
    try:
        proof = _proof_of(trial, patch, part, after)
    except UnfitTaskError:
        return None
    proved = {sides.check.name: sides for sides in proof.sides}
    green = [
        _Sides(*pair, pair[1])
        for pair in zip(base.checks, base.results, strict=True)
        if pair[1] not in part.results
    ]
    proved |= {sides.check.name: sides for sides in green}
    return Proof([proved[check.name] for check in base.checks if check.name in proved], proof.notes)


def _without_bad_luck(trial: Trial, patch: Patch, base: BaseChecks, after: TestRun) -> TestRun:
    """The solution's run, with further tries for what failed on the base too: that may be the task itself."""
    layers = (PatchLayer(patch), FilesLayer(trial.task.hidden_files()))
    read = with_hidden(trial.task, patch.after)
    solution = CodeVersion(trial.task, trial.checker, layers, read, f"{SOLUTION}/reruns", SOLUTION)
    results = []
    for sides in map(_Sides, base.checks, base.results, after.results):
        result = sides.after
        if not (
            result.passed or sides.before.passed or result.exit_code is None or _is_dispensable(trial, sides)
        ):
            earlier = preparing(sides.check, base.checks, base.results)
            inquiry = Inquiry(Reruns(solution, sides.check, base.results, earlier))
            suspects = _may_be_the_task(sides, trial.task.hidden_files())
            unlucky = {case.id for case in suspects} - {case.id for case in inquiry.repeating(suspects)}
            accepted = TestRun([result]).failing - unlucky
            result = inquiry.rerun_whole(result, accepted | passing_ids(sides.before.cases or ()))
        results.append(result)
    return TestRun(results, after.tree)


def _may_be_the_task(sides: _Sides, hidden: Collection[str]) -> list[Case]:
    """The tests that fail on both sides. Only hidden ones, if those are what the solution is seen to fix."""
    passed_before = passing_ids(sides.before.cases or ())
    failing = [case for case in failing_cases([sides.after]) if case.id not in passed_before]
    fixed = [
        case for case in sides.after.cases or () if case.status == "passed" and case.id not in passed_before
    ]
    if any(case.file in hidden for case in fixed):
        return [case for case in failing if case.file is None or case.file in hidden]
    return failing


def refuse_passing_base(before: TestRun) -> None:
    if before.passed:
        raise UnfitTaskError(Reason.PASSES_BEFORE)


def refuse_flaky(where: str, first: Sequence[CheckResult], again: Sequence[CheckResult]) -> None:
    """Raise UnfitTaskError if a check or a test has passed in one run, and failed in the other."""
    earlier = {result.name: result for result in first}
    for later in again:
        result = earlier.get(later.name, later)
        one, other = TestRun([result]), TestRun([later])
        flipped = (one.failing & other.passing) | (one.passing & other.failing)
        if flipped or result.passed != later.passed:
            tests = sorted(flipped or {*result.failed_tests, *later.failed_tests})
            what = one_line(some(tests, 3) or f"{result.status}, then {later.status}")
            raise UnfitTaskError(Reason.FLAKY, f"check `{result.name}` is flaky {where} ({what})")


def unsolved(trial: Trial, why: str, results: Sequence[CheckResult]) -> UnfitTaskError:
    """The error for a solution with these results. It names what failed, and what the tree may lack."""
    failed = red_checks(results)
    if evidence := evidence_of(failed):
        why += f" ({evidence})"
    if hint := carry_hint(trial.task, failed, trial.checker):
        why += f". {hint}"
    return UnfitTaskError(Reason.FAILS_AFTER, why)


def evidence_of(failed: Sequence[CheckResult]) -> str:
    """Some failing tests, or else the end of a log."""
    tests = [test for result in failed for test in result.failed_tests]
    log_ends = [plain(result.log).strip()[-_QUOTED_LOG:] for result in failed]
    return one_line(some(tests, 3) or "".join(log_ends[:1]), 300)


def _is_dispensable(trial: Trial, sides: _Sides) -> bool:
    """Whether it is a linter or the like. Today's version of one may well object to an old commit."""
    if sides.check.optional:
        return True
    runs_tests = select_tests(sides.check.run, [], trial.read, workdir=trial.task.workdir)
    has_tests = runs_tests or sides.before.cases or sides.after.cases or "test" in sides.check.name
    return trial.task.mined and not has_tests


def _excuse_failing_tests(trial: Trial, sides: _Sides, retry_with: PatchLayer | None) -> _Sides:
    """Excuse the tests that fail with the solution. Raise UnfitTaskError if the check fails all the same."""
    failing = TestRun([sides.after]).failing
    newly_failing = failing & passing_ids(sides.before.cases or ())
    if newly_failing and retry_with:
        again = trial.run_with(retry_with, [sides.check], [sides.before], logs=f"{SOLUTION}/again")
        if broken := newly_failing & again.failing:
            raise unsolved(trial, f"it breaks {some(sorted(broken), 3)}", [])
        failing |= again.failing
    excused = sides.excusing(failing)
    if not excused.after.passed:
        raise unsolved(trial, f"it fails the check `{sides.check.name}`", [sides.after])
    return excused


def _excuse_what_the_install_fixes(trial: Trial, proof: Proof, uninstalled: PatchLayer) -> Proof:
    """Excuse the tests that need the packages which the solution installs: a patch may run with today's."""
    after = trial.run_with(uninstalled, proof.checks, proof.before, logs=f"{SOLUTION}/no-install")
    kept, excused = [], set[str]()
    for sides in map(_Sides, proof.checks, proof.before, after.results):
        failing = TestRun([sides.after]).failing - passing_ids(sides.before.cases or ())
        kept.append(sides.excusing(failing))
        excused |= failing
    if not excused or not any(sides.is_fixed for sides in kept):
        return proof
    note = _excuse_note(sorted(excused), "passed only with the packages that the solution installs")
    return Proof(kept, [*proof.notes, note])


def _excuse_note(ids: list[str], why: str) -> str:
    return f"Excused {plural(len(ids), 'test')} that {why}: {some(ids, 3)}."
