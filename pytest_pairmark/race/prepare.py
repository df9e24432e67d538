"""Task → PreparedTask: all that is free of charge, and that may still refuse the race."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..checks.base_checks import BaseChecks, run_base_checks
from ..checks.carry_hint import carry_hint
from ..checks.check_runner import CheckRunner
from ..grading.cases import red_checks
from ..model import Base, CheckResult, StopReason, Task
from ..plan.coordinator import Coordinator, RaceRefusal, turn
from ..plan.identity import TaskIdentity, file_digest
from ..proving.proof import is_checked_with_solution, prove_all_checks
from ..proving.trial import Trial
from ..proving.unfit import Reason, UnfitTaskError
from ..step.hooks import Hooks
from ..step.pass_env_hint import pass_env_hint
from ..step.recorder import Recorder
from ..step.trees import TaskTrees
from ..tasks.fingerprint import digest
from .reference import Reference, installed_digest, still_holds


class RefusedRaceError(Exception):
    """The race is not worth its money, or may spend none."""

    def __init__(self, refusal: RaceRefusal, base_checks: Sequence[CheckResult] = ()) -> None:
        super().__init__(refusal.message)
        self.refusal = refusal
        self.base_checks = [each.but(cases=None) for each in base_checks]  # where they show why


@dataclass(frozen=True)
class PreparedTask:
    task: Task
    identity: TaskIdentity
    base: Base
    base_checks: BaseChecks
    brief: str
    comparing: bool  # then a patch runs the task's own tests first


def prepare(
    task: Task,
    identity: TaskIdentity,
    brief: str | None,
    trees: TaskTrees,
    checker: CheckRunner,
    hooks: Hooks,
    recorder: Recorder,
    coordinator: Coordinator,
    *,
    comparing: bool = False,
    is_replay: bool = False,
) -> PreparedTask:
    """Run the checks on the base and with the solution, and ask for the brief if that is not known yet.

    `is_replay` says that every attempt is stored with its grade, so kept results need no second look.
    """
    base = trees.base
    if why := trees.template.history_withheld:
        recorder.note(f"The trees have no history: {why}.")
    recorder.emit("phase", "base checks")
    key = _sharing_key(task, identity, base, hooks)
    reference = Reference(
        digest([key, installed_digest(trees.dependencies), comparing]), coordinator, recorder
    )
    with turn(coordinator, key):  # they run once for all races that share them, on the first worker to ask
        if known := coordinator.recall(key):
            base_checks = BaseChecks.model_validate_json(known)
        elif (kept := reference.load()) and is_replay:
            base_checks = kept
        else:
            holds = kept is not None and still_holds(Trial(task, checker), kept)
            base_checks = kept if kept and holds else _base_checks(task, checker, recorder, comparing)
            reference.save(base_checks)
            coordinator.remember(key, base_checks.model_dump_json())
    recorder.note(*base_checks.notes)
    if brief is None:
        brief = hooks.one("brief", str, task=task)
    return PreparedTask(task, identity, base, base_checks, brief, comparing)


def _base_checks(task: Task, checker: CheckRunner, recorder: Recorder, comparing: bool) -> BaseChecks:
    """The checks on the base, less what fails even with the task's solution."""
    base_checks = run_base_checks(task, checker)
    variables = pass_env_hint(task, base_checks.results, checker.logs)
    files = carry_hint(task, red_checks(base_checks.results), checker)
    for hint in filter(None, [variables and variables.text, files]):
        recorder.emit("warning", hint)
        base_checks = base_checks.but(notes=[*base_checks.notes, hint])
    try:
        return prove_all_checks(Trial(task, checker), base_checks, reruns=True, own_tests_first=comparing)
    except UnfitTaskError as error:
        reason: StopReason = "passes_on_base" if error.reason is Reason.PASSES_BEFORE else "unfit"
        refusal = RaceRefusal(outcome="skipped", reason=reason, message=str(error))
        raise RefusedRaceError(refusal, base_checks.results) from None


def _sharing_key(task: Task, identity: TaskIdentity, base: Base, hooks: Hooks) -> str:
    """Equal for tasks whose checks give the same on the base."""
    commands = " ".join([*task.setup, *(check.run for check in task.checks or ())])
    uses_its_folder = "PAIRMARK_TASK_DIR" in commands or hooks.is_custom("check")
    hooks_see_the_task = hooks.is_custom("prepare") or hooks.is_custom("checks")
    solution = task.solution if is_checked_with_solution(task) else None
    return digest(
        {
            "base": base.model_dump(),
            "given": identity.given,
            "grader": identity.grader,
            "solution": file_digest(task.copy_of(solution)) if solution else None,
            "seal": [task.seal, list(map(str, task.expose))],
            "folder": str(task.path.parent) if uses_its_folder else None,
            "task": task.name if hooks_see_the_task else None,
        }
    )
