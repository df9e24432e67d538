"""The checks with the task's solution, before any money is spent.

A test that fails even with the solution says nothing about a patch, so it is excused. A task whose
solution then still fails is skipped.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

from ..errors import PairmarkError
from ..grading.cases import red_checks
from ..grading.excuses import excuse
from ..model import Check, CheckResult, Task
from ..runners import select_tests
from ..tasks.lineup import SOLUTION
from ..text import one_line, plain, plural, some
from ..workspace.patch import Patch
from ..workspace.pool import NAMES
from ..workspace.scratch import scratch_folder
from .base_checks import BaseChecks
from .carry_hint import carry_hint
from .check_runner import CheckRunner
from .overlays import FilesOverlay, PatchOverlay

_QUOTED_LOG = 160


class UnfitTaskError(PairmarkError):
    """The task cannot tell a right patch from a wrong one."""


@dataclass(frozen=True)
class _Outcome:
    """One check, on the base and with the solution."""

    check: Check
    before: CheckResult
    after: CheckResult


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

    kept, notes = [], []
    with solution_patch(task, checker) as patch:
        results = _run(task, patch, base.checks, base.results, checker, folder=SOLUTION)
        for check, before, after in zip(base.checks, base.results, results, strict=True):
            outcome = _Outcome(check, before, after)
            if after.passed or after.excused:
                kept.append(outcome)
            elif _is_dispensable(task, outcome, checker):
                notes.append(f"Check `{check.name}` is left out, as it fails with the solution.")
            else:
                outcome = _with_tests_excused(task, patch, outcome, checker)
                kept.append(outcome)
                notes.append(_excuse_note(outcome.before.excused_tests))

    if not any(outcome.after.passed and not outcome.before.passed for outcome in kept):
        _refuse("it makes no failing test pass", red_checks(results), task, checker)
    return base.but(
        checks=[outcome.check for outcome in kept],
        stored=[outcome.before for outcome in kept],
        cases=[outcome.before.cases for outcome in kept],
        notes=[*base.notes, *notes],
    )


@contextmanager
def solution_patch(task: Task, checker: CheckRunner) -> Iterator[Patch]:
    """The task's solution as a patch of its base."""
    assert task.solution
    with scratch_folder() as scratch:
        yield Patch.stored(checker.trees.template, scratch, task.copy_of(task.solution))


def _run(
    task: Task,
    patch: Patch,
    checks: Sequence[Check],
    on_base: Sequence[CheckResult],
    checker: CheckRunner,
    folder: str,
) -> list[CheckResult]:
    (workspace,) = checker.trees.fresh(NAMES[:1])
    overlays = (PatchOverlay(patch), FilesOverlay(task.hidden_files()))
    return checker.run(checker.lay(workspace, overlays, folder=folder, agent=SOLUTION), checks, on_base)


def _is_dispensable(task: Task, outcome: _Outcome, checker: CheckRunner) -> bool:
    """Whether it is a linter or the like. Today's version of one may well object to an old commit."""
    if outcome.check.optional:
        return True
    runs_tests = select_tests(outcome.check.run, [], checker.trees.template.read, workdir=task.workdir)
    has_tests = runs_tests or outcome.before.cases or outcome.after.cases or "test" in outcome.check.name
    return task.mined and not has_tests


def _with_tests_excused(task: Task, patch: Patch, outcome: _Outcome, checker: CheckRunner) -> _Outcome:
    """The outcome without the tests that fail with the solution. Raise if the check fails all the same."""
    check, before, after = outcome.check, outcome.before, outcome.after
    failing = _failing(after)
    passed_before = {case.id for case in before.cases or () if case.status == "passed"}
    if failing & passed_before:
        # One more run tells a flaky test, which is excused, from one that the solution breaks.
        (again,) = _run(task, patch, [check], [before], checker, folder=f"{SOLUTION}/again")
        if broken := failing & passed_before & _failing(again):
            _refuse(f"it breaks {some(sorted(broken), 3)}", [], task, checker)
        failing |= _failing(again)
    excused = _Outcome(check, excuse(before, failing), excuse(after, failing))
    if not excused.after.passed:
        _refuse(f"it fails {check.name}", [after], task, checker)
    return excused


def _failing(result: CheckResult) -> set[str]:
    return {case.id for case in result.cases or () if case.red}


def _excuse_note(ids: list[str]) -> str:
    return f"Excused {plural(len(ids), 'test')} that failed even with the solution: {some(ids, 3)}."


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
