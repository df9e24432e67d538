"""Trying a task as a race would, and then again, to see whether its checks are flaky."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..checks.base_checks import BaseChecks, run_base_checks
from ..checks.carry_hint import advice
from ..model import Attempt, CheckResult, Task
from ..step.hooks import Hooks
from ..step.pass_env_hint import pass_env_hint
from ..step.services import turn_for_services
from ..workspace.patch import Patch
from .lacks import paths_that_help
from .proof import is_checked_with_solution, prove_all_checks, refuse_flaky, refuse_passing_base, unsolved
from .trial import TestRun, Trial, Workbench
from .unfit import Reason, UnfitTaskError


@dataclass
class Validation:
    """What is known of a task so far. It is also filled for a task that turns out to be unfit."""

    on_base: list[CheckResult] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)  # these may also explain why it is unfit


@dataclass(frozen=True)
class TaskValidator:
    bench: Workbench
    runs: int
    grade: Callable[[Trial, Patch, BaseChecks, Hooks], Attempt]  # as a race grades an agent's patch

    def validate(self, task: Task, hooks: Hooks, found: Validation) -> None:
        """Raise PairmarkError unless the task can tell a solution from none."""
        with turn_for_services(task, self.bench.halt):
            self._validate(task, hooks, found)

    def _validate(self, task: Task, hooks: Hooks, found: Validation) -> None:
        task = task.but(agents=[], sandboxed=False)
        trial = self.bench.trial(task, hooks)
        base = run_base_checks(task, trial.checker)
        found.on_base = base.results
        if variables := pass_env_hint(task, base.results, trial.checker.logs):
            found.hints.append(variables.text)
        if not base.checks:
            raise UnfitTaskError(
                Reason.CANNOT_RUN, "it has no checks, so nothing tests a patch: list `checks`"
            )
        refuse_passing_base(TestRun(base.results))
        required = _without_linters(base)
        if needed := paths_that_help(trial, self.bench, hooks, required.checks, TestRun(required.results)):
            if not task.solution:
                raise UnfitTaskError(Reason.CANNOT_RUN, advice(task, needed))
            found.remarks.append(advice(task, needed))

        proved = prove_all_checks(trial, base)
        found.on_base = proved.results
        found.remarks += proved.notes[len(base.notes) :]
        if task.solution:
            flags = self._solve_every_time(trial, proved, hooks).flags
            barring = [f"{flag.kind} ({flag.detail})" for flag in flags if flag.bars]
            found.remarks += [f"Its solution is flagged {flag}: see `allow`." for flag in barring]
        else:
            found.remarks.append("It has no `solution`, so nothing shows that it can be solved.")
        required = _without_linters(proved)
        for _ in range(self.runs - 1):
            again = trial.run_on_base(required.checks, required.results)
            refuse_flaky("on the base", required.results, again.results)

    def _solve_every_time(self, trial: Trial, base: BaseChecks, hooks: Hooks) -> Attempt:
        runs = self.runs - 1 if is_checked_with_solution(trial.task) else self.runs
        with trial.solution() as patch:
            first = self.grade(trial, patch, base, hooks)
            if not first.solved:
                runs = min(self.runs, 2)  # one more run tells a flaky check from a wrong solution
            for _ in range(runs - 1):
                again = self.grade(trial, patch, _without_linters(base), hooks)
                refuse_flaky("with the solution", first.checks, again.checks)
        if not first.solved:
            raise unsolved(trial, first.solved_reason, first.checks)
        return first


def _without_linters(base: BaseChecks) -> BaseChecks:
    """Leave out detected linters and type checks, which are slow and do not depend on luck."""
    return base.only([check.name for check in base.checks if not check.optional])
