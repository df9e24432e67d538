"""A race from top to bottom.

    Task ─prepare→ PreparedTask ─plan→ AttemptSpec ─run or reuse→ Submission ─grade→ Attempt ─judge→ Duel

`Worker` prepares the task, and then calls `race` and `settle`. Each takes the race's record and returns
it with more filled in. They also hand it to `RaceSoFar` on the way, so that an error loses no earlier step.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from ..checks.check_runner import CheckRunner
from ..errors import PairmarkError
from ..model import Agent, Attempt, Duel, Race, Task
from ..plan.coordinator import ReusedAttempt
from ..plan.inputs import refuse_changed_inputs
from ..step.hooks import Hooks
from ..step.recorder import Recorder
from ..text import one_line, plural, some
from ..verdict import race_winner
from .attempt import AgentRunner
from .grade import grade
from .judge import BRIEF, JudgeRunner
from .own_tests import own_tests
from .prepare import PreparedTask
from .spec import RaceSeed, Submission, plan_attempts, plan_further_try
from .stored_grades import is_unconfirmed, latest_grading, without_stale_grade


@dataclass
class RaceSoFar:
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
    so_far: RaceSoFar

    def race(self, record: Race, prepared: PreparedTask, stored: Sequence[ReusedAttempt]) -> Race:
        """Get an attempt of each agent, grade them and judge them. `stored` ones stand in for new ones."""
        record = self.so_far.keep(record.but(brief=self.recorder.write(BRIEF, prepared.brief)))
        refuse_changed_inputs(self.task)
        submissions = self._attempt(record, prepared, stored)
        attempts = self._grade(prepared, submissions, stored)
        refuse_changed_inputs(self.task)
        return self.judge(self.so_far.keep(record.but(attempts=attempts)))

    def judge(self, record: Race) -> Race:
        """Decide every duel. It reads only what is stored, so that stored patches can be judged again."""
        duels: list[Duel] = []

        def on_answers(undecided: Duel) -> None:
            self.so_far.checkpoint(record.but(duels=[*duels, undecided]))

        for a, b in combinations(record.attempts, 2):
            duels.append(self.judges.duel(a, b, record.base_checks, on_answers))
        refuse_changed_inputs(self.task)
        return self.so_far.keep(record.but(duels=duels, winner=race_winner(duels), assessed=True))

    def settle(
        self, record: Race, prepared: Callable[[], PreparedTask], regression_after: Mapping[str, int]
    ) -> Race:
        """Give further tries to the agents that the baseline expects to succeed, and that have failed.

        Raise AssertionError if one fails as many times running as `regression_after` says.
        """
        _refuse_unavailable(record.attempts)
        self.so_far.keep(record)
        gated = [agent for agent in self.task.agents if agent.name in regression_after]
        last_tries = [self._last_try(agent, regression_after[agent.name], prepared) for agent in gated]
        _refuse_unavailable(last_tries)
        regressed = [attempt.agent for attempt in last_tries if not attempt.succeeded]
        record = self.so_far.keep(self.so_far.latest.but(regressed=regressed))
        if regressed:
            failures = min(regression_after[agent] for agent in regressed)
            raise AssertionError(
                f"regression: {some(regressed)} solved this task in every baseline attempt, "
                f"and now failed {plural(failures, 'time')}"
            )
        return record

    def _attempt(
        self, record: Race, prepared: PreparedTask, stored: Sequence[ReusedAttempt]
    ) -> list[Submission]:
        """One submission for each agent: a stored attempt where there is one, else a new one."""
        self.recorder.emit("phase", "agents")
        specs = plan_attempts(prepared, self.seed)
        paid_for = {(each.attempt.agent, each.attempt.identity): each for each in stored}
        done: dict[str, Submission] = {}
        for spec in specs:
            if match := paid_for.get((spec.agent.name, spec.identity)):
                attempt = without_stale_grade(match, prepared.identity.grader, prepared.base_checks.results)
                done[spec.agent.name] = self.agents.restore(spec, attempt)
        lock = threading.Lock()  # agents end in their own threads

        def in_order() -> list[Submission]:
            return [done[spec.agent.name] for spec in specs if spec.agent.name in done]

        def submit(submission: Submission) -> None:
            with lock:
                done[submission.attempt.agent] = submission
                self.so_far.checkpoint(record.but(attempts=[each.attempt for each in in_order()]))

        self.so_far.keep(record.but(attempts=[each.attempt for each in in_order()]))
        if to_run := [spec for spec in specs if spec.agent.name not in done]:
            self.agents.run(to_run, prepared.base_checks.checks, submit)
        return in_order()

    def _grade(
        self, prepared: PreparedTask, submissions: Sequence[Submission], stored: Sequence[ReusedAttempt]
    ) -> list[Attempt]:
        """Grade those that have no grade yet, or a failure from an earlier day. Then try their own tests."""
        self.recorder.emit("phase", "checks")
        grader = prepared.identity.grader
        latest = latest_grading([each.attempt for each in submissions])
        attempts = [
            each.attempt
            if each.attempt.grader and not is_unconfirmed(each.attempt, latest)
            else self._graded(prepared, each).but(grade_as_of=latest)
            for each in submissions
        ]
        if all(each.attempt.grader for each in submissions) and all(each.same_rivals for each in stored):
            tests = {each.agent: each.own_tests for each in attempts if each.own_tests}
        else:
            tests = own_tests(self.task, submissions, prepared.base_checks, self.checker, self.recorder.note)
        self.agents.trees.stop_if_halted()
        masked = self.recorder.redactor.record  # judges read these
        return [masked(each.but(grader=grader, own_tests=tests.get(each.agent))) for each in attempts]

    def _graded(self, prepared: PreparedTask, submission: Submission) -> Attempt:
        base, first = prepared.base_checks, prepared.comparing
        return grade(self.task, submission, base, self.checker, self.hooks, own_tests_first=first)

    def _last_try(self, agent: Agent, most: int, prepared: Callable[[], PreparedTask]) -> Attempt:
        """Try until the agent succeeds, is unavailable, or has failed `most` times. Stored tries go first."""
        record = self.so_far.latest
        stored = (
            index
            for index, each in enumerate(record.retries)
            if each.agent == agent.name and each.available and not each.interrupted
        )
        last = record.attempt(agent.name)
        for _ in range(most - 1):
            if last.succeeded or not last.available:
                break
            last = self._further_try(agent, next(stored, len(self.so_far.latest.retries)), prepared)
        return last

    def _further_try(self, agent: Agent, index: int, prepared: Callable[[], PreparedTask]) -> Attempt:
        """The race's retry at `index`, which is made and graded as far as it is not yet. It is not judged."""
        record = self.so_far.latest
        stored = record.retries[index] if index < len(record.retries) else None
        if stored and stored.checked:
            return stored

        def with_try(attempt: Attempt) -> Race:
            return record.but(retries=[*record.retries[:index], attempt, *record.retries[index + 1 :]])

        spec, base = plan_further_try(prepared(), agent, index + 1), prepared().base_checks
        if stored:
            submission = self.agents.restore(spec, stored)
        else:
            self.recorder.emit("phase", "retries")
            (submission,) = self.agents.run(
                [spec], base.checks, lambda ended: self.so_far.checkpoint(with_try(ended.attempt))
            )
        graded = self._graded(prepared(), submission)
        return self.so_far.keep(with_try(self.recorder.redactor.record(graded))).retries[index]


def _refuse_unavailable(attempts: Sequence[Attempt]) -> None:
    """Raise PairmarkError if an agent was unavailable, which makes its race no fair one."""
    absent = [
        f"{attempt.agent} was unavailable ({one_line(attempt.detail, 300)})"
        for attempt in attempts
        if not attempt.available
    ]
    if absent:
        raise PairmarkError(f"no contest: {'; '.join(absent)}. When it is back, resume the run")
