"""A process that races: it asks the coordinator, equips each race, and turns its end into an outcome."""

import threading
import time
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Literal

import pytest

from ..checks.check_runner import CheckRunner
from ..checks.turns import turn_for_checks
from ..errors import PairmarkError
from ..model import Outcome, Overrides, Race, Record, Task
from ..plan.coordinator import Assignment, Coordinator, PlannedRace, Refusal
from ..race.attempt import AgentRunner
from ..race.further_tries import FurtherTries
from ..race.judge_runner import JudgeRunner
from ..race.prepare import PreparedTask, RefusedRaceError, prepare
from ..race.race import judge, race
from ..race.spec import Dice
from ..step import preflight, sealing
from ..step.expect import refuse_unavailable
from ..step.hooks import Hooks, explain
from ..step.recorder import Recorder
from ..step.redactor import Redactor
from ..step.run_files import RunFiles
from ..step.trees import TaskTrees
from ..workspace.pool import WorkspacePool
from ..workspace.scratch import scratch_folder

_HOOKS_WITH_A_TREE = ("prepare", "agent", "checks", "check")
_PASSES_ON_BASE = Refusal(
    outcome="skipped",
    reason="passes_on_base",
    message="its checks pass on the base, so it cannot tell who solves more",
)


class WorkerSettings(Record):
    """What every process that races must agree on. The controller sends it to its workers."""

    seed: int
    overrides: Overrides
    keep: bool
    parallel_checks: bool
    until_decided: bool
    may_reuse: bool  # by --pairmark-reuse, or by resuming
    solved_by_default: Literal["any", "optional"]
    outputs: list[str]  # from the folder that holds .pairmark
    only_tasks: list[str] | None  # those of a resumed run
    rejudged: list[str] | None  # the names of the races to judge again


class Worker:
    def __init__(self, coordinator: Coordinator, files: RunFiles, settings: WorkerSettings) -> None:
        self.coordinator = coordinator
        self.files = files
        self.settings = settings
        self.stopped = False
        self._halt = threading.Event()  # of the race under way

    @cached_property
    def pool(self) -> WorkspacePool:
        return WorkspacePool()

    def stop(self) -> None:
        """End the race under way and start no other. Any thread may call this."""
        self.stopped = True
        self._halt.set()

    def run(self, task: Task, planned: PlannedRace, hooks: Hooks) -> tuple[Race, Path]:
        """Return the race as it was stored, and the path of the report."""
        self._halt = threading.Event()
        if self.stopped:
            raise KeyboardInterrupt
        try:
            assignment = self.coordinator.admit(planned.race.id)
            ended = self._carry_out(_without_dropped(task, assignment), planned, assignment, hooks)
            self.files.send(ended)
            self.coordinator.finish(ended)
        except KeyboardInterrupt:
            self.coordinator.give_up(planned.race.id)
            raise
        return ended, Path(assignment.report)

    def _carry_out(self, task: Task, planned: PlannedRace, assignment: Assignment, hooks: Hooks) -> Race:
        """Whatever goes wrong, what has been done so far is returned."""
        started = time.monotonic()
        publish = self.coordinator.publish
        recorder = Recorder(
            assignment.race, self.files.folder, Redactor(task), publish=publish, store=self._store
        )
        recorder.emit("race_started", assignment.race.prompt)
        if assignment.action == "refuse":
            return recorder.redactor.record(assignment.race)
        recorder.update(stop_reason=None)  # a stored race brings the one that it last ended with
        outcome: Outcome = "passed"
        message = ""
        try:
            with scratch_folder() as scratch:
                self._race(task, planned, assignment, hooks, recorder, scratch)
        except (AssertionError, pytest.fail.Exception) as unmet:
            if recorder.race.assessed:
                outcome, message = "failed", str(unmet) or explain(unmet)
            else:  # an assertion in an earlier hook says nothing about the agents
                outcome, message = "error", explain(unmet)
        except RefusedRaceError as refused:
            outcome, message = refused.refusal.outcome, refused.refusal.message
            recorder.update(stop_reason=refused.refusal.reason)
        except pytest.skip.Exception as skip:
            outcome, message = "skipped", str(skip)
        except Exception as error:
            outcome, message = "error", explain(error)
        seconds = recorder.race.seconds or time.monotonic() - started
        return recorder.redactor.record(recorder.race.but(outcome=outcome, message=message, seconds=seconds))

    def _race(
        self,
        task: Task,
        planned: PlannedRace,
        assignment: Assignment,
        hooks: Hooks,
        recorder: Recorder,
        scratch: Path,
    ) -> None:
        """Equip the steps, and take those that the assignment asks for."""
        identity = planned.identity
        if identity is None:
            raise PairmarkError(planned.problem or "the race was not planned")
        if assignment.action == "race":
            recorder.update(started=datetime.now(UTC))
            _refuse_unready(task, planned, assignment, hooks, recorder)
            recorder.update(base=self.coordinator.base(planned.base))
        self.files.fetch(_files_to_read(assignment))

        assert recorder.race.base
        # Mounted dependencies are seen only inside a seal, and not by a hook or in a kept tree.
        may_overlay = not (self.settings.keep or any(map(hooks.is_custom, _HOOKS_WITH_A_TREE)))
        trees = TaskTrees(
            task, recorder.race.base, self.pool, self.files, self._halt, may_overlay=may_overlay
        )
        dice = Dice(self.settings.seed, task.name, recorder.race.repeat)
        before_paying = partial(_refuse_spending, assignment)
        checker = CheckRunner(task, trees, hooks, recorder, partial(self._turn_for_checks, task))
        agents = AgentRunner(task, trees, hooks, recorder, scratch, self.settings.keep, before_paying)
        judges = JudgeRunner(
            task, identity.judges, dice, trees, hooks, recorder, assignment.stored_hearings, before_paying
        )

        @cache  # a race that is replayed or judged again needs this only for the gate's further tries
        def prepared() -> PreparedTask:
            return prepare(
                task,
                identity,
                planned.brief,
                trees=trees,
                checker=checker,
                hooks=hooks,
                recorder=recorder,
                coordinator=self.coordinator,
            )

        if assignment.action == "race":
            ready = prepared()
            if self.settings.until_decided and not recorder.race.base_red:
                raise RefusedRaceError(_PASSES_ON_BASE)
            stored = assignment.stored_attempts
            race(
                ready,
                stored,
                dice,
                agents=agents,
                checker=checker,
                judges=judges,
                hooks=hooks,
                recorder=recorder,
            )
        elif not assignment.race.assessed:
            judge(task, judges=judges, hooks=hooks, recorder=recorder)

        refuse_unavailable(recorder.race.attempts)
        tries = FurtherTries(prepared, agents, checker, recorder)
        tries.hold_to_baseline(task.agents, assignment.regression_after)
        if not self.settings.overrides.comparing:
            hooks.call("expect", race=recorder.race)

    def _turn_for_checks(self, task: Task) -> AbstractContextManager[None]:
        if self.settings.parallel_checks:
            return nullcontext()
        return turn_for_checks(self.coordinator, task.repo, self._halt)

    def _store(self, race: Race) -> None:
        self.files.send(race)
        self.coordinator.checkpoint(race)


def _without_dropped(task: Task, assignment: Assignment) -> Task:
    if not assignment.dropped:
        return task
    return task.but(agents=[agent for agent in task.agents if agent.name not in assignment.dropped])


def _refuse_unready(
    task: Task, planned: PlannedRace, assignment: Assignment, hooks: Hooks, recorder: Recorder
) -> None:
    recorder.emit("phase", "preflight")
    if planned.race.fingerprint != assignment.race.fingerprint:
        raise PairmarkError(
            f"{planned.race.task_file} or one of its files is not on this worker as it was when the run "
            "started: make them the same, then resume the run"
        )
    stored = [each.attempt.agent for each in assignment.stored_attempts]
    problems = preflight.problems(task, hooks.replaced_roles(), not_called=stored)
    if problems:
        raise PairmarkError("\n".join(problems))
    recorder.note(*sealing.notices(task))


def _refuse_spending(assignment: Assignment) -> None:
    if refusal := assignment.no_spending:
        raise RefusedRaceError(refusal)


def _files_to_read(assignment: Assignment) -> list[str | None]:
    """The stored files that the race will read."""
    stored = (each.attempt for each in assignment.stored_attempts)
    attempts = [*stored, *assignment.race.attempts, *assignment.race.retries]
    links = [assignment.race.brief]
    for attempt in attempts:
        links += [attempt.patch, attempt.start_patch, attempt.diff]
        links += [check.log_file for check in attempt.checks if attempt.files and check.log]
    return links
