"""Running some of a commit's tests, on its base or with its solution."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..checks.carry_hint import carry_hint
from ..checks.check_runner import CheckRunner, CheckTree
from ..checks.layers import FilesLayer, PatchLayer
from ..errors import PairmarkError
from ..grading.cases import passing_ids
from ..model import Case, Check, CheckResult, Task
from ..runners import select_tests
from ..tasks.lineup import SOLUTION
from ..workspace.patch import Patch
from ..workspace.paths import clear, discard
from .changed_tests import Selection


@dataclass(frozen=True)
class TestRun:
    results: list[CheckResult]

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.results)

    @property
    def timed_out(self) -> bool:
        return any(result.status == "timed_out" for result in self.results)

    @property
    def seconds(self) -> float:
        return sum(result.seconds or 0 for result in self.results)

    @property
    def cases(self) -> list[Case]:
        return [case for result in self.results for case in result.cases or ()]

    @property
    def failing(self) -> frozenset[str]:
        """The ids of the tests that failed, and of the files that did not load."""
        return frozenset(case.id for case in self.cases if case.red)

    @property
    def load_error(self) -> str:
        """The first line of the error, if no test ran because a file did not load or build."""
        if any(case.ran for case in self.cases):
            return ""
        messages = [case.message.strip() for case in self.cases if case.status == "broken"]
        return messages[0].partition("\n")[0] if messages else ""

    @property
    def passing(self) -> frozenset[str]:
        return passing_ids(self.cases)


@dataclass(frozen=True)
class _MutationLayer:
    """Changed contents for some files, which keep their modes. None removes a file."""

    files: Mapping[str, bytes | None]
    tests: Collection[str]

    def before_setup(self, top: Path) -> None:
        self._write(top, [path for path in self.files if path not in self.tests])

    def after_setup(self, top: Path) -> None:
        self._write(top, [path for path in self.files if path in self.tests])

    def _write(self, top: Path, paths: list[str]) -> None:
        for path in paths:
            content = self.files[path]
            if content is None:
                discard(top, path)
            else:
                file = top / path if (top / path).is_file() else clear(top, path)
                file.write_bytes(content)


class CommitRunner:
    """Each run starts from a pristine tree with the hidden tests, as in a race."""

    def __init__(self, task: Task, checker: CheckRunner, solution: Patch | None = None) -> None:
        self.read = cache(checker.template.read)
        self._task = task
        self._checker = checker
        self._solution = solution
        self._hidden = task.hidden_files()
        self._unused_base: CheckTree | None = None

    @cached_property
    def checks(self) -> list[Check]:
        """The task's checks, as they are listed or detected."""
        self._unused_base = self._checker.lay_base()
        checks = self._checker.find_checks(self._unused_base)
        if all(check.optional for check in checks):
            raise PairmarkError("no check that runs tests was found: list `checks` in the defaults")
        return checks

    def selecting(self, selection: Selection) -> list[Check]:
        """Checks that run these tests. Where no runner can select any, they are the task's own."""
        required = [check for check in self.checks if not check.optional]
        narrowed = []
        for check in required:
            command = select_tests(
                check.run,
                selection.files,
                self.read,
                workdir=self._task.workdir,
                ids=selection.ids,
                quick=True,
            )
            if command:
                narrowed.append(check.but(run=command, junit=None))
        return narrowed or required

    def limited(self, checks: Sequence[Check], seconds: float) -> list[Check]:
        """The checks, each with this time limit unless its own is shorter."""
        usual = self._task.timeouts.check
        return [check.but(timeout=min(seconds, check.timeout or usual)) for check in checks]

    def on_base(self, checks: Sequence[Check]) -> TestRun:
        ready = self._unused_base or self._checker.lay_base()
        self._unused_base = None
        return TestRun(self._checker.run(ready, checks))

    def with_solution(self, checks: Sequence[Check], mutated: Mapping[str, bytes | None] = {}) -> TestRun:
        """`mutated` files replace those of the solution or of the hidden tests."""
        assert self._solution
        self._unused_base = None
        # An install would bring back the packages of the commit's time, which the base does not get.
        layers = (PatchLayer(self._solution, installs=False), FilesLayer(self._hidden))
        ready = self._checker.lay(
            [*layers, _MutationLayer(mutated, self._hidden)], folder=SOLUTION, agent=SOLUTION
        )
        return TestRun(self._checker.run(ready, checks))

    def carry_hint(self, run: TestRun) -> str | None:
        return carry_hint(self._task, run.results, self._checker)
