"""Getting a submission for each spec: a stored attempt where there is one, else a new one."""

from collections.abc import Sequence

from ..model import Attempt, Check, CheckResult
from ..plan.coordinator import StoredAttempt
from ..step.recorder import Recorder
from ..workspace.patch import Patch
from .attempt import AgentRunner
from .prepare import PreparedTask
from .spec import AttemptSpec, Submission


def run_or_reuse(
    specs: Sequence[AttemptSpec],
    stored: Sequence[Attempt],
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
            by_agent[spec.agent.name] = restore(spec, match, agents)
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


def without_stale_grade(stored: StoredAttempt, prepared: PreparedTask) -> Attempt:
    """A stored attempt, which keeps its grade only if it would be graded alike now.

    Dependencies are in no identity. Where they have changed in a way that matters, the base shows it.
    """
    same_base = _outcomes(stored.base_checks) == _outcomes(prepared.base_checks.stored)
    if same_base and stored.attempt.grader == prepared.identity.grader:
        return stored.attempt
    return stored.attempt.without_grade()


def _stored_for(spec: AttemptSpec, stored: Sequence[Attempt]) -> Attempt | None:
    for each in stored:
        if (each.agent, each.identity) == (spec.agent.name, spec.identity):
            return each
    return None


def _outcomes(results: Sequence[CheckResult]) -> list[object]:
    return [(each.name, each.run, each.status, each.tests, set(each.failed_tests)) for each in results]
