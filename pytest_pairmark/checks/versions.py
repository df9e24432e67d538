"""Running checks, or a few of their tests, on one version of the code: the base, the solution or a patch."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from ..model import Case, Check, CheckResult, Task
from ..runners import select_tests
from ..runners.protocol import Read
from ..workspace.pool import NAMES
from .check_runner import CheckRunner, CheckTree
from .layers import TreeLayer


def with_hidden(task: Task, read: Read) -> Read:
    """Reads a file as the checks find it."""
    hidden = task.hidden_files()
    return lambda path: hidden[path].read_bytes() if path in hidden else read(path)


def files_of(tests: Sequence[Case]) -> list[str]:
    """Their files. Empty unless each id starts with its file, as it does in no JUnit XML."""
    if not all(case.file and case.id.partition("::")[0] == case.file for case in tests):
        return []
    return list(dict.fromkeys(case.file or "" for case in tests))


def narrowed(
    task: Task, check: Check, read: Read, files: Collection[str], ids: Collection[str] = ()
) -> Check | None:
    """The check for only these test files, or only these tests in them. None if its runner cannot."""
    if not files or check.junit:
        return None
    command = select_tests(check.run, list(files), read, workdir=task.workdir, ids=ids)
    return check.but(run=command) if command else None


@dataclass
class CodeVersion:
    """Some layers over the base. Each run is in a fresh tree, with a folder of its own for its logs."""

    task: Task
    checker: CheckRunner
    layers: Sequence[TreeLayer]
    read: Read
    folder: str
    agent: str | None  # None for the base
    tree: str = NAMES[0]
    trees: list[CheckTree] = field(default_factory=list)  # of the runs so far

    def run(
        self, checks: Sequence[Check], base: Sequence[CheckResult], *, announce: bool = False
    ) -> list[CheckResult]:
        """`announce` shows the run to whoever watches the race."""
        folder = f"{self.folder}/again-{len(self.trees)}" if self.trees else self.folder
        ready = self.checker.lay(self.layers, folder=folder, agent=self.agent, tree=self.tree)
        ready.is_announced = announce
        self.trees.append(ready)
        return self.checker.run(ready, checks, base)


@dataclass(frozen=True)
class Reruns:
    """One check on one version: a `grading.blame.Version`."""

    version: CodeVersion
    check: Check
    base: Sequence[CheckResult]
    earlier: Sequence[Check] = ()  # the checks before it that may build what it needs
    finish: Callable[[CheckResult], CheckResult] = lambda result: result

    def whole(self) -> CheckResult:
        return self.run(self.check)

    def only(self, tests: Sequence[Case]) -> CheckResult | None:
        whole_files = {case.file for case in tests if not case.ran}  # a hook or a build is no test to pick
        ids = [case.id for case in tests if case.file not in whole_files]
        check = narrowed(self.version.task, self.check, self.version.read, files_of(tests), ids)
        return self.run(check) if check else None

    def run(self, check: Check) -> CheckResult:
        return self.finish(self.version.run([*self.earlier, check], self.base)[-1])


def preparing(check: Check, checks: Sequence[Check], base: Sequence[CheckResult]) -> list[Check]:
    """The checks before this one that are neither tests nor detected linters, such as a build."""
    with_tests = {result.name for result in base if result.cases}
    before = checks[: [each.name for each in checks].index(check.name)]
    return [each for each in before if not each.optional and each.name not in with_tests]
