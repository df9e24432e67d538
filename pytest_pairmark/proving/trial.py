"""Running a task's checks on its base and with its solution. No agent is called."""

import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..checks.check_runner import CheckRunner, CheckTree
from ..checks.layers import FilesLayer, PatchLayer
from ..environments.dated import DatedEnvironment
from ..errors import PairmarkError
from ..grading.cases import cases_of, passing_ids, red_checks
from ..model import Case, Check, CheckResult, Race, Task
from ..plan.bases import BaseRequest, Bases
from ..runners import select_tests
from ..runners.calls import folders_of_command
from ..step.hooks import Hooks
from ..step.recorder import Recorder
from ..step.redactor import Redactor
from ..step.run_files import LocalFiles
from ..step.trees import TaskTrees
from ..tasks.lineup import SOLUTION
from ..workspace.patch import Patch
from ..workspace.paths import clear, discard, is_below
from ..workspace.pool import WorkspacePool
from ..workspace.scratch import new_folder, scratch_folder


@dataclass(frozen=True)
class Selection:
    """Tests to run. A file that no id names runs whole. With no files, the whole suite runs."""

    files: Sequence[str] = ()
    ids: Sequence[str] = ()


@dataclass(frozen=True)
class TestRun:
    """The results of some checks in one tree."""

    results: Sequence[CheckResult]
    tree: CheckTree | None = None

    @property
    def passed(self) -> bool:
        return not red_checks(self.results)

    @property
    def timed_out(self) -> bool:
        return any(result.status == "timed_out" for result in self.results)

    @property
    def seconds(self) -> float:
        return sum(result.seconds or 0 for result in self.results)

    @property
    def cases(self) -> list[Case]:
        return cases_of(self.results)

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


class Trial:
    """Runs one task's checks. Each run starts from a pristine tree with the hidden tests, as in a race."""

    def __init__(self, task: Task, checker: CheckRunner) -> None:
        self.task = task
        self.checker = checker
        self.read = cache(checker.template.read)
        self._unused_base: CheckTree | None = None

    @cached_property
    def checks(self) -> list[Check]:
        """The task's checks, as they are listed or detected, less the optional ones."""
        self._unused_base = self.checker.lay_base()
        checks = self.checker.find_checks(self._unused_base)
        if required := [check for check in checks if not check.optional]:
            return required
        raise PairmarkError("no check that runs tests was found: list `checks` in the defaults")

    def selecting(self, selection: Selection) -> list[Check]:
        """Checks that run only these tests. Where no runner can select any, they run whole."""
        narrowed = []
        for check in self.checks:
            if command := select_tests(
                check.run,
                selection.files,
                self._read_with_hidden,
                workdir=self.task.workdir,
                ids=selection.ids,
                quick=True,
            ):
                narrowed.append(check.but(run=command, junit=None))
        return (
            narrowed or [check for check in self.checks if self._runs_near(check, selection)] or self.checks
        )

    def _runs_near(self, check: Check, selection: Selection) -> bool:
        """Whether the check runs in a folder that holds one of the files."""
        folder = folders_of_command(check.run, self.task.workdir)[-1]
        return folder == "." or any(is_below(file, [folder]) for file in selection.files)

    def _read_with_hidden(self, path: str) -> bytes | None:
        file = self._hidden.get(path)
        return file.read_bytes() if file and not file.is_symlink() else self.read(path)

    @cached_property
    def _hidden(self) -> dict[str, Path]:
        return self.task.hidden_files()

    def limited(self, checks: Sequence[Check], seconds: float) -> list[Check]:
        """The checks, each with this time limit unless its own is shorter."""
        usual = self.task.timeouts.check
        return [check.but(timeout=min(seconds, check.timeout or usual)) for check in checks]

    @contextmanager
    def solution(self) -> Iterator[Patch]:
        """The task's solution as a patch of its base."""
        assert self.task.solution
        with scratch_folder() as scratch:
            yield Patch.stored(self.checker.template, scratch, self.task.copy_of(self.task.solution))

    def run_on_base(self, checks: Sequence[Check], base: Sequence[CheckResult] = ()) -> TestRun:
        """The tests that are excused in `base`, an earlier run on the base, are excused in this one."""
        ready = self._unused_base or self.checker.lay_base()
        self._unused_base = None
        return TestRun(self.checker.run(ready, checks, base), ready)

    def run_with(
        self,
        solution: PatchLayer,
        checks: Sequence[Check],
        base: Sequence[CheckResult] = (),
        *,
        mutated: Mapping[str, bytes | None] = {},
        logs: str = SOLUTION,
    ) -> TestRun:
        """`mutated` files replace those of the solution or of the hidden tests. `logs` names a folder."""
        self._unused_base, hidden = None, self.task.hidden_files()
        layers = (solution, FilesLayer(hidden), _MutationLayer(mutated, hidden))
        ready = self.checker.lay(layers, folder=logs, agent=SOLUTION)
        return TestRun(self.checker.run(ready, checks, base), ready)


class Workbench:
    """Makes trials outside a run, which store nothing. They share a tree, so it serves one thread."""

    def __init__(
        self, home: Path, halt: threading.Event | None = None, *, keeps_caches: bool = False
    ) -> None:
        """`keeps_caches` lets test runs reuse each other's work, which those of a race never do."""
        self._home = home
        self.halt = halt or threading.Event()
        self._folder = new_folder()
        self.environment = DatedEnvironment(new_folder())
        self._pool = WorkspacePool(lambda _: self.environment, keeps_caches=keeps_caches)
        self._bases = Bases(home, self._folder)

    def trial(self, task: Task, hooks: Hooks) -> Trial:
        return Trial(task, CheckRunner(task, self.trees(task), hooks, self.recorder(task)))

    def trees(self, task: Task) -> TaskTrees:
        base = self._bases.base(BaseRequest.of(task, self._home))
        return TaskTrees(task, base, self._pool, LocalFiles(self._home, self._folder), self.halt)

    def recorder(self, task: Task) -> Recorder:
        return Recorder(Race(id="", task=task.name, folder="logs"), self._folder, Redactor(task))
