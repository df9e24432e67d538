"""Trying a task without agents, through the same steps and hooks as a race."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..checks.cases import red_checks
from ..errors import PairmarkError
from ..model import Agent, Attempt, Check, CheckResult, Race, Task
from ..race.assess import assess, run_checks
from ..race.base_checks import BaseChecks, run_base_checks
from ..race.bench import Bench, Workshop
from ..race.compete import Work, compete
from ..race.conftests import Conftests
from ..race.hooks import Hooks
from ..race.host import Host, Registry
from ..tasks.lineup import SOLUTION
from ..text import one_line, some
from ..trees.scratch import new_folder, scratch_folder

RUNS = 3


class Lab:
    def __init__(self, home: Path, runs: int = RUNS) -> None:
        folder = new_folder()
        self.home, self._runs = home, runs
        self._workshop = Workshop(Host(Registry(home, folder, []), home, folder))
        self._conftests, self._free = Conftests(home), Conftests(home, free=True)

    def hooks(self, task_file: Path) -> Hooks:
        return self._conftests.hooks(task_file.parent)

    def bench(self, task: Task) -> Bench:
        alone = task.but(agents=[Agent(name=SOLUTION, patch=task.solution)], sandboxed=False)
        hooks = self._free.hooks(task.path.parent)
        return Bench(self._workshop, alone, hooks, Race(id="", task=task.name, folder="lab"))

    def validate(self, task: Task) -> list[str]:
        """Raise PairmarkError unless the task can tell a solution from none. Return remarks."""
        bench = self.bench(task)
        base = run_base_checks(bench)
        if not red_checks(base.results):
            raise PairmarkError(_why_green(base))
        remarks = ["It has no `solution`, so nothing shows that it can be solved."]
        if task.solution:
            with self._solution(bench) as work:
                first = assess(bench, work, base)
                self._refuse_unsolved(bench, work, base, first)
            remarks = [
                f"Its solution is flagged {f.kind} ({f.detail}): see `allow`." for f in first.flags if f.bars
            ]
        for _ in range(self._runs - 1):
            _refuse_flaky("on the base", base.results, run_base_checks(bench).results)
        return remarks

    def with_solution(self, task: Task, checks: Sequence[Check]) -> list[CheckResult]:
        """One run of some checks on the solution and the hidden tests."""
        bench = self.bench(task)
        with self._solution(bench) as work:
            return run_checks(bench, work, checks)

    def _refuse_unsolved(self, bench: Bench, work: Work, base: BaseChecks, first: Attempt) -> None:
        # A solution that fails gets one more run, to tell a flaky check from a wrong solution.
        for _ in range(self._runs - 1 if first.solved else min(self._runs - 1, 1)):
            _refuse_flaky("with the solution", first.checks, assess(bench, work, base).checks)
        if not first.solved:
            tests = [test for check in red_checks(first.checks) for test in check.failed_tests]
            which = f" ({some(tests, 3)})" if tests else ""
            raise PairmarkError(f"its solution does not solve it: {first.solved_reason}{which}")

    @contextmanager
    def _solution(self, bench: Bench) -> Iterator[Work]:
        works: list[Work] = []
        with scratch_folder() as scratch:
            compete(bench, bench.task.agents, "", [], scratch, works)
            if not works[0].attempt.available:
                raise PairmarkError(works[0].attempt.detail)
            yield works[0]


def _why_green(base: BaseChecks) -> str:
    if not base.checks:
        return "it has no checks, so nothing tests a patch: list `checks`"
    return "the checks pass on the base, so they cannot show that a patch solves it: add `hidden` tests"


def _refuse_flaky(where: str, first: list[CheckResult], again: list[CheckResult]) -> None:
    for one, other in zip(first, again, strict=True):
        tests = sorted({*one.failed_tests} ^ {*other.failed_tests}) if one.tests != other.tests else []
        if one.passed != other.passed or tests:
            what = some(tests, 3) or f"{one.status}, then {other.status}"
            raise PairmarkError(f"check `{one.name}` is flaky {where} ({one_line(what)}): mend or leave out")
