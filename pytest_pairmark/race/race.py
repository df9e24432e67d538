"""A race from top to bottom.

    Task ─prepare→ PreparedTask ─plan→ AttemptSpec ─run or reuse→ Submission ─grade→ Attempt ─judge→ Duel

`Worker` prepares the task, and then calls `race` and `settle`. Each takes the race's record and returns
it with more filled in. They also hand it to `Progress` on the way, so that an error loses no earlier step.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from ..checks.check_runner import CheckRunner
from ..errors import PairmarkError
from ..model import Attempt, CheckResult, Duel, Race, Task
from ..plan.coordinator import StoredAttempt
from ..plan.inputs import refuse_changed_inputs
from ..step.hooks import Hooks
from ..step.recorder import Recorder
from ..text import one_line, plural, some
from ..verdict import race_winner
from .attempt import AgentRunner
from .further_tries import FurtherTries
from .grade import grade
from .judge import BRIEF, JudgeRunner
from .own_tests import own_tests
from .prepare import PreparedTask
from .spec import RaceSeed, Submission, plan_attempts


@dataclass
class Progress:
    """The latest record of a race that is under way."""

    latest: Race
    store: Callable[[Race], None]

    def keep(self, record: Race) -> Race:
        """Remember the record, for the case that a later step raises an error. Return it."""
        self.latest = record
        return record

    def checkpoint(self, record: Race) -> None:
        """Also store it, so that a call that was paid for outlasts Ctrl-C or a crash."""
        self.store(self.keep(record))


@dataclass(frozen=True)
class RaceRunner:
    task: Task
    seed: RaceSeed
    agents: AgentRunner
    checker: CheckRunner
    judges: JudgeRunner
    hooks: Hooks
    recorder: Recorder
    progress: Progress

    def race(self, record: Race, prepared: PreparedTask, stored: Sequence[StoredAttempt]) -> Race:
        """Get an attempt of each agent, grade them and judge them. `stored` ones stand in for new ones."""
        record = self.progress.keep(record.but(brief=self.recorder.write(BRIEF, prepared.brief)))
        refuse_changed_inputs(self.task)
        submissions = self._attempt(record, prepared, stored)
        attempts = self._grade(prepared, submissions)
        refuse_changed_inputs(self.task)
        return self.judge(self.progress.keep(record.but(attempts=attempts)))

    def judge(self, record: Race) -> Race:
        """Decide every duel. It reads only what is stored, so that stored patches can be judged again."""
        duels: list[Duel] = []

        def on_answers(undecided: Duel) -> None:
            self.progress.checkpoint(record.but(duels=[*duels, undecided]))

        for a, b in combinations(record.attempts, 2):
            duels.append(self.judges.duel(a, b, record.base_checks, on_answers))
        refuse_changed_inputs(self.task)
        return self.progress.keep(record.but(duels=duels, winner=race_winner(duels), assessed=True))

    def settle(
        self, record: Race, prepared: Callable[[], PreparedTask], regression_after: Mapping[str, int]
    ) -> Race:
        """Raise AssertionError if an agent fails as many times running as `regression_after` says."""

        def on_change(retries: list[Attempt]) -> None:
            self.progress.checkpoint(record.but(retries=retries))

        _refuse_unavailable(record.attempts)
        tries = FurtherTries(
            prepared, self.agents, self.checker, self.hooks, self.recorder, list(record.retries), on_change
        )
        last_tries = [
            tries.last_try(agent, record.attempt(agent.name), regression_after[agent.name])
            for agent in self.task.agents
            if agent.name in regression_after
        ]
        _refuse_unavailable(last_tries)
        regressed = [attempt.agent for attempt in last_tries if not attempt.succeeded]
        record = self.progress.keep(record.but(retries=tries.retries, regressed=regressed))
        if regressed:
            failures = min(regression_after[agent] for agent in regressed)
            raise AssertionError(
                f"regression: {some(regressed)} solved this task in every baseline attempt, "
                f"and now failed {plural(failures, 'time')}"
            )
        return record

    def _attempt(
        self, record: Race, prepared: PreparedTask, stored: Sequence[StoredAttempt]
    ) -> list[Submission]:
        """One submission for each agent: a stored attempt where there is one, else a new one."""
        self.recorder.emit("phase", "agents")
        specs = plan_attempts(prepared, self.seed)
        paid_for = {(each.attempt.agent, each.attempt.identity): each for each in stored}
        done: dict[str, Submission] = {}
        for spec in specs:
            if match := paid_for.get((spec.agent.name, spec.identity)):
                done[spec.agent.name] = self.agents.restore(spec, _without_stale_grade(match, prepared))
        lock = threading.Lock()  # agents end in their own threads

        def in_order() -> list[Submission]:
            return [done[spec.agent.name] for spec in specs if spec.agent.name in done]

        def submit(submission: Submission) -> None:
            with lock:
                done[submission.attempt.agent] = submission
                self.progress.checkpoint(record.but(attempts=[each.attempt for each in in_order()]))

        self.progress.keep(record.but(attempts=[each.attempt for each in in_order()]))
        if to_run := [spec for spec in specs if spec.agent.name not in done]:
            self.agents.run(to_run, prepared.base_checks.checks, submit)
        return in_order()

    def _grade(self, prepared: PreparedTask, submissions: Sequence[Submission]) -> list[Attempt]:
        """Grade those that have no grade yet, then try each one's own tests on its rivals."""
        self.recorder.emit("phase", "checks")
        task, base, grader = self.task, prepared.base_checks, prepared.identity.grader
        attempts = [
            each.attempt if each.attempt.grader else grade(task, each, base, self.checker, self.hooks)
            for each in submissions
        ]
        tests = own_tests(task, submissions, base, self.checker, self.recorder.note)
        self.agents.trees.stop_if_halted()
        masked = self.recorder.redactor.record  # judges read these
        return [masked(each.but(grader=grader, own_tests=tests.get(each.agent))) for each in attempts]


def _without_stale_grade(stored: StoredAttempt, prepared: PreparedTask) -> Attempt:
    """A stored attempt, which keeps its grade only if it would be graded alike now.

    Dependencies are in no identity. Where they have changed in a way that matters, the base shows it.
    """
    same_base = _outcomes(stored.base_checks) == _outcomes(prepared.base_checks.stored)
    if same_base and stored.attempt.grader == prepared.identity.grader:
        return stored.attempt
    return stored.attempt.without_grade()


def _outcomes(results: Sequence[CheckResult]) -> list[object]:
    return [(each.name, each.run, each.status, each.tests, set(each.failed_tests)) for each in results]


def _refuse_unavailable(attempts: Sequence[Attempt]) -> None:
    """Raise PairmarkError if an agent was unavailable, which makes its race no fair one."""
    absent = [
        f"{attempt.agent} was unavailable ({one_line(attempt.detail, 300)})"
        for attempt in attempts
        if not attempt.available
    ]
    if absent:
        raise PairmarkError(f"no contest: {'; '.join(absent)}. When it is back, resume the run")
