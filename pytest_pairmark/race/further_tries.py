"""The gate's further tries: an agent that always solved a task, and now failed it, gets more chances."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..checks.check_runner import CheckRunner
from ..model import Agent, Attempt
from ..step.expect import refuse_unavailable
from ..step.recorder import Recorder
from ..text import plural, some
from .attempt import AgentRunner
from .grade import grade
from .prepare import PreparedTask
from .spec import Submission, plan_further_try
from .submit import restore


@dataclass(frozen=True)
class FurtherTries:
    """Each try is alone and unjudged, and is stored among the race's `retries`."""

    prepared: Callable[[], PreparedTask]  # called only if a try is needed
    agents: AgentRunner
    checker: CheckRunner
    recorder: Recorder

    def hold_to_baseline(self, agents: Sequence[Agent], regression_after: Mapping[str, int]) -> None:
        """Raise AssertionError if an agent fails as many times running as makes a regression."""
        gated = [agent for agent in agents if agent.name in regression_after]
        last_tries = [self._last_try(agent, regression_after[agent.name]) for agent in gated]
        refuse_unavailable(last_tries)
        regressed = [attempt.agent for attempt in last_tries if not attempt.succeeded]
        self.recorder.update(regressed=regressed)
        if regressed:
            failures = min(regression_after[agent] for agent in regressed)
            raise AssertionError(
                f"regression: {some(regressed)} solved this task in every baseline attempt, "
                f"and now failed {plural(failures, 'time')}"
            )

    def _last_try(self, agent: Agent, failures: int) -> Attempt:
        tries = [self.recorder.race.attempt(agent.name)]
        stored = self._stored_tries(agent)
        while len(tries) < failures and tries[-1].available and not tries[-1].succeeded:
            tries.append(next(stored, None) or self._new_try(agent))
        return tries[-1]

    def _stored_tries(self, agent: Agent) -> Iterator[Attempt]:
        """Those of a resumed race. One that was never graded is graded now."""
        for number, attempt in enumerate(self.recorder.race.retries, 1):
            if attempt.agent != agent.name or not attempt.available or attempt.interrupted:
                continue
            if not attempt.checked:
                spec = plan_further_try(self.prepared(), agent, number)
                attempt = self._graded(number, restore(spec, attempt, self.agents))
            yield attempt

    def _new_try(self, agent: Agent) -> Attempt:
        prepared, recorder = self.prepared(), self.recorder
        number = len(recorder.race.retries) + 1
        submissions: list[Submission] = []

        def submit(submission: Submission) -> None:
            submissions.append(submission)
            recorder.update(retries=[*recorder.race.retries, submission.attempt])
            recorder.checkpoint()

        recorder.emit("phase", "retries")
        self.agents.run([plan_further_try(prepared, agent, number)], prepared.base_checks.checks, submit)
        return self._graded(number, submissions[0])

    def _graded(self, number: int, submission: Submission) -> Attempt:
        prepared, recorder = self.prepared(), self.recorder
        result = grade(prepared.task, submission, prepared.base_checks, self.checker, self.agents.hooks)
        retries = list(recorder.race.retries)
        retries[number - 1] = recorder.redactor.record(result.given_to(submission.attempt))
        recorder.update(retries=retries)
        return retries[number - 1]
