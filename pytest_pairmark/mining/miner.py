"""From one commit to one task: prove it, find what its tests need, and write the prompt."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..errors import PairmarkError
from ..model import Check, Task
from ..proving.solution_check import solution_patch
from ..step.hooks import Hooks, has_setup
from ..workspace.scratch import scratch_folder
from .changed_tests import changed_tests, titles
from .checkers import Checkers
from .commit_runner import CommitRunner
from .commits import Commit
from .draft import DraftError, draft
from .drops import DroppedError, Reason
from .needs import find_needs
from .pace import Pace
from .prompt import Prompt, prompt_for, said_by
from .proof import fail_again, pass_again, passes_when_mutated, prove, refuse_same_failure
from .removed_packages import refuse_removed_package
from .scripts import bare_checks
from .task_folder import TaskFolder, write_materials

_MOST_FILES, _MOST_LINES = 30, 1000
Phase = Callable[[str], None]


@dataclass(frozen=True)
class Kept:
    file_name: str
    doubts: list[str]  # why it is marked `review`


@dataclass(frozen=True)
class Miner:
    """One worker, with a tree of its own."""

    folder: TaskFolder
    checkers: Checkers
    hooks: Hooks
    pace: Pace
    runs_on_base: int
    runs_with_solution: int

    def mine(self, commit: Commit, phase: Phase, earlier: DroppedError | None = None) -> Kept:
        """Write its task, or raise DroppedError and leave nothing. `earlier`: how it failed beside others."""
        _refuse_too_large(commit)
        phase("tree")
        with scratch_folder() as scratch:
            hidden, solution = write_materials(commit, scratch)
            task = self.folder.pattern.but(
                name=commit.stem, base=commit.parent, hidden=hidden, solution=solution, allow=commit.allowed
            )
            if not has_setup(task, self.hooks):
                task = task.but(history=0)  # it is slow to pack, and only a build asks git for a version
            try:
                prompt, checks = self._try(commit, task, phase, earlier)
            except DraftError:
                raise
            except PairmarkError as error:
                raise DroppedError(Reason.CANNOT_RUN, str(error)) from None
            return Kept(self.folder.add(commit, task, prompt, checks), prompt.doubts)

    def _try(
        self, commit: Commit, task: Task, phase: Phase, earlier: DroppedError | None
    ) -> tuple[Prompt, list[Check] | None]:
        """The prompt, and the checks that the task file must list."""
        checker = self.checkers.for_task(task, self.hooks)
        selection = changed_tests(commit)
        with solution_patch(task, checker) as solution:
            runner = CommitRunner(task, checker, solution)
            if earlier:
                phase("tests alone")
                refuse_same_failure(runner, selection, earlier)
            proof = prove(runner, selection, self.pace, phase)
            refuse_removed_package(commit, proof.before)
            phase("tests again")
            for _ in range(self.runs_on_base - 1):
                fail_again(runner, proof)
            for _ in range(self.runs_with_solution - 1):
                pass_again(runner, proof)
            description = _description(commit, task, self.checkers, phase)
            phase("names and messages")
            needs = find_needs(
                commit, said_by(commit, description), partial(passes_when_mutated, runner, proof)
            )
        behaviour = titles(commit, proof.fixed) if proof.fixed else None
        is_detected = task.checks is None and not self.hooks.is_custom("checks")
        checks = bare_checks(runner.checks, runner.read, task.workdir) if is_detected else None
        return prompt_for(commit, description, needs, behaviour, proof.failed_tests), checks


def _refuse_too_large(commit: Commit) -> None:
    if len(commit.rest) > _MOST_FILES:
        raise DroppedError(Reason.TOO_LARGE, f"over {_MOST_FILES} files")
    if sum(len(file.added_lines) for file in commit.code_files) > _MOST_LINES:
        raise DroppedError(Reason.TOO_LARGE, f"over {_MOST_LINES:,} added lines")


def _description(commit: Commit, task: Task, checkers: Checkers, phase: Phase) -> str:
    if not task.judges:
        return commit.message
    phase("draft")
    return draft(task, checkers.trees(task), checkers.recorder(task), commit)
