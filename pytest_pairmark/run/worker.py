"""A process that races: it asks the coordinator, equips each race, and turns its end into an outcome."""

import threading
import time
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from pathlib import Path

import pytest

from ..checks.check_runner import CheckRunner
from ..checks.turns import turn_for_checks
from ..environments.dated import DatedEnvironment
from ..errors import PairmarkError
from ..model import Race, RunOptions, Task
from ..plan.coordinator import Assignment, Coordinator, PlannedRace, RaceRefusal
from ..race.attempt import AgentRunner
from ..race.judge import JudgeRunner
from ..race.permits import Permits
from ..race.prepare import PreparedTask, RefusedRaceError, prepare
from ..race.race import RaceRunner, RaceSoFar
from ..race.spec import RaceSeed
from ..race.stored_grades import is_replay
from ..step import preflight, sealing
from ..step.hooks import Hooks, explain
from ..step.recorder import Recorder
from ..step.redactor import Redactor
from ..step.run_files import RunFiles
from ..step.services import turn_for_services
from ..step.trees import TaskTrees
from ..workspace.pool import WorkspacePool
from ..workspace.scratch import scratch_folder

_HOOKS_WITH_A_TREE = ("prepare", "agent", "checks", "check")
_PASSES_ON_BASE = RaceRefusal(
    outcome="skipped",
    reason="passes_on_base",
    message="its checks pass on the base, so it cannot tell who solves more",
)


class Worker:
    def __init__(self, coordinator: Coordinator, files: RunFiles, options: RunOptions) -> None:
        self.coordinator = coordinator
        self.files = files
        self.options = options
        self.stopped = False
        self._halt = threading.Event()  # of the race under way

    @cached_property
    def pool(self) -> WorkspacePool:
        return WorkspacePool(DatedEnvironment)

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
        """Return the race with its outcome. After an error, it holds all that was done until then."""
        started = time.monotonic()
        recorder = Recorder(assignment.race, self.files.folder, Redactor(task), self.coordinator.publish)
        recorder.emit("race_started", assignment.race.prompt)
        if assignment.action == "refuse":
            return recorder.fit_to_store(assignment.race)
        so_far = RaceSoFar(assignment.race, partial(self._checkpoint, recorder))
        try:
            with self._turn_for_services(task, assignment), scratch_folder() as scratch:
                race = self._race(task, planned, assignment, hooks, recorder, so_far, scratch)
                if self.options.applies_expect:  # in here, as the hook may still read patches
                    hooks.call("expect", race=recorder.with_notes(race))
            race = race.but(outcome="passed", stop_reason=None, message="")
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            race = _ended_by(error, so_far.latest.but(stop_reason=None))
        return recorder.fit_to_store(race.but(seconds=race.seconds or time.monotonic() - started))

    def _race(
        self,
        task: Task,
        planned: PlannedRace,
        assignment: Assignment,
        hooks: Hooks,
        recorder: Recorder,
        so_far: RaceSoFar,
        scratch: Path,
    ) -> Race:
        """Equip the steps, and take those that the assignment asks for."""
        identity, race = planned.identity, assignment.race
        if identity is None:
            raise PairmarkError(planned.problem or "the race was not planned")
        if assignment.action == "race":
            race = so_far.keep(race.but(started=datetime.now(UTC)))
            _refuse_unready(task, planned, assignment, hooks, recorder)
            race = so_far.keep(race.but(base=self.coordinator.base(planned.base)))
        self.files.fetch(_files_to_read(assignment))

        assert race.base
        # Mounted dependencies are seen only inside a seal, and not by a hook or in a kept tree.
        may_overlay = not (self.options.keep or any(map(hooks.is_custom, _HOOKS_WITH_A_TREE)))
        trees = TaskTrees(
            task,
            race.base,
            self.pool,
            self.files,
            self._halt,
            may_overlay=may_overlay,
            extra_usage=self.options.extra_usage,
        )
        seed = RaceSeed(self.options.seed, task.name, race.repeat)
        permits = Permits(
            self.coordinator, race.id, self._halt, assignment.no_spending, self.options.tries_again
        )
        checker = CheckRunner(task, trees, hooks, recorder, partial(self._turn_for_checks, task))
        agents = AgentRunner(task, trees, hooks, recorder, scratch, permits, self.options.keep)
        judges = JudgeRunner(
            task, identity.judges, seed, trees, hooks, recorder, assignment.stored_hearings, permits
        )
        runner = RaceRunner(task, seed, agents, checker, judges, hooks, recorder, so_far)

        @cache  # a race that is replayed or judged again needs this only for the gate's further tries
        def prepared() -> PreparedTask:
            return prepare(
                task,
                identity,
                planned.brief,
                trees,
                checker,
                hooks,
                recorder,
                self.coordinator,
                comparing=self.options.comparing,
                is_replay=is_replay(task, identity.grader, assignment.stored_attempts),
            )

        if assignment.action == "race":
            # Judges read these. The commands and the tests' ids that grading goes by are not masked.
            results = prepared().base_checks.results
            on_base = [recorder.redactor.record(each.but(cases=None)) for each in results]
            race = so_far.keep(race.but(base_checks=on_base))
            if self.options.until_decided and not race.base_red:
                raise RefusedRaceError(_PASSES_ON_BASE)
            race = runner.race(race, prepared(), assignment.stored_attempts)
        elif not race.assessed:
            race = runner.judge(race)
        return runner.settle(race, prepared, assignment.regression_after)

    def _turn_for_services(self, task: Task, assignment: Assignment) -> AbstractContextManager[None]:
        """A race keeps its database from its first `setup` to its last check. Judging again needs none."""
        if assignment.action == "race" or assignment.regression_after:
            return turn_for_services(task, self._halt)
        return nullcontext()

    def _turn_for_checks(self, task: Task) -> AbstractContextManager[None]:
        if self.options.parallel_checks:
            return nullcontext()
        return turn_for_checks(self.coordinator, task.repo, self._halt)

    def _checkpoint(self, recorder: Recorder, race: Race) -> None:
        """Store a race that is under way, as it should read if it never ends."""
        race = race.but(outcome="error", stop_reason="cut_short", message="The race was cut short.")
        self.files.send(race)
        self.coordinator.checkpoint(recorder.fit_to_store(race))


def _ended_by(error: BaseException, race: Race) -> Race:
    """The race with the outcome that an error gives it."""
    if isinstance(error, RefusedRaceError):
        refusal = error.refusal
        race = race.but(base_checks=error.base_checks or race.base_checks)
        return race.but(outcome=refusal.outcome, stop_reason=refusal.reason, message=refusal.message)
    if isinstance(error, pytest.skip.Exception):
        return race.but(outcome="skipped", message=str(error))
    # An assertion in an earlier hook than `expect` says nothing about the agents.
    if isinstance(error, AssertionError | pytest.fail.Exception) and race.assessed:
        return race.but(outcome="failed", message=str(error) or explain(error))
    return race.but(outcome="error", message=explain(error))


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


def _files_to_read(assignment: Assignment) -> list[str | None]:
    """The stored files that the race will read."""
    stored = (each.attempt for each in assignment.stored_attempts)
    attempts = [*stored, *assignment.race.attempts, *assignment.race.retries]
    links = [assignment.race.brief]
    for attempt in attempts:
        links += [attempt.patch, attempt.start_patch, attempt.diff]
        links += [check.log_file for check in attempt.checks if attempt.files and check.log]
    return links
