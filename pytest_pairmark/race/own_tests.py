"""Trying the tests that each patch adds or changes on the base and on its rivals.

This is evidence for readers and judges. It decides nothing, as a test may rest on its author's design.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..checks.base_checks import BaseChecks
from ..checks.check_runner import CheckRunner
from ..checks.layers import PatchLayer, TreeLayer
from ..ecosystems import kinds
from ..errors import PairmarkError
from ..grading.cases import cases_of, passing_ids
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
    """Run each patch's own tests. Return the results by agent, for those whose patch has any."""
    is_wanted = task.hidden is None if task.cross_tests is None else task.cross_tests
    if not is_wanted:
        return {}
    available = [submission for submission in submissions if submission.attempt.available]
    found = {}
    for author in available:
        name = author.attempt.agent
        rivals = [rival for rival in available if rival is not author]
        try:
            if result := _try_tests(task, author, rivals, base, checker):
                found[name] = result
        except (PairmarkError, OSError) as error:
            note(f"The tests that {name} wrote could not be tried on the others: {error}")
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
        run_on = partial(_run_tests, author, checks=checks, checker=checker)
        on_own = [case for case in _cases(run_on(author)) if case.file in files and case.ran]
        if on_own:
            break
    else:
        return None

    on_base = run_on(None)
    written = _written(on_own, patch, cases_of(base.results), _cases(on_base))
    if not written:
        return None
    # A test that fails on its author's own patch says nothing about anyone else's.
    passing = [case.id for case in written if case.status == "passed"]
    red_on = {}
    for rival in rivals:
        red_on[rival.attempt.agent] = _failing(passing, run_on(rival) if rival.patch.files else on_base)
    return OwnTests(count=len(written), red_on_base=len(_failing(passing, on_base)), red_on=red_on)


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

    def read(path: str) -> bytes | None:
        return patch.after(path) if path in files else patch.before(path)

    narrowed: dict[str, Check] = {}
    for check in sources:
        command = select_tests(check.run, files, read, workdir=task.workdir)
        if command:
            narrowed[command] = Check(name=check.name, run=command, timeout=check.timeout)
    if narrowed:
        yield list(narrowed.values())
    if whole:
        yield whole


def _written(on_own: Sequence[Case], patch: Patch, base_cases: list[Case], on_base: list[Case]) -> list[Case]:
    """Those of the tests in the patch's files that it added or changed."""
    # A test whose code is as it was can still have been changed, through a helper or a table.
    passed_before = passing_ids(base_cases)
    turned_failing = passed_before & {case.id for case in on_base if case.status == "failed"}
    written = []
    for file in patch.files:
        cases = [case for case in on_own if case.file == file.path]
        if cases:
            before, after = patch.before(file.base_path), patch.after(file.path) or b""
            own = written_by_patch(cases, before, after, base_cases)
            written += [case for case in cases if case.id in own or case.id in turned_failing]
    return written


def _cases(results: Sequence[CheckResult]) -> list[Case]:
    """Their tests. One that several checks ran counts once."""
    return list({case.id: case for case in cases_of(results)}.values())


def _failing(tests: Sequence[str], results: Sequence[CheckResult]) -> list[str]:
    return failing(tests, _cases(results), all(result.passed for result in results))


@dataclass(frozen=True)
class _TestsLayer:
    """A patch's tests alone, without the dependencies that it declares."""

    patch: Patch

    def before_setup(self, top: Path) -> None:
        self.patch.lay(top, _test_paths(self.patch))

    def after_setup(self, top: Path) -> None:
        self.patch.lay(top, self.patch.start.touched.intersection(_test_paths(self.patch)))


def _run_tests(
    author: Submission, host: Submission | None, checks: list[Check], checker: CheckRunner
) -> list[CheckResult]:
    """Run the author's tests in a fresh tree, on the host's patch or else on the base."""
    layers: list[TreeLayer] = [_TestsLayer(author.patch)]
    agent, place = None, "base"
    if host:
        # The host's own tests stay out: in Go, two files with the same test would not even build.
        layers.insert(0, PatchLayer(host.patch, left_out=_test_paths(host.patch)))
        agent, place = host.attempt.agent, f"on-{as_file_name(host.attempt.agent)}"
    folder = f"{author.spec.folder}/own-tests/{place}"
    ready = checker.lay(layers, folder=folder, agent=agent, tree=author.spec.tree)
    # Under names of their own, so that no page takes their results for those of the host's checks.
    renamed = [check.but(name=f"{check.name} ({author.attempt.agent}'s tests)") for check in checks]
    return checker.run(ready, renamed)
