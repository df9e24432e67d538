"""Getting a submission for each spec: a stored attempt where there is one, else a new one."""

from collections.abc import Sequence

from ..model import Attempt, Check, CheckResult
from ..workspace.patch import Patch
from .attempt import AgentRunner
from .coordinator import StoredAttempt
from .prepare import PreparedTask
from .recorder import Recorder
from .spec import AttemptSpec, Submission


def run_or_reuse(
    specs: Sequence[AttemptSpec],
    stored: Sequence[StoredAttempt],
    checks: Sequence[Check],
    *,
    agents: AgentRunner,
    recorder: Recorder,
) -> list[Submission]:
    """In the order of `specs`. Each new attempt is stored as its agent ends."""
    by_agent: dict[str, Submission] = {}

    def in_order() -> list[Submission]:
        return [by_agent[spec.agent.name] for spec in specs if spec.agent.name in by_agent]

    def submit(submission: Submission) -> None:
        with recorder.lock:
            by_agent[submission.attempt.agent] = submission
            recorder.update(attempts=[each.attempt for each in in_order()])
            recorder.checkpoint()

    to_run = []
    for spec in specs:
        if match := _stored_for(spec, stored):
            by_agent[spec.agent.name] = restore(spec, match.attempt, agents)
        else:
            to_run.append(spec)
    recorder.update(attempts=[each.attempt for each in in_order()])
    if to_run:
        agents.run(to_run, checks, submit)
    return in_order()


def restore(spec: AttemptSpec, attempt: Attempt, agents: AgentRunner) -> Submission:
    """A stored attempt, with its patch rebuilt from its files."""
    folder = agents.recorder.run_folder
    start_patch = folder / attempt.start_patch if attempt.start_patch else None
    scratch = agents.scratch / spec.folder
    patch = Patch.stored(agents.trees.template, scratch, folder / (attempt.patch or ""), start_patch)
    return Submission(spec, attempt, patch)


def has_valid_grade(submission: Submission, stored: Sequence[StoredAttempt], prepared: PreparedTask) -> bool:
    """Whether a stored attempt was graded as it would be now.

    Dependencies are in no identity. Where they have changed in a way that matters, the base shows it.
    """
    match = _stored_for(submission.spec, stored)
    if match is None or match.attempt.grader != prepared.identity.grader:
        return False
    return _outcomes(match.base_checks) == _outcomes(prepared.base_checks.stored)


def _stored_for(spec: AttemptSpec, stored: Sequence[StoredAttempt]) -> StoredAttempt | None:
    for each in stored:
        if (each.attempt.agent, each.attempt.identity) == (spec.agent.name, spec.identity):
            return each
    return None


def _outcomes(results: Sequence[CheckResult]) -> list[object]:
    return [(each.name, each.run, each.status, each.tests, each.failed_tests) for each in results]
