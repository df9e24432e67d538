"""Trying the tests that each patch adds or changes on the base and on its rivals.

This is evidence for readers and judges. It decides nothing, as a test may rest on its author's design.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..checks.base_checks import BaseChecks
from ..checks.check_runner import CheckRunner
from ..checks.layers import Layer, PatchLayer
from ..ecosystems import kinds
from ..errors import PairmarkError
from ..grading.cases import passing_ids
from ..judging.written_tests import failing, written_by_patch
from ..model import Case, Check, CheckResult, OwnTests, Task
from ..runners import select_tests
from ..runners.calls import Place, find_calls
from ..workspace.patch import Patch
from .spec import Submission, as_file_name


def own_tests(
    task: Task,
    submissions: Sequence[Submission],
    base: BaseChecks,
    checker: CheckRunner,
    note: Callable[[str], None],
) -> dict[str, OwnTests]:
    """By agent, for those whose patch adds or changes tests."""
    is_wanted = task.hidden is None if task.cross_tests is None else task.cross_tests
    if not is_wanted:
        return {}
    available = [submission for submission in submissions if submission.attempt.available]
    found = {}
    for author in available:
        name = author.attempt.agent
        rivals = [rival for rival in available if rival is not author]
        try:
            result = _try_tests(task, author, rivals, base, checker)
        except (PairmarkError, OSError) as error:
            note(f"The tests that {name} wrote could not be tried on the others: {error}")
            continue
        if result:
            found[name] = result
    return found


def _try_tests(
    task: Task, author: Submission, rivals: Sequence[Submission], base: BaseChecks, checker: CheckRunner
) -> OwnTests | None:
    """None if the patch has no test of its own, as far as per-test results show."""
    patch = author.patch
    files = [path for path in _test_paths(patch) if kinds.holds_tests(path, patch.after)]
    if not files:
        return None
    for checks in _ways_to_run(task, patch, files, base):
        runs = _Runs(author, checks, checker)
        on_own = [case for case in runs.on(author).cases if case.file in files and case.ran]
        if on_own:
            break
    else:
        return None

    on_base = runs.on(None)
    written = _written(on_own, patch, base, on_base)
    if not written:
        return None
    # A test that fails on its author's own patch says nothing about anyone else's.
    passing = [case.id for case in written if case.status == "passed"]
    red_on = {}
    for rival in rivals:
        result = runs.on(rival) if rival.patch.files else on_base
        red_on[rival.attempt.agent] = result.failing(passing)
    return OwnTests(count=len(written), red_on_base=len(on_base.failing(passing)), red_on=red_on)


def _test_paths(patch: Patch) -> list[str]:
    """The tests that a patch touches, with their helpers, fixtures and data."""
    return [path for path in patch.paths if kinds.is_test(path) or kinds.is_shared_setup(path)]


def _ways_to_run(task: Task, patch: Patch, files: list[str], base: BaseChecks) -> Iterator[list[Check]]:
    """Checks that may run these test files: first those files alone, then the whole checks."""
    whole = []
    for check, result in zip(base.checks, base.results, strict=True):
        runners = list(find_calls(check.run, Place(task.workdir), patch.before))
        if runners or result.cases is not None:
            whole.append(check)
    sources = whole
    if not whole and task.checks is None:  # the base has no tests, so the files' names choose the runner
        sources = [Check(name="test", run="")]
    narrowed: dict[str, Check] = {}
    for check in sources:
        command = select_tests(check.run, files, patch.before, workdir=task.workdir)
        if command:
            narrowed[command] = Check(name=check.name, run=command, timeout=check.timeout)
    if narrowed:
        yield list(narrowed.values())
    if whole:
        yield whole


def _written(on_own: Sequence[Case], patch: Patch, base: BaseChecks, on_base: "_Result") -> list[Case]:
    """Those of the tests in the patch's files that it added or changed."""
    base_cases = [case for cases in base.cases for case in cases or ()]
    # A test whose code is as it was can still have been changed, through a helper or a table.
    passed_before = passing_ids(base_cases)
    turned_failing = passed_before & {case.id for case in on_base.cases if case.status == "failed"}
    written = []
    for file in patch.files:
        cases = [case for case in on_own if case.file == file.path]
        if cases:
            before, after = patch.before(file.base_path), patch.after(file.path) or b""
            own = written_by_patch(cases, before, after, base_cases)
            written += [case for case in cases if case.id in own or case.id in turned_failing]
    return written


@dataclass(frozen=True)
class _Result:
    """What some checks gave together."""

    cases: list[Case]
    passed: bool

    @staticmethod
    def of(results: Sequence[CheckResult]) -> "_Result":
        by_id = {case.id: case for result in results for case in result.cases or ()}
        return _Result(list(by_id.values()), all(result.passed for result in results))

    def failing(self, tests: Sequence[str]) -> list[str]:
        return failing(tests, self.cases, self.passed)


@dataclass(frozen=True)
class _TestsLayer:
    """A patch's tests alone, without the dependencies that it declares."""

    patch: Patch

    def before_setup(self, top: Path) -> None:
        self.patch.lay(top, _test_paths(self.patch))

    def after_setup(self, top: Path) -> None:
        self.patch.lay(top, self.patch.start.touched.intersection(_test_paths(self.patch)))


@dataclass(frozen=True)
class _Runs:
    """Runs of one author's tests, each in a fresh tree."""

    author: Submission
    checks: list[Check]
    checker: CheckRunner

    def on(self, host: Submission | None) -> _Result:
        """Run them on a patch, or on the base."""
        layers: list[Layer] = [_TestsLayer(self.author.patch)]
        agent = None
        folder = f"{self.author.spec.folder}/own-tests/base"
        if host:
            # The host's own tests stay out: in Go, two files with the same test would not even build.
            layers.insert(0, PatchLayer(host.patch, left_out=_test_paths(host.patch)))
            agent = host.attempt.agent
            folder = f"{self.author.spec.folder}/own-tests/on-{as_file_name(agent)}"
        ready = self.checker.lay(layers, folder=folder, agent=agent, tree=self.author.spec.tree)
        # Under names of their own, so that no page takes their results for those of the host's checks.
        whose = self.author.attempt.agent
        checks = [check.but(name=f"{check.name} ({whose}'s tests)") for check in self.checks]
        return _Result.of(self.checker.run(ready, checks))
