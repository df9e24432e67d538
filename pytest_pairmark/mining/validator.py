"""Trying a task without agents, through the same steps and hooks as a race."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..engine.assess import assess, run_check
from ..engine.base_checks import BaseChecks, run_base_checks
from ..engine.bench import Bench, Workshop
from ..engine.compete import Work, compete
from ..engine.conftests import Conftests
from ..engine.hooks import Hooks
from ..engine.host import Host, Registry
from ..errors import PairmarkError
from ..grading.cases import red_checks
from ..model import Agent, Attempt, Check, CheckResult, Race, Task
from ..tasks.lineup import SOLUTION
from ..text import one_line, plain, some
from ..workspace.scratch import new_folder, scratch_folder

RUNS = 3


class GreenBaseError(PairmarkError):
    pass


class UnsolvedError(PairmarkError):
    def __init__(self, base: BaseChecks, attempt: Attempt) -> None:
        red = red_checks(attempt.checks)
        tests = some((test for check in red for test in check.failed_tests), 3)
        evidence = tests or " ".join(plain(check.log).strip()[-160:] for check in red[:1])
        which = f" ({one_line(evidence, 300)})" if evidence else ""
        super().__init__(f"its solution does not solve it: {attempt.solved_reason}{which}")
        self.base, self.attempt = base, attempt


class TaskValidator:
    def __init__(self, home: Path, runs: int = RUNS) -> None:
        folder = new_folder()
        self._runs = runs
        self._workshop = Workshop(Host(Registry(home, folder, []), home, folder))
        self._conftests = Conftests(home)

    def hooks(self, task_file: Path) -> Hooks:
        return self._conftests.hooks(task_file.parent)

    def bench(self, task: Task) -> Bench:
        alone = task.but(agents=[Agent(name=SOLUTION, patch=task.solution)], sandboxed=False)
        hooks = self._conftests.hooks(task.path.parent, free=True)
        return Bench(self._workshop, alone, hooks, Race(id="", task=task.name, folder="lab"))

    def validate(self, task: Task) -> list[str]:
        """Raise PairmarkError unless the task can tell a solution from none. Return remarks."""
        bench = self.bench(task)
        base = run_base_checks(bench)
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
            flags = self._solved_every_time(bench, base, repeated).flags
            remarks = [
                f"Its solution is flagged {f.kind} ({f.detail}): see `allow`." for f in flags if f.bars
            ]
        for _ in range(self._runs - 1):
            again = run_base_checks(self.bench(task.but(checks=repeated.checks)))
            _refuse_flaky("on the base", base.results, again.results)
        return remarks

    def with_solution(self, task: Task, check: Check) -> CheckResult:
        """One run of a check on the solution and the hidden tests."""
        bench = self.bench(task)
        with self._solution(bench) as work:
            return run_check(bench, work, check)

    def _solved_every_time(self, bench: Bench, base: BaseChecks, repeated: BaseChecks) -> Attempt:
        with self._solution(bench) as work:
            first = assess(bench, work, base)
            # A solution that fails gets one more run, to tell a flaky check from a wrong solution.
            for _ in range(self._runs - 1 if first.solved else min(self._runs - 1, 1)):
                _refuse_flaky("with the solution", first.checks, assess(bench, work, repeated).checks)
        if not first.solved:
            raise UnsolvedError(base, first)
        return first

    @contextmanager
    def _solution(self, bench: Bench) -> Iterator[Work]:
        works: list[Work] = []
        with scratch_folder() as scratch:
            compete(bench, bench.task.agents, "", [], scratch, works)
            if not works[0].attempt.available:
                raise PairmarkError(works[0].attempt.detail)
            yield works[0]


def _refuse_flaky(where: str, first: list[CheckResult], again: list[CheckResult]) -> None:
    earlier = {result.name: result for result in first}
    for one, other in ((earlier[result.name], result) for result in again):
        tests = sorted({*one.failed_tests} ^ {*other.failed_tests}) if one.tests != other.tests else []
        if one.passed != other.passed or tests:
            what = one_line(some(tests, 3) or f"{one.status}, then {other.status}")
            raise PairmarkError(f"check `{one.name}` is flaky {where} ({what}): fix it, or narrow it")
