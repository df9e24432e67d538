"""Whether a project's tests work in a tree as they do in the checkout, with its ignored files and secrets."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..checks.carry_hint import missed_paths
from ..ecosystems import ecosystem_of, kinds
from ..grading.soundness import refuse_unsound
from ..model import Check, Task
from ..step.hooks import Hooks
from ..step.pass_env_hint import Hint, pass_env_hint, readers
from .trial import Selection, TestRun, Trial, Workbench

_SAMPLE_FILES = 3
_MOST_SUSPECTS = 8
_SMALL_BYTES = 16_000


class Lacks(NamedTuple):
    """What a sample of the tests has in the checkout, and misses in a tree."""

    paths: list[str]  # ignored ones, with which fewer tests fail
    variables: Hint | None


def try_head(task: Task, bench: Workbench, hooks: Hooks) -> Lacks:
    """Run a sample of the tests in a tree, for `mine` and `doctor`. Raise PairmarkError if none starts."""
    trial = bench.trial(task.but(hidden=None), hooks)
    absent = [path.rstrip("/") for path in trial.checker.left_behind()]
    files = list(trial.checker.template.files)
    sample = _sample(files, _SAMPLE_FILES if absent else 1)
    sample += _sample(sorted(readers(task).keys() & set(files)), _SAMPLE_FILES)
    checks = trial.selecting(Selection(list(dict.fromkeys(sample))))
    without = trial.run_on_base(checks)
    for check, result in zip(checks, without.results, strict=True):
        refuse_unsound(task, check, result)
    variables = pass_env_hint(task, without.results, trial.checker.logs)
    if without.passed:
        return Lacks([], variables)
    importable = [path for path in absent if _is_small_source(task.repo, path)]
    return Lacks(paths_that_help(trial, bench, hooks, checks, without, importable), variables)


def paths_that_help(
    trial: Trial,
    bench: Workbench,
    hooks: Hooks,
    checks: Sequence[Check],
    without: TestRun,
    suspects: Sequence[str] = (),
) -> list[str]:
    """The fewest ignored paths with which the checks do better on the base than they did `without`.

    It tries those that the failures name, and `suspects`.
    """

    def score_with(paths: list[str]) -> tuple[bool, int, int]:
        carrying = trial.task.but(carry=[*trial.task.carry, *paths])
        return _score(bench.trial(carrying, hooks).run_on_base(checks))

    named = missed_paths(without.results, trial.checker)
    needed = list(dict.fromkeys([*named, *suspects]))[:_MOST_SUSPECTS]
    if not needed or (best := score_with(needed)) <= _score(without):
        return []
    for path in list(needed):
        others = [each for each in needed if each != path]
        if others and score_with(others) >= best:
            needed = others
    return needed


def _is_small_source(repo: Path, path: str) -> bool:
    """Whether the tests may import it, although no failure names it."""
    file = repo / path
    return bool(ecosystem_of(path)) and file.is_file() and file.stat().st_size <= _SMALL_BYTES


def _sample(files: list[str], size: int) -> list[str]:
    """Test files from all over the suite."""
    tests = [path for path in files if kinds.is_runnable_test(path) and "." in PurePosixPath(path).name]
    tests = sorted([path for path in tests if kinds.is_named_as_test(path)] or tests)
    return tests[:: max(1, len(tests) // size)][:size]


def _score(run: TestRun) -> tuple[bool, int, int]:
    """Greater for a better run. A test that fails is better than a file that does not load."""
    return run.passed, len(run.passing), sum(case.ran for case in run.cases)
