"""The gate's further tries: an agent that always solved a task, and now failed it, gets more chances."""

from collections.abc import Callable

from ..model import NOT_CHECKED, Agent, Attempt
from .attempt import AgentRunner
from .check_runner import CheckRunner
from .grade import grade
from .prepare import PreparedTask
from .recorder import Recorder
from .spec import Submission, plan_further_try
from .submit import restore


def try_again(
    agent: Agent,
    failures: int,
    prepare: Callable[[], PreparedTask],
    *,
    agents: AgentRunner,
    checker: CheckRunner,
    recorder: Recorder,
) -> Attempt:
    """Try it alone and unjudged, until it succeeds or has failed `failures` times running. Return the last.

    The tries that a resumed race has stored count, and one that was never graded is graded now.
    """

    def graded(number: int, submission: Submission) -> Attempt:
        prepared = prepare()
        result = grade(prepared.task, submission, prepared.base_checks, checker)
        attempt = recorder.redactor.record(result.given_to(submission.attempt))
        retries = list(recorder.race.retries)
        retries[number - 1] = attempt
        recorder.update(retries=retries)
        return attempt

    def store(submission: Submission) -> None:
        submissions.append(submission)
        recorder.update(retries=[*recorder.race.retries, submission.attempt])
        recorder.checkpoint()

    submissions: list[Submission] = []
    tries = [recorder.race.attempt(agent.name)]
    for number, attempt in enumerate(recorder.race.retries, 1):
        if attempt.agent != agent.name or not attempt.available or attempt.interrupted:
            continue
        if attempt.solved_reason == NOT_CHECKED:
            attempt = graded(number, restore(plan_further_try(prepare(), agent, number), attempt, agents))
        tries.append(attempt)
    while len(tries) < failures and tries[-1].available and not tries[-1].succeeded:
        number = len(recorder.race.retries) + 1
        spec = plan_further_try(prepare(), agent, number)
        recorder.emit("phase", "retries")
        agents.run([spec], prepare().base_checks.checks, store)
        tries.append(graded(number, submissions[-1]))
    return tries[-1]
