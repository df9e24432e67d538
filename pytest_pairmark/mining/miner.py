"""From one commit to one task: prove it, find what its tests need, and write the prompt."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ..checks.layers import PatchLayer
from ..ecosystems import CONVENTIONS
from ..ecosystems.installs import is_declaration
from ..ecosystems.recipes import InstallError
from ..errors import PairmarkError, is_full_disk
from ..grading.cases import cases_of
from ..model import Check, CheckResult, Task
from ..proving.quick_proof import QuickProof, prove_quickly
from ..proving.trial import Trial, Workbench
from ..proving.unfit import Reason, UnfitTaskError
from ..runners import select_tests
from ..runners.calls import folders_of_command
from ..step.hooks import Hooks, explain, has_setup
from ..step.services import turn_for_services
from ..text import decode
from ..workspace.scratch import scratch_folder
from .changed_tests import changed_tests, titles
from .commits import Commit
from .draft import DraftError, draft
from .needs import Needs, find_needs
from .own_time import OwnTime
from .prompt import FixedTests, Prompt, prompt_for, said_by
from .revisions import find_revisions
from .strength import weaknesses
from .suites import checks_of_its_time, refuse_unchecked_tests, setup_of_its_time
from .task_folder import TaskFolder, write_materials

_MOST_FILES, _MOST_LINES = 30, 1000
_SECONDS_FOR_REVIEW = 10
Phase = Callable[[str], None]


@dataclass(frozen=True)
class Kept:
    file_name: str
    doubts: list[str]  # why it is marked `review`


@dataclass(frozen=True)
class Miner:
    """One worker, with a tree of its own."""

    folder: TaskFolder
    bench: Workbench
    dated_bench: Workbench  # for commits with their own dependencies, so that today's stay in their tree
    hooks: Hooks
    times: list[float]  # of the commits' tests so far, shared by all workers
    own_time: OwnTime
    runs_on_base: int
    runs_with_solution: int

    def mine(self, commit: Commit, phase: Phase, earlier: UnfitTaskError | None = None) -> Kept:
        """Write its task, or raise UnfitTaskError. `earlier` is how it failed beside other commits."""
        try:
            return self._mine(commit, phase, earlier)
        except (DraftError, UnfitTaskError):
            raise
        except Exception as error:  # one odd commit must not end mining
            if is_full_disk(error):
                raise
            why = error.strerror if isinstance(error, OSError) else None
            raise UnfitTaskError(Reason.UNUSABLE, why or explain(error)) from None

    def _mine(self, commit: Commit, phase: Phase, earlier: UnfitTaskError | None) -> Kept:
        _refuse_too_large(commit)
        phase("tree")
        with turn_for_services(self.folder.pattern, self.bench.halt), scratch_folder() as scratch:
            hidden, solution = write_materials(commit, scratch)
            task = self.folder.pattern.but(
                name=commit.stem, base=commit.parent, hidden=hidden, solution=solution, allow=commit.allowed
            )
            builds = [command for command in task.setup if not re.fullmatch(r"mkdir [^;&|\n]*", command)]
            if not has_setup(task.but(setup=builds), self.hooks):
                task = task.but(history=0)  # it is slow to pack, and only a build asks git for a version
            base = self.bench.trees(task).template
            refuse_unchecked_tests(task, base, commit.tests)
            task = task.but(setup=setup_of_its_time(task, base))
            task, prompt, checks = self._try_dependencies(commit, task, phase, earlier)
            return Kept(self.folder.add(commit, task, prompt, checks), prompt.doubts)

    def _try_dependencies(
        self, commit: Commit, task: Task, phase: Phase, earlier: UnfitTaskError | None
    ) -> tuple[Task, Prompt, list[Check] | None]:
        """Try it with one set of dependencies after another, until they cannot be why it fails."""
        failure = with_dated = None  # today's packages tell least of why an old commit fails
        for bench, each in self._variants(commit, task):
            try:
                trial = bench.trial(each, self.hooks)
                phase("dependencies of its time" if each.dependencies else "tree")
                prompt, checks = self._try(commit, trial, phase, earlier)
            except DraftError:
                raise
            except PairmarkError as error:
                if error is earlier:
                    raise
                failure = _as_drop(error, each, failure)
                if _may_be_dependencies(error):
                    with_dated = failure if each.dependencies else with_dated
                    continue
                if failure.reason is Reason.PASSES_BEFORE:
                    self.own_time.served(commit, each)
                raise failure from None
            self.own_time.served(commit, each)
            return each, prompt, checks
        assert failure
        raise with_dated or failure

    def _variants(self, commit: Commit, task: Task) -> Iterator[tuple[Workbench, Task]]:
        template = self.bench.trees(task).template
        for dependencies in self.own_time.choices(commit, task, template, self.bench.environment):
            if dependencies is None:
                yield self.bench, task
            else:  # packages that the user has not installed are sealed, as in a race
                yield self.dated_bench, task.but(dependencies=dependencies, seal=self.folder.seal)

    def _try(
        self, commit: Commit, trial: Trial, phase: Phase, earlier: UnfitTaskError | None
    ) -> tuple[Prompt, list[Check] | None]:
        """The prompt, and the checks that the task file must list."""
        task, selection = trial.task, changed_tests(commit)
        listed, trial.checks = trial.checks, checks_of_its_time(trial) or trial.checks
        with trial.solution() as patch:
            # Both sides have the same packages, or a commit that only updates one would make a task.
            solution = PatchLayer(patch, installs=False)
            if earlier and earlier.failing:
                phase("tests alone")
                if trial.run_with(solution, trial.selecting(selection)).failing == earlier.failing:
                    raise earlier
            proved = prove_quickly(trial, solution, selection, self.times, phase)
            _refuse_removed_package(commit, proved.proof.before)
            phase("tests again")
            proved.repeat(on_base=self.runs_on_base - 1, with_solution=self.runs_with_solution - 1)
            description = commit.message
            if task.judges:
                phase("draft")
                description = draft(task, self.bench.trees(task), self.bench.recorder(task), commit)
            phase("names and messages")
            prompt = _prompt(commit, description, proved)
            phase("parts left out")
            doubts = prompt.doubts or weaknesses(commit, proved.passes_when_mutated)
        is_detected = task.checks is None and not self.hooks.is_custom("checks")
        checks = _bare_checks(trial) if is_detected else None
        checks = checks or (trial.checks if trial.checks != listed else None)
        return Prompt(prompt.text, doubts), checks


def _prompt(commit: Commit, description: str, proved: QuickProof) -> Prompt:
    """The prompt with what the tests need. That search is cut short if the task wants review in any case."""
    tests = FixedTests(
        titles=titles(commit, proved.fixed) if proved.fixed else None,
        failed=proved.failed_tests,
        revisions=find_revisions(commit, proved.fixed, proved.failing_when_mutated),
    )
    at_best = prompt_for(commit, description, Needs(names_a_feature=True), tests)
    seconds = _SECONDS_FOR_REVIEW if at_best.doubts else math.inf
    needs = find_needs(commit, said_by(commit, description), proved.passes_when_mutated, seconds)
    return prompt_for(commit, description, needs, tests)


def _may_be_dependencies(error: PairmarkError) -> bool:
    """Whether other packages could mend it: the tests fail, do not load, or cannot even be started."""
    if not isinstance(error, UnfitTaskError):
        return True
    return error.reason is Reason.FAILS_AFTER or bool(error.load_error)


def _as_drop(error: PairmarkError, task: Task, before: UnfitTaskError | None) -> UnfitTaskError:
    """Why a trial has failed. `before` is how the one with other dependencies did."""
    if isinstance(error, InstallError):
        assert before
        if before.reason is Reason.CANNOT_INSTALL:
            return before
        return replace(before, reason=Reason.CANNOT_INSTALL, detail=f"{error}. Without them: {before.detail}")
    failure = error if isinstance(error, UnfitTaskError) else UnfitTaskError(Reason.CANNOT_RUN, str(error))
    if task.dependencies:
        tried = f"with `dependencies: {task.dependencies}`"
        return replace(failure, detail=": ".join(filter(None, [tried, failure.detail])))
    return failure


def _bare_checks(trial: Trial) -> list[Check] | None:
    """The test runners alone, if a detected test script also lints, checks types or the like. Else None.

    Only the runner was proved on the commit. Today's linter may reject an old base before any test runs.
    """
    read, workdir, bare = trial.read, trial.task.workdir, []
    for check in trial.checks:
        runner = select_tests(check.run, [], read, workdir=workdir) or check.run
        folder, last = folders_of_command(check.run, workdir)[-1], check.run.rpartition(" && ")[2]
        does_more = any(each.script_does_more(last, runner, read, folder) for each in CONVENTIONS)
        bare.append(check.but(run=runner) if does_more or check.run.startswith("make ") else check)
    return bare if bare != trial.checks else None


def _refuse_too_large(commit: Commit) -> None:
    if len(commit.rest) > _MOST_FILES:
        raise UnfitTaskError(Reason.TOO_LARGE, f"over {_MOST_FILES} files")
    if sum(len(file.added_lines) for file in commit.code_files) > _MOST_LINES:
        raise UnfitTaskError(Reason.TOO_LARGE, f"over {_MOST_LINES:,} added lines")


def _refuse_removed_package(commit: Commit, on_base: list[CheckResult]) -> None:
    """Drop a commit whose base misses a package that it stops using. Its tests show no more than that."""
    output = "\n".join([case.message for case in cases_of(on_base)] + [result.log for result in on_base])
    patterns = [each.missing_package for each in CONVENTIONS if each.missing_package]
    for name in sorted({name for pattern in patterns for name in re.findall(pattern, output)}):
        for path in (*filter(is_declaration, commit.rest), *commit.code):
            if _mentions(commit.before(path), name) and not _mentions(commit.after(path), name):
                why = f"its base needs {name}, which is not installed"
                raise UnfitTaskError(Reason.CANNOT_RUN, why, load_error=why)


def _mentions(content: bytes | None, package: str) -> bool:
    text, name = (each.lower().replace("_", "-") for each in (decode(content), package))
    return re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text) is not None
