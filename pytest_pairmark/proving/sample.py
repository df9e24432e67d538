"""Whether one check's tests work in a tree, as a few of its test files show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..ecosystems import kinds
from ..errors import PairmarkError
from ..grading.soundness import refuse_unsound
from ..model import Check, Task
from ..runners import select_tests
from ..runners.calls import Place, find_calls
from ..step.hooks import Hooks
from ..step.pass_env_hint import Hint, pass_env_hint, readers
from ..text import one_line, plain
from .lacks import folders_that_help, is_small_source, making, paths_that_help, score
from .trial import Selection, TestRun, Trial, Workbench

_FILES = 3
_MOST_SECONDS = 120  # of a whole suite: if it runs for so long, it has started
_QUOTED_LOG = 400
NO_SERVER = re.compile(
    r"(?i)connection refused|ECONNREFUSED|(could not|can't|failed to) connect|server running"
)
_SURROUNDINGS = re.compile(r"OperationalError|ImproperlyConfigured|No such file|ENOENT|No module named")


@dataclass(frozen=True)
class Sample:
    """A run of some of a check's tests."""

    trial: Trial
    check: Check
    narrowed: list[Check]
    run: TestRun
    folders: Sequence[str] = ()  # that had to be made
    carry: Sequence[str] = ()  # ignored paths with which it would do better
    variables: Hint | None = None
    unsound: str = ""  # why no patch could pass the check

    @property
    def works(self) -> bool:
        """A test may fail on its own merits, as it does in the checkout."""
        if self.unsound:
            return False
        failures = [case.message for case in self.run.cases if case.status == "failed"]
        on_merit = any(not (NO_SERVER.search(each) or _SURROUNDINGS.search(each)) for each in failures)
        return self.run.passed or bool(self.run.passing) or on_merit

    @property
    def is_opaque(self) -> bool:
        """Whether nothing tells a suite that cannot start from one in which a test fails."""
        calls = find_calls(self.check.run, Place(self.trial.task.workdir), self.trial.read)
        return not (self.unsound or self.run.cases or any(calls))

    @property
    def is_slow(self) -> bool:
        """Whether a known runner ran out of time. Any other command may be waiting for a browser or a key."""
        return self.run.timed_out and not self.is_opaque

    @property
    def error(self) -> str:
        if self.run.timed_out:
            return "it ran out of time"
        messages = (f"{case.id}: {case.message}" for case in self.run.cases if case.red and case.message)
        logs = (plain(result.log).strip()[-_QUOTED_LOG:] for result in self.run.results if not result.passed)
        return one_line(next(messages, "") or next(logs, "") or "it printed nothing", _QUOTED_LOG)


@dataclass(frozen=True)
class Sampler:
    bench: Workbench
    hooks: Hooks

    def take(self, task: Task, check: Check, tests: Sequence[str], also: Sequence[str] = ()) -> Sample:
        """Run a few of the test files, and `also` these. If none works, try others, or the whole again."""
        trial = self.bench.trial(task.but(checks=[check]), self.hooks)
        own = _run_by(check, tests, trial)
        needing_secrets = sorted(readers(task).keys() & set(own))
        first = [*spread(own), *spread(needing_secrets), *(path for path in also if path in own)]
        sample = self._run(trial, check, first)
        others = [path for path in own if path not in first]
        if (others or sample.is_opaque) and not (sample.works or sample.unsound or sample.run.timed_out):
            second = self._run(trial, check, spread(others))
            return second if second.works else sample
        return sample

    def repaired(self, sample: Sample) -> Sample:
        """The sample again with the ignored folders that help it, and with the paths that it still lacks."""
        if sample.run.passed or sample.run.timed_out or sample.unsound:
            return sample
        trial, checks, run = sample.trial, sample.narrowed, sample.run
        absent = [path.rstrip("/") for path in trial.checker.left_behind()]
        importable = [path for path in absent if is_small_source(trial.task.repo, path)]
        carry = paths_that_help(trial, self.bench, self.hooks, checks, run, importable)
        folders = folders_that_help(trial, self.bench, self.hooks, checks, run)
        if folders:
            trial = self.bench.trial(making(trial.task, folders), self.hooks)
            run = trial.run_on_base(checks)
            carry = (
                [] if run.passed else paths_that_help(trial, self.bench, self.hooks, checks, run, importable)
            )
        return Sample(trial, sample.check, checks, run, folders, carry, sample.variables)

    def _run(self, trial: Trial, check: Check, files: list[str]) -> Sample:
        trial.checks = [check]
        narrowed = trial.selecting(Selection(list(dict.fromkeys(files))))
        if not files:
            narrowed = trial.limited(narrowed, _MOST_SECONDS)
        run = trial.run_on_base(narrowed)
        unsound = ""
        try:
            refuse_unsound(trial.task, check, run.results[0])
        except PairmarkError as error:
            unsound = str(error)
        variables = pass_env_hint(trial.task, run.results, trial.checker.logs)
        return Sample(trial, check, narrowed, run, variables=variables, unsound=unsound)


def is_better(new: Sample, old: Sample) -> bool:
    """Whether another command is to be preferred. One that runs no test of a known runner is not."""
    if not new.works or not (new.run.passing or new.is_opaque):
        return False
    if old.works and not (old.run.cases or old.is_opaque):  # its runner found no test
        return bool(new.run.passing)
    return not old.works or (score(new.run) > score(old.run) and len(new.run.failing) < len(old.run.failing))


def files_of_tests(files: Sequence[str]) -> list[str]:
    tests = [path for path in files if kinds.is_runnable_test(path) and "." in PurePosixPath(path).name]
    return sorted([path for path in tests if kinds.is_named_as_test(path)] or tests)


def spread(files: Sequence[str]) -> list[str]:
    """A few from all over the list."""
    return list(files[:: max(1, len(files) // _FILES)][:_FILES])


def _run_by(check: Check, tests: Sequence[str], trial: Trial) -> list[str]:
    """The test files that the check can be narrowed to, less those that need a browser."""
    workdir = trial.task.workdir
    return [
        path
        for path in tests
        if not re.search(r"e2e|playwright|cypress", path)
        and select_tests(check.run, [path], trial.read, workdir=workdir)
    ]
