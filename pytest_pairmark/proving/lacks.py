"""What a tree lacks that the tests have in the checkout: ignored files, and folders that must exist."""

import posixpath
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from ..checks.carry_hint import missed_paths
from ..ecosystems import ecosystem_of
from ..model import Check, Task
from ..step.hooks import Hooks
from .trial import TestRun, Trial, Workbench

_T = TypeVar("_T")
Score = tuple[bool, int, int]
_MOST_SUSPECTS = 8
_SMALL_BYTES = 16_000
_MOST_INNER_FOLDERS = 8  # more are a program's output, and no layout that tests rely on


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

    def score_with(paths: list[str]) -> Score:
        carrying = trial.task.but(carry=[*trial.task.carry, *paths])
        return score(bench.trial(carrying, hooks).run_on_base(checks))

    named = missed_paths(without.results, trial.checker)
    return fewest_that_help(
        list(dict.fromkeys([*named, *suspects]))[:_MOST_SUSPECTS], score_with, score(without)
    )


def folders_that_help(
    trial: Trial, bench: Workbench, hooks: Hooks, checks: Sequence[Check], without: TestRun
) -> list[str]:
    """The same for ignored folders, which are made empty. An error seldom names one, so all are tried."""
    repo = trial.task.repo

    def with_inner(folders: list[str]) -> list[str]:
        return [each for folder in folders for each in _layout(repo, folder)]

    def score_with(folders: list[str]) -> Score:
        return score(bench.trial(making(trial.task, with_inner(folders)), hooks).run_on_base(checks))

    ignored = [path.rstrip("/") for path in trial.checker.left_behind() if path.endswith("/")]
    visible_first = sorted(ignored, key=lambda path: (path.startswith("."), path.count("/")))
    return with_inner(fewest_that_help(visible_first[: 2 * _MOST_SUSPECTS], score_with, score(without)))


def making(task: Task, folders: Sequence[str]) -> Task:
    """The task with a `setup` that first makes these folders, given from the top of the repo."""
    paths = [posixpath.relpath(folder, task.workdir) for folder in folders]
    words = [f"./{path}" if path.startswith("-") else path for path in paths]
    return task.but(setup=[shlex.join(["mkdir", "-p", *words]), *task.setup]) if folders else task


def fewest_that_help(suspects: list[_T], score_with: Callable[[list[_T]], Score], without: Score) -> list[_T]:
    """The suspects that cannot be left out. None unless all together give a better score than `without`."""
    if not suspects or (best := score_with(suspects)) <= without:
        return []
    needed = suspects
    for suspect in suspects:
        others = [each for each in needed if each != suspect]
        if others and score_with(others) >= best:
            needed = others
    return needed


def score(run: TestRun) -> Score:
    """Greater for a better run. A test that fails is better than a file that does not load."""
    return run.passed, len(run.passing), sum(case.ran for case in run.cases)


def is_small_source(repo: Path, path: str) -> bool:
    """Whether the tests may import it, although no failure names it."""
    file = repo / path
    return bool(ecosystem_of(path)) and file.is_file() and file.stat().st_size <= _SMALL_BYTES


def _layout(repo: Path, folder: str) -> Iterator[str]:
    """A folder of the checkout, and the few that lie in it."""
    yield folder
    inner = sorted(path.name for path in (repo / folder).glob("[!._]*") if path.is_dir())
    if len(inner) <= _MOST_INNER_FOLDERS:
        yield from (f"{folder}/{name}" for name in inner)
