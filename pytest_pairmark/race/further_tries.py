"""The gate's further tries: an agent that always solved a task, and now failed it, gets more chances."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..checks.check_runner import CheckRunner
from ..model import Agent, Attempt
from ..step.hooks import Hooks
from ..step.recorder import Recorder
from .attempt import AgentRunner
from .grade import grade
from .prepare import PreparedTask
from .spec import Submission, plan_further_try


@dataclass(frozen=True)
class FurtherTries:
    """Each try is made alone and is not judged."""

    prepared: Callable[[], PreparedTask]  # called only if a try is needed
    agents: AgentRunner
    checker: CheckRunner
    hooks: Hooks
    recorder: Recorder
    retries: list[Attempt]  # those of a resumed race, to which new ones are added
    on_change: Callable[[list[Attempt]], None]

    def last_try(self, agent: Agent, first: Attempt, most: int) -> Attempt:
        """Try until the agent succeeds, is unavailable, or has failed `most` times, `first` included."""
        tries = [first]
        stored = self._stored_tries(agent)
        while len(tries) < most and tries[-1].available and not tries[-1].succeeded:
            tries.append(next(stored, None) or self._new_try(agent))
        return tries[-1]

    def _stored_tries(self, agent: Agent) -> Iterator[Attempt]:
        """Those of a resumed race. One that was never graded is graded now."""
        for number, attempt in enumerate(list(self.retries), 1):
            if attempt.agent != agent.name or not attempt.available or attempt.interrupted:
                continue
            if not attempt.checked:
                spec = plan_further_try(self.prepared(), agent, number)
                attempt = self._graded(number, self.agents.restore(spec, attempt))
            yield attempt

    def _new_try(self, agent: Agent) -> Attempt:
        prepared = self.prepared()
        number = len(self.retries) + 1
        submissions: list[Submission] = []

        def submit(submission: Submission) -> None:
            submissions.append(submission)
            self.retries.append(submission.attempt)
            self.on_change(list(self.retries))

        self.recorder.emit("phase", "retries")
        self.agents.run([plan_further_try(prepared, agent, number)], prepared.base_checks.checks, submit)
        return self._graded(number, submissions[0])

    def _graded(self, number: int, submission: Submission) -> Attempt:
        prepared = self.prepared()
        graded = grade(prepared.task, submission, prepared.base_checks, self.checker, self.hooks)
        self.retries[number - 1] = self.recorder.redactor.record(graded)
        self.on_change(list(self.retries))
        return self.retries[number - 1]
