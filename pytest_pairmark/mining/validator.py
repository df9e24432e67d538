"""Trying a task without agents, through the same steps and hooks as a race."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..checks.base_checks import BaseChecks, run_base_checks
from ..checks.carry_hint import advice, missed_paths
from ..checks.check_runner import CheckRunner
from ..grading.cases import red_checks
from ..model import Agent, Attempt, CheckResult, Task
from ..proving.solution_check import (
    UnfitTaskError,
    check_solution,
    evidence_of,
    is_checked_with_solution,
    solution_patch,
)
from ..race.grade import Grade, grade
from ..race.spec import AttemptSpec, Submission
from ..step.hooks import Hooks
from ..step.pass_env_hint import pass_env_hint
from ..tasks.lineup import SOLUTION
from ..text import one_line, some
from ..workspace.pool import NAMES
from .checkers import Checkers
from .first_use import paths_that_help


@dataclass
class Validation:
    """What is known of a task so far. It is also filled for a task that turns out to be unfit."""

    on_base: list[CheckResult] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)  # these may also explain why it is unfit


@dataclass(frozen=True)
class TaskValidator:
    checkers: Checkers
    runs: int

    def validate(self, task: Task, hooks: Hooks, found: Validation) -> None:
        """Raise PairmarkError unless the task can tell a solution from none."""
        task = task.but(agents=[], sandboxed=False)
        checker = self.checkers.for_task(task, hooks)
        base = run_base_checks(task, checker)
        found.on_base = base.results
        if variables := pass_env_hint(task, base.results, checker.logs):
            found.hints.append(variables.text)
        if not base.checks:
            raise UnfitTaskError("it has no checks, so nothing tests a patch: list `checks`")
        if not red_checks(base.results):
            raise UnfitTaskError(
                "the checks pass on the base, so none can show a solution: add `hidden` tests"
            )
        if needed := self._needed_paths(task, base, checker, hooks):
            if not task.solution:
                raise UnfitTaskError(advice(task, needed))
            found.remarks.append(advice(task, needed))

        excused = check_solution(task, base, checker)
        found.on_base = excused.results
        found.remarks += excused.notes[len(base.notes) :]
        if task.solution:
            flags = self._solved_every_time(task, excused, checker, hooks).flags
            barring = [f"{flag.kind} ({flag.detail})" for flag in flags if flag.bars]
            found.remarks += [f"Its solution is flagged {flag}: see `allow`." for flag in barring]
        else:
            found.remarks.append("It has no `solution`, so nothing shows that it can be solved.")
        self._failing_every_time(task, _without_linters(excused), checker)

    def _needed_paths(self, task: Task, base: BaseChecks, checker: CheckRunner, hooks: Hooks) -> list[str]:
        """The ignored paths that the failing checks name, if carrying them helps."""
        required = _without_linters(base)
        suspects = missed_paths(required.results, checker)
        return paths_that_help(task, suspects, required.checks, required.results, self.checkers, hooks)

    def _solved_every_time(self, task: Task, base: BaseChecks, checker: CheckRunner, hooks: Hooks) -> Grade:
        runs = self.runs - 1 if is_checked_with_solution(task) else self.runs
        spec = AttemptSpec(Agent(name=SOLUTION), brief="", tree=NAMES[0], folder=SOLUTION)
        with solution_patch(task, checker) as patch:
            submission = Submission(spec, Attempt(agent=SOLUTION), patch)
            first = grade(task, submission, base, checker, hooks)
            if not first.solved:
                runs = min(self.runs, 2)  # one more run tells a flaky check from a wrong solution
            for _ in range(runs - 1):
                again = grade(task, submission, _without_linters(base), checker, hooks)
                _refuse_flaky("with the solution", first.checks, again.checks)
        if not first.solved:
            evidence = evidence_of(red_checks(first.checks))
            raise UnfitTaskError(f"its solution does not solve it: {first.solved_reason}{evidence}")
        return first

    def _failing_every_time(self, task: Task, base: BaseChecks, checker: CheckRunner) -> None:
        for _ in range(self.runs - 1):
            ready = checker.lay_base()
            _refuse_flaky("on the base", base.results, checker.run(ready, base.checks, base.results))


def _without_linters(base: BaseChecks) -> BaseChecks:
    """Detected linters and type checks are slow, and do not depend on luck."""
    return base.only([check.name for check in base.checks if not check.optional])


def _refuse_flaky(where: str, first: Sequence[CheckResult], again: Sequence[CheckResult]) -> None:
    earlier = {result.name: result for result in first}
    for later in again:
        result = earlier[later.name]
        differing = []
        if result.tests != later.tests:
            differing = sorted({*result.failed_tests} ^ {*later.failed_tests})
        if differing or result.passed != later.passed:
            what = one_line(some(differing, 3) or f"{result.status}, then {later.status}")
            raise UnfitTaskError(f"check `{result.name}` is flaky {where} ({what}): fix it, or narrow it")
