"""Whether a project's tests work in a tree as they do in the checkout, where ignored files help them."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from ..engine.carry_hint import advice, left_behind, missed_paths
from ..engine.conftests import Conftests
from ..engine.hooks import Hooks
from ..errors import PairmarkError
from ..grading import kinds
from ..grading.soundness import refuse_unsound
from ..model import Check, CheckResult, Task
from .changed_tests import Selection
from .checkers import Checkers
from .commit_runner import CommitRunner, TestRun

_SAMPLE_FILES = 3
_MOST_SUSPECTS = 8
_SMALL_BYTES = 16_000
_SOURCE = (".py", ".pyi", ".js", ".mjs", ".cjs", ".ts", ".go", ".rs", ".rb")


def carry_problem(task: Task, top: Path) -> str | None:
    """The `carry` line, if a sample of the task's tests fails for want of an ignored file."""
    checkers, hooks = Checkers(top), Conftests(top).hooks(task.path.parent)
    try:
        if not left_behind(task, checkers.for_task(task, hooks)):
            return None
        paths = needed_paths(task, checkers, hooks)
    except PairmarkError:
        return None  # a race, or `validate`, names that fault
    return advice(task, paths) if paths else None


def needed_paths(task: Task, checkers: Checkers, hooks: Hooks) -> list[str]:
    """The ignored paths of the checkout with which fewer of a sample of the tests fail.

    Raise PairmarkError if the tests cannot be started at all.
    """
    task = task.but(hidden=None)
    checker = checkers.for_task(task, hooks)
    absent = left_behind(task, checker)
    runner = CommitRunner(task, checker)
    checks = runner.selecting(_sample(list(checker.trees.template.files), _SAMPLE_FILES if absent else 1))
    without = runner.on_base(checks)
    for check, result in zip(checks, without.results, strict=True):
        refuse_unsound(task, check, result)
    if without.passed:
        return []
    named = missed_paths(task, without.results, checker)
    suspects = named + [path for path in absent if is_small_source(task.repo, path) and path not in named]
    return paths_that_help(task, suspects, checks, without.results, checkers, hooks)


def paths_that_help(
    task: Task,
    suspects: list[str],
    checks: Sequence[Check],
    without: list[CheckResult],
    checkers: Checkers,
    hooks: Hooks,
) -> list[str]:
    """The fewest of `suspects` with which the checks do better on the base than they did `without`."""

    def score_with(paths: list[str]) -> tuple[bool, int, int]:
        carrying = task.but(carry=[*task.carry, *paths])
        return _score(CommitRunner(carrying, checkers.for_task(carrying, hooks)).on_base(checks))

    needed = suspects[:_MOST_SUSPECTS]
    if not needed:
        return []
    best = score_with(needed)
    if best <= _score(TestRun(without)):
        return []
    for path in list(needed):
        others = [each for each in needed if each != path]
        if others and score_with(others) >= best:
            needed = others
    return needed


def is_small_source(repo: Path, path: str) -> bool:
    """Whether it is safe to carry unasked. A build's output could hold the solution of every older commit."""
    file = repo / path
    return path.endswith(_SOURCE) and file.is_file() and file.stat().st_size <= _SMALL_BYTES


def _sample(files: list[str], size: int) -> Selection:
    """Test files from all over the suite."""
    tests = [path for path in files if kinds.is_runnable_test(path) and "." in PurePosixPath(path).name]
    tests = sorted([path for path in tests if kinds.is_named_as_test(path)] or tests)
    return Selection(tests[:: max(1, len(tests) // size)][:size])


def _score(run: TestRun) -> tuple[bool, int, int]:
    """Greater for a better run. A test that fails is better than a file that does not load."""
    return run.passed, len(run.passing), sum(case.ran for case in run.cases)
