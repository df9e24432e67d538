"""The checks with the task's solution, before any money is spent.

A test that fails even with the solution says nothing about a patch, so it is excused. A task whose
solution then still fails is skipped.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

from ..checks.base_checks import BaseChecks
from ..checks.carry_hint import carry_hint
from ..checks.check_runner import CheckRunner, CheckTree
from ..checks.layers import FilesLayer, PatchLayer
from ..errors import PairmarkError
from ..grading.cases import passing_ids, red_checks
from ..grading.excuses import excuse
from ..model import Check, CheckResult, Task
from ..runners import select_tests
from ..step.withheld import refuse_hindered_checks
from ..tasks.lineup import SOLUTION
from ..text import one_line, plain, plural, some
from ..workspace.patch import Patch
from ..workspace.scratch import scratch_folder

_QUOTED_LOG = 160


class UnfitTaskError(PairmarkError):
    """The task cannot tell a right patch from a wrong one."""


@dataclass(frozen=True)
class _Outcome:
    """One check, on the base and with the solution."""

    check: Check
    before: CheckResult
    after: CheckResult

    @property
    def is_fixed(self) -> bool:
        return self.after.passed and not self.before.passed


def is_checked_with_solution(task: Task) -> bool:
    """Checks that a person has listed for a task of their own are taken as they are."""
    return task.solution is not None and (task.mined or task.checks is None)


def check_solution(task: Task, base: BaseChecks, checker: CheckRunner) -> BaseChecks:
    """The base's checks, less what fails even with the solution. An unfit task raises UnfitTaskError."""
    if not is_checked_with_solution(task) or not base.checks:
        return base
    if not red_checks(base.results):
        if task.mined:
            raise UnfitTaskError("the checks pass on the base, so none can show a solution")
        return base  # a task for the judges alone

    with solution_patch(task, checker) as patch:
        ready = _lay(task, PatchLayer(patch), checker, folder=SOLUTION)
        results = checker.run(ready, base.checks, base.results)
        refuse_hindered_checks(results, ready.withheld)
        base = _without_what_fails(task, patch, base, results, checker)
        if task.mined and ready.has_installed:
            base = _without_what_the_install_fixes(task, patch, base, checker)
    return base


@contextmanager
def solution_patch(task: Task, checker: CheckRunner) -> Iterator[Patch]:
    """The task's solution as a patch of its base."""
    assert task.solution
    with scratch_folder() as scratch:
        yield Patch.stored(checker.template, scratch, task.copy_of(task.solution))


def _without_what_fails(
    task: Task, patch: Patch, base: BaseChecks, with_solution: Sequence[CheckResult], checker: CheckRunner
) -> BaseChecks:
    kept, notes = [], []
    for check, before, after in zip(base.checks, base.results, with_solution, strict=True):
        outcome = _Outcome(check, before, after)
        if after.passed or after.excused:
            kept.append(outcome)
        elif _is_dispensable(task, outcome, checker):
            notes.append(f"Check `{check.name}` is left out, as it fails with the solution.")
        else:
            outcome = _with_tests_excused(task, patch, outcome, checker)
            kept.append(outcome)
            notes.append(_excuse_note(outcome.before.excused_tests, "failed even with the solution"))

    if not any(outcome.is_fixed for outcome in kept):
        _refuse("it makes no failing test pass", red_checks(with_solution), task, checker)
    return _narrowed(base, kept, notes)


def _without_what_the_install_fixes(
    task: Task, patch: Patch, base: BaseChecks, checker: CheckRunner
) -> BaseChecks:
    """The solution's install brings back the packages of its time. A patch that declares none has today's."""
    ready = _lay(task, PatchLayer(patch, installs=False), checker, folder=f"{SOLUTION}/no-install")
    results = checker.run(ready, base.checks, base.results)
    outcomes, excused = [], set()
    for check, before, after in zip(base.checks, base.results, results, strict=True):
        failing = _failing(after) - passing_ids(before.cases or ())
        outcomes.append(_Outcome(check, excuse(before, failing), excuse(after, failing)))
        excused |= failing

    is_solved_without_install = any(outcome.is_fixed for outcome in outcomes)
    if not excused or not is_solved_without_install:
        return base
    note = _excuse_note(sorted(excused), "passed only with the packages that the solution installs")
    return _narrowed(base, outcomes, [note])


def _narrowed(base: BaseChecks, outcomes: Sequence[_Outcome], notes: Sequence[str]) -> BaseChecks:
    return base.but(
        checks=[outcome.check for outcome in outcomes],
        stored=[outcome.before for outcome in outcomes],
        cases=[outcome.before.cases for outcome in outcomes],
        notes=[*base.notes, *notes],
    )


def _lay(task: Task, solution: PatchLayer, checker: CheckRunner, folder: str) -> CheckTree:
    layers = (solution, FilesLayer(task.hidden_files()))
    return checker.lay(layers, folder=folder, agent=SOLUTION)


def _is_dispensable(task: Task, outcome: _Outcome, checker: CheckRunner) -> bool:
    """Whether it is a linter or the like. Today's version of one may well object to an old commit."""
    if outcome.check.optional:
        return True
    runs_tests = select_tests(outcome.check.run, [], checker.template.read, workdir=task.workdir)
    has_tests = runs_tests or outcome.before.cases or outcome.after.cases or "test" in outcome.check.name
    return task.mined and not has_tests


def _with_tests_excused(task: Task, patch: Patch, outcome: _Outcome, checker: CheckRunner) -> _Outcome:
    """The outcome without the tests that fail with the solution. Raise if the check fails all the same."""
    check, before, after = outcome.check, outcome.before, outcome.after
    failing = _failing(after)
    passed_before = passing_ids(before.cases or ())
    if failing & passed_before:
        # One more run tells a flaky test, which is excused, from one that the solution breaks.
        ready = _lay(task, PatchLayer(patch), checker, folder=f"{SOLUTION}/again")
        (again,) = checker.run(ready, [check], [before])
        if broken := failing & passed_before & _failing(again):
            _refuse(f"it breaks {some(sorted(broken), 3)}", [], task, checker)
        failing |= _failing(again)
    excused = _Outcome(check, excuse(before, failing), excuse(after, failing))
    if not excused.after.passed:
        _refuse(f"it fails {check.name}", [after], task, checker)
    return excused


def _failing(result: CheckResult) -> set[str]:
    return {case.id for case in result.cases or () if case.red}


def _excuse_note(ids: list[str], why: str) -> str:
    return f"Excused {plural(len(ids), 'test')} that {why}: {some(ids, 3)}."


def _refuse(why: str, failed: Sequence[CheckResult], task: Task, checker: CheckRunner) -> NoReturn:
    message = f"its solution does not solve it: {why}{evidence_of(failed)}"
    if hint := carry_hint(task, failed, checker):
        message += f". {hint}"
    raise UnfitTaskError(message)


def evidence_of(failed: Sequence[CheckResult]) -> str:
    """Some failing tests, or else the end of a log, in brackets after a space. Empty if there is neither."""
    tests = [test for result in failed for test in result.failed_tests]
    log_ends = [plain(result.log).strip()[-_QUOTED_LOG:] for result in failed]
    evidence = some(tests, 3) or "".join(log_ends[:1])
    return f" ({one_line(evidence, 300)})" if evidence else ""
