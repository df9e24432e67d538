"""Which stored grades still stand."""

from collections.abc import Sequence
from datetime import UTC, datetime

from ..model import Attempt, CheckResult, Task
from ..plan.coordinator import ReusedAttempt


def is_replay(task: Task, grader: str, stored: Sequence[ReusedAttempt]) -> bool:
    """Whether a race needs neither an agent nor a check, as long as its base gives what it gave."""
    attempts = [each.attempt for each in stored]
    if not {attempt.agent for attempt in attempts}.issuperset(agent.name for agent in task.agents):
        return False
    patches = [attempt for attempt in attempts if attempt.files]
    if any(attempt.grader != grader for attempt in patches):
        return False
    latest = latest_grading(attempts)
    return not any(is_unconfirmed(attempt, latest) for attempt in patches)


def without_stale_grade(stored: ReusedAttempt, grader: str, base: Sequence[CheckResult]) -> Attempt:
    """A stored attempt, which keeps its grade only if it would be graded alike now.

    Dependencies are in no identity. Where they have changed in a way that matters, the base shows it.
    """
    if stored.attempt.grader == grader and _outcomes(stored.base_checks) == _outcomes(base):
        return stored.attempt
    return stored.attempt.without_grade()


def latest_grading(attempts: Sequence[Attempt]) -> datetime:
    """When the last of a race's patches was graded: now, if one has yet to be."""
    now = datetime.now(UTC)
    times = [(each.grader and each.grade_as_of) or now for each in attempts if each.files]
    return max(times, default=now)


def is_unconfirmed(attempt: Attempt, latest: datetime) -> bool:
    """Whether it failed a check before a rival was graded. Something may have been down that day."""
    failed = any(not each.passed and not each.excused for each in (*attempt.checks, *attempt.put_back_checks))
    return failed and bool(attempt.files) and attempt.grade_as_of != latest


def _outcomes(results: Sequence[CheckResult]) -> list[object]:
    return [(each.name, each.run, each.status, each.tests, set(each.failed_tests)) for each in results]
