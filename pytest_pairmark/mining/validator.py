"""Trying a task without agents, through the same steps and hooks as a race."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..engine.attempt import AgentRunner
from ..engine.base_checks import BaseChecks, run_base_checks
from ..engine.bases import BaseRequest, Bases
from ..engine.check_runner import CheckRunner
from ..engine.conftests import Conftests
from ..engine.grade import Grade, grade
from ..engine.hooks import Hooks
from ..engine.overlays import FilesOverlay, PatchOverlay
from ..engine.recorder import Recorder
from ..engine.redactor import Redactor
from ..engine.run_files import LocalFiles
from ..engine.spec import AttemptSpec, Submission, folder_of_attempt
from ..engine.trees import TaskTrees
from ..errors import PairmarkError
from ..grading.cases import red_checks
from ..model import Agent, Check, CheckResult, Race, Task
from ..tasks.lineup import SOLUTION
from ..text import one_line, plain, some
from ..workspace.pool import NAMES, WorkspacePool
from ..workspace.scratch import new_folder, scratch_folder

RUNS = 3


class GreenBaseError(PairmarkError):
    pass


class UnsolvedError(PairmarkError):
    def __init__(self, base: BaseChecks, attempt: Grade) -> None:
        red = red_checks(attempt.checks)
        tests = some((test for check in red for test in check.failed_tests), 3)
        evidence = tests or " ".join(plain(check.log).strip()[-160:] for check in red[:1])
        which = f" ({one_line(evidence, 300)})" if evidence else ""
        super().__init__(f"its solution does not solve it: {attempt.solved_reason}{which}")
        self.base, self.attempt = base, attempt


class TaskValidator:
    def __init__(self, home: Path, runs: int = RUNS) -> None:
        self._runs = runs
        self._files = LocalFiles(home, new_folder())
        self._bases = Bases(home, self._files.folder)
        self._pool = WorkspacePool()
        self._conftests = Conftests(home)

    def hooks(self, task_file: Path) -> Hooks:
        return self._conftests.hooks(task_file.parent)

    def checker(self, task: Task) -> CheckRunner:
        """A runner for the task with its solution as the only agent. No agent hook is ever called."""
        alone = task.but(agents=[Agent(name=SOLUTION, patch=task.solution)], sandboxed=False)
        hooks = self._conftests.hooks(task.path.parent, free=True)
        base = self._bases.base(BaseRequest.of(alone, self._files.home))
        trees = TaskTrees(alone, base, self._pool, self._files, threading.Event())
        recorder = Recorder(Race(id="", task=task.name, folder="trial"), self._files.folder, Redactor(alone))
        return CheckRunner(alone, trees, hooks, recorder)

    def validate(self, task: Task) -> list[str]:
        """Raise PairmarkError unless the task can tell a solution from none. Return remarks."""
        checker = self.checker(task)
        base = run_base_checks(checker.task, checker)
        if not base.checks:
            raise PairmarkError("it has no checks, so nothing tests a patch: list `checks`")
        if not red_checks(base.results):
            raise GreenBaseError(
                "the checks pass on the base, so none can show a solution: add `hidden` tests"
            )
        # Detected linters and type checks are slow, and do not depend on luck.
        repeated = base.only([check.name for check in base.checks if not check.optional])
        remarks = ["It has no `solution`, so nothing shows that it can be solved."]
        if task.solution:
            flags = self._solved_every_time(checker, base, repeated).flags
            remarks = [
                f"Its solution is flagged {f.kind} ({f.detail}): see `allow`." for f in flags if f.bars
            ]
        for _ in range(self._runs - 1):
            narrow = self.checker(task.but(checks=repeated.checks))
            _refuse_flaky("on the base", base.results, run_base_checks(narrow.task, narrow).results)
        return remarks

    def with_solution(self, task: Task, check: Check) -> CheckResult:
        """One run of a check on the solution and the hidden tests."""
        checker = self.checker(task)
        with _solution(checker) as solution:
            (workspace,) = checker.trees.fresh([solution.spec.tree])
            patch, hidden = PatchOverlay(solution.patch), FilesOverlay(task.hidden_files())
            ready = checker.lay(workspace, [patch, hidden], folder="solution", agent=SOLUTION)
            return checker.run(ready, [check])[0]

    def _solved_every_time(self, checker: CheckRunner, base: BaseChecks, repeated: BaseChecks) -> Grade:
        with _solution(checker) as solution:
            first = grade(checker.task, solution, base, checker)
            # A solution that fails gets one more run, to tell a flaky check from a wrong solution.
            for _ in range(self._runs - 1 if first.solved else min(self._runs - 1, 1)):
                again = grade(checker.task, solution, repeated, checker)
                _refuse_flaky("with the solution", first.checks, again.checks)
        if not first.solved:
            raise UnsolvedError(base, first)
        return first


@contextmanager
def _solution(checker: CheckRunner) -> Iterator[Submission]:
    (agent,) = checker.task.agents
    spec = AttemptSpec(agent=agent, brief="", tree=NAMES[0], folder=folder_of_attempt(agent.name))
    submissions: list[Submission] = []
    with scratch_folder() as scratch:
        runner = AgentRunner(checker.task, checker.trees, checker.hooks, checker.recorder, scratch)
        runner.run([spec], [], submissions.append)
        if not submissions[0].attempt.available:
            raise PairmarkError(submissions[0].attempt.detail)
        yield submissions[0]


def _refuse_flaky(where: str, first: list[CheckResult], again: list[CheckResult]) -> None:
    earlier = {result.name: result for result in first}
    for one, other in ((earlier[result.name], result) for result in again):
        tests = sorted({*one.failed_tests} ^ {*other.failed_tests}) if one.tests != other.tests else []
        if one.passed != other.passed or tests:
            what = one_line(some(tests, 3) or f"{one.status}, then {other.status}")
            raise PairmarkError(f"check `{one.name}` is flaky {where} ({what}): fix it, or narrow it")
