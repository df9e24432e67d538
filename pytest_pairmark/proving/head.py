"""Making HEAD's tests work in a tree as they do in the checkout. `mine` and `doctor` begin with this."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..ecosystems.suites import Suite, suites_in
from ..ecosystems.workflows import folders_made
from ..errors import PairmarkError
from ..model import Check, Task
from ..runners import select_tests
from ..step.hooks import Hooks, has_setup
from ..step.pass_env_hint import Hint
from ..step.services import turn_for_services
from ..text import one_line, some
from ..workspace.paths import is_below
from .lacks import making
from .listening import Service, named_services
from .needed_services import likely_users, needed_services, with_services
from .sample import NO_SERVER, Sample, Sampler, files_of_tests, is_better
from .trial import Trial, Workbench


@dataclass(frozen=True)
class Head:
    """How HEAD's tests run, or why they do not."""

    keys: dict[str, Any] = field(default_factory=dict)  # that the task must be given, as a file spells them
    working: list[Check] = field(default_factory=list)
    carry: list[str] = field(default_factory=list)  # ignored paths with which fewer tests fail
    variables: Hint | None = None
    problem: str = ""  # with the keys that would fix it
    is_certain: bool = True  # False: the problem may only be a test that fails in the checkout too
    notes: list[str] = field(default_factory=list)

    @property
    def lines(self) -> str:
        """The keys on one line, each as it can be pasted into a file."""
        return ", ".join(
            f"`{key}: {json.dumps(value, ensure_ascii=False)}`" for key, value in self.keys.items()
        )


class NoTestsError(PairmarkError):
    """The task has no check that runs tests, and the project's files tell of none."""


def try_head(task: Task, bench: Workbench, hooks: Hooks) -> Head:
    """Run samples of the tests in a tree, with each command that the project's files suggest."""
    task = task.but(hidden=None)
    template = bench.trees(task).template
    services = named_services(task, template)
    with turn_for_services(with_services(task, services), threading.Event()):
        tests = files_of_tests(list(template.files))
        also = likely_users(tests, template) if services else []
        return _Search(task, bench, hooks, tests, also, services).run()


@dataclass
class _Search:
    task: Task
    bench: Workbench
    hooks: Hooks
    tests: list[str]
    also: list[str]  # test files that every sample includes
    services: list[Service]  # that the tests may need
    folders: list[str] = field(default_factory=list)  # that trees must have, as found so far

    def run(self) -> Head:
        trial = self.bench.trial(self._equipped(), self.hooks)
        base = trial.checker.lay_base()
        given = [check for check in trial.checker.find_checks(base) if not check.optional]
        top = base.workspace.path
        suites = suites_in(top / self.task.workdir, top, trial.read)
        made = folders_made(top, list(dict.fromkeys([self.task.workdir, *(each.folder for each in suites)])))
        self.folders += [
            path for path in made if (self.task.repo / path).is_dir() and not (top / path).exists()
        ]

        if self.task.checks is not None or self.hooks.is_custom("checks"):
            return self._try_listed(given, suites, trial)
        if not suites:
            raise NoTestsError("no check that runs tests was found: list `checks` in the defaults")
        return self._try_found(given, suites, trial)

    def _equipped(self) -> Task:
        """The task with the folders found so far. A sealed check has every port, but no socket."""
        sockets = [each for each in self.services if isinstance(each, Path)]
        return with_services(making(self.task, self.folders), sockets)

    def _try_listed(self, checks: list[Check], suites: list[Suite], trial: Trial) -> Head:
        """The user's own checks are never replaced. A linter among them may be red."""
        if not checks:
            raise NoTestsError("no check that runs tests was found: list `checks` in the defaults")
        tests = [check for check in checks if self._runs_tests(check, trial)]
        samples = [self._best([check]) for check in tests or checks]
        failed = [each for each in samples if not (each.works or each.run.timed_out)]
        is_stuck = any(not each.is_opaque for each in failed) or len(failed) == len(samples)
        others = [each.folder for each in suites if self._could_move_to(each)]
        return self._head(samples, failed if is_stuck else [], others)

    def _runs_tests(self, check: Check, trial: Trial) -> bool:
        return "test" in check.name or bool(
            select_tests(check.run, [], trial.read, workdir=self.task.workdir)
        )

    def _try_found(self, detected: list[Check], suites: list[Suite], trial: Trial) -> Head:
        tried: list[tuple[Suite, Sample]] = []
        for suite in suites:
            if not any(each.works and self._covers(outer, each, suite, trial) for outer, each in tried):
                tried.append((suite, self._best(suite.checks)))
        working = [(suite, each) for suite, each in tried if each.works or each.is_slow]
        working = working or [(suite, each) for suite, each in tried if each.run.timed_out]
        failed = [pair for pair in tried if pair not in working]
        # A suite at the top that fails is no loss if the projects below it run its tests.
        covered = {path for suite, _ in working for path in self._tests_of(suite)}
        failed.sort(key=lambda pair: -len(self._tests_of(pair[0]) - covered))
        lost = {path for suite, _ in failed for path in self._tests_of(suite)} - covered
        lost = {path for path in lost if not self._drives_a_browser(path, trial)}
        if not working or len(lost) > len(covered):
            others = [suite.folder for suite, _ in failed[:1] if self._could_move_to(suite)]
            return self._head([failed[0][1]], [failed[0][1]], others)

        notes = [
            f"`{each.check.run}` is left out, as it does not work in a tree: {each.error}"
            for _, each in failed
        ]
        head = replace(self._head([each for _, each in working], [], []), notes=notes)
        (suite, sample), *more = working
        if self._could_move_to(suite) and not (more or has_setup(self.task, self.hooks)):
            return self._moved(head, suite, sample)
        if [check.run for check in head.working] == [check.run for check in detected]:
            return head
        return replace(head, keys={"checks": {check.name: check.run for check in head.working}, **head.keys})

    def _could_move_to(self, suite: Suite) -> bool:
        return suite.stands_alone and suite.folder != self.task.workdir

    def _moved(self, head: Head, suite: Suite, sample: Sample) -> Head:
        """The same, with the only suite's folder as the workdir."""
        command = suite.commands[sample.check.run]
        checker = self.bench.trial(self.task.but(workdir=suite.folder), self.hooks).checker
        checker.find_checks(checker.lay_base())  # it raises if the tests import their code from elsewhere
        keys: dict[str, Any] = {"workdir": suite.folder}
        if sample.check != suite.checks[0]:
            keys["checks"] = {"test": command}
        keys |= head.keys
        if self.folders:
            keys["setup"] = making(self.task.but(workdir=suite.folder), self.folders).setup
        return replace(head, keys=keys, working=[Check(name="test", run=command)])

    def _covers(self, outer: Suite, sample: Sample, inner: Suite, trial: Trial) -> bool:
        """Whether a suite of the workdir runs the tests of a project below it."""
        if outer.folder != self.task.workdir or inner.folder == outer.folder:
            return False
        files = sorted(self._tests_of(inner))[:1]
        is_selected = select_tests(sample.check.run, files, trial.read, workdir=self.task.workdir)
        return bool(is_selected) or outer.suffixes == inner.suffixes

    def _tests_of(self, suite: Suite) -> set[str]:
        inside = [path for path in self.tests if suite.folder == "." or is_below(path, [suite.folder])]
        return {path for path in inside if path.endswith(suite.suffixes or "")}

    @staticmethod
    def _drives_a_browser(path: str, trial: Trial) -> bool:
        return "e2e" in path or b"playwright" in (trial.read(path) or b"")

    def _best(self, checks: Sequence[Check]) -> Sample:
        """The first of these that passes, or else the one that does best."""
        sampler, best = Sampler(self.bench, self.hooks), None
        for check in checks:
            sample = sampler.repaired(sampler.take(self._equipped(), check, self.tests, self.also))
            if best is None or is_better(sample, best):
                best = sample
            needs_the_user = best.carry or (best.variables and best.variables.is_sure)
            has_passed = best.run.passed and (best.run.cases or best.is_opaque)
            if has_passed or best.run.timed_out or needs_the_user:
                break
        assert best
        self.folders += best.folders
        return best

    def _head(self, samples: list[Sample], failed: list[Sample], other_folders: list[str]) -> Head:
        hints = [each.variables for each in samples if each.variables]
        head = Head(
            working=[each.check for each in samples if each.works or each.run.timed_out],
            carry=list(dict.fromkeys(path for each in samples for path in each.carry)),
            variables=max(hints, key=lambda hint: hint.is_sure, default=None),
        )
        if failed:
            worst = min(failed, key=lambda each: each.is_opaque)
            return replace(head, problem=_problem(worst, other_folders), is_certain=not worst.is_opaque)
        task = making(self.task, self.folders)
        for sample in samples:
            task = with_services(task, needed_services(task, sample, self.services, self.bench, self.hooks))
        changed = [
            key for key in ("setup", "network", "expose") if getattr(task, key) != getattr(self.task, key)
        ]
        return replace(head, keys={key: [str(each) for each in getattr(task, key)] for key in changed})


def _problem(sample: Sample, other_folders: list[str]) -> str:
    if sample.unsound:
        return sample.unsound
    fixes = []
    if NO_SERVER.search("\n".join([sample.error, *(result.log for result in sample.run.results)])):
        fixes.append("Start the server that they connect to.")
    if other_folders:
        fixes.append(f"If they run in another folder, add `workdir: {other_folders[0]}`.")
    absent = [path.rstrip("/") for path in sample.trial.checker.left_behind()]
    absent.sort(key=lambda path: ".env" not in path)
    if absent:
        fixes.append(f"Trees lack what git ignores ({some(absent, 4)}): name what the tests read in `carry`.")
    fixes.append("Put a build in `setup`, or another command in `checks`, in races/_defaults.yaml.")
    return f"`{one_line(sample.check.run)}` does not work in a tree: {sample.error}\n{' '.join(fixes)}"
