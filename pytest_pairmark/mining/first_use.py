"""Whether a project's tests work in a tree as they do in the checkout, with its ignored files and secrets."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..checks.carry_hint import missed_paths
from ..errors import PairmarkError
from ..grading import kinds
from ..grading.soundness import refuse_unsound
from ..model import Check, CheckResult, Task
from ..process import withheld_secrets
from ..step.conftests import Conftests
from ..step.hooks import Hooks
from ..step.pass_env_hint import Hint, advice_on, pass_env_hint, readers
from .changed_tests import Selection
from .checkers import Checkers
from .commit_runner import CommitRunner, TestRun

_SAMPLE_FILES = 3
_MOST_SUSPECTS = 8
_SMALL_BYTES = 16_000
_SOURCE = (".py", ".pyi", ".js", ".mjs", ".cjs", ".ts", ".go", ".rs", ".rb")


class Lacks(NamedTuple):
    """What a sample of the tests has in the checkout, and misses in a tree."""

    paths: list[str]  # ignored ones, with which fewer tests fail
    variables: Hint | None


def lacks_in_checkout(task: Task, top: Path) -> Lacks:
    """The same as `find_lacks`, but no test is run where a tree has all that the checkout has."""
    checkers, hooks = Checkers(top), Conftests(top).hooks(task.path.parent)
    try:
        if withheld_secrets(task.pass_env) or checkers.for_task(task, hooks).left_behind():
            return find_lacks(task, checkers, hooks)
    except PairmarkError as error:  # a race, or `validate`, names any other fault
        if variables := advice_on(task, str(error)):
            return Lacks([], Hint(variables, is_sure=True))
    return Lacks([], None)


def find_lacks(task: Task, checkers: Checkers, hooks: Hooks) -> Lacks:
    """Run a sample of the tests in a tree. Raise PairmarkError if they cannot be started at all."""
    task = task.but(hidden=None)
    checker = checkers.for_task(task, hooks)
    absent = [path.rstrip("/") for path in checker.left_behind()]
    runner = CommitRunner(task, checker)
    files = list(checker.template.files)
    sample = _sample(files, _SAMPLE_FILES if absent else 1)
    sample += _sample(sorted(readers(task).keys() & set(files)), _SAMPLE_FILES)
    checks = runner.selecting(Selection(list(dict.fromkeys(sample))))
    without = runner.on_base(checks)
    for check, result in zip(checks, without.results, strict=True):
        refuse_unsound(task, check, result)
    variables = pass_env_hint(task, without.results, checker.logs)
    if without.passed:
        return Lacks([], variables)
    named = missed_paths(without.results, checker)
    suspects = named + [path for path in absent if _is_small_source(task.repo, path) and path not in named]
    return Lacks(paths_that_help(task, suspects, checks, without.results, checkers, hooks), variables)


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


def _is_small_source(repo: Path, path: str) -> bool:
    """Whether the tests may import it, although no failure names it."""
    file = repo / path
    return path.endswith(_SOURCE) and file.is_file() and file.stat().st_size <= _SMALL_BYTES


def _sample(files: list[str], size: int) -> list[str]:
    """Test files from all over the suite."""
    tests = [path for path in files if kinds.is_runnable_test(path) and "." in PurePosixPath(path).name]
    tests = sorted([path for path in tests if kinds.is_named_as_test(path)] or tests)
    return tests[:: max(1, len(tests) // size)][:size]


def _score(run: TestRun) -> tuple[bool, int, int]:
    """Greater for a better run. A test that fails is better than a file that does not load."""
    return run.passed, len(run.passing), sum(case.ran for case in run.cases)
