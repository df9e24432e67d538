"""A race from top to bottom.

    Task ─prepare→ PreparedTask ─plan→ AttemptSpec ─run or reuse→ Submission ─grade→ Grade ─judge→ Duel

`Worker` prepares the task and then calls `race`. Each step adds to the recorder's race, so an error loses
nothing that came before it.
"""

from collections.abc import Sequence
from itertools import combinations

from ..checks.check_runner import CheckRunner
from ..model import Attempt, Duel, Task
from ..plan.coordinator import StoredAttempt
from ..plan.inputs import refuse_changed_inputs
from ..step.hooks import Hooks
from ..step.recorder import Recorder
from ..verdict import race_winner
from .attempt import AgentRunner
from .duel import judge_duel
from .grade import grade
from .judge_runner import JudgeRunner
from .own_tests import own_tests
from .prepare import PreparedTask
from .spec import Dice, Submission, plan_attempts
from .submit import run_or_reuse, without_stale_grade


def race(
    prepared: PreparedTask,
    stored: Sequence[StoredAttempt],
    dice: Dice,
    *,
    agents: AgentRunner,
    checker: CheckRunner,
    judges: JudgeRunner,
    hooks: Hooks,
    recorder: Recorder,
) -> None:
    """`stored` are attempts that may stand in for new ones."""
    task = prepared.task
    recorder.update(brief=recorder.write("brief.md", prepared.brief))
    specs = plan_attempts(prepared, task.agents, dice)

    refuse_changed_inputs(task)
    recorder.emit("phase", "agents")
    paid_for = [without_stale_grade(each, prepared) for each in stored]
    submissions = run_or_reuse(specs, paid_for, prepared.base_checks.checks, agents=agents, recorder=recorder)

    recorder.emit("phase", "checks")
    attempts = [_graded(prepared, submission, checker, hooks) for submission in submissions]
    cross_tests = own_tests(task, submissions, prepared.base_checks, checker, recorder.note)
    agents.trees.stop_if_halted()
    attempts = [attempt.but(own_tests=cross_tests.get(attempt.agent)) for attempt in attempts]
    refuse_changed_inputs(task)
    recorder.update(attempts=[recorder.redactor.record(attempt) for attempt in attempts])

    judge(task, judges=judges, hooks=hooks, recorder=recorder)


def judge(task: Task, *, judges: JudgeRunner, hooks: Hooks, recorder: Recorder) -> None:
    """Decide every duel from what is stored, so that stored patches can be judged again."""
    brief = recorder.file("brief.md").read_bytes().decode()
    duels: list[Duel] = []

    def keep_answers(undecided: Duel) -> None:
        recorder.update(duels=[*duels, undecided])
        recorder.checkpoint()

    for a, b in combinations(recorder.race.attempts, 2):
        duels.append(judge_duel(task, a, b, brief, judges=judges, hooks=hooks, keep_answers=keep_answers))
    refuse_changed_inputs(task)
    recorder.update(duels=duels, winner=race_winner(duels), assessed=True)


def _graded(prepared: PreparedTask, submission: Submission, checker: CheckRunner, hooks: Hooks) -> Attempt:
    if submission.attempt.grader:
        return submission.attempt
    result = grade(prepared.task, submission, prepared.base_checks, checker, hooks)
    return result.given_to(submission.attempt).but(grader=prepared.identity.grader)
