"""The built-in behaviour. Each step is a `trylast` hook, so a conftest can replace or wrap it."""

import pytest

from .. import agents, verdict
from ..ecosystems import kinds
from ..ecosystems.checks import detect
from ..errors import PairmarkError
from ..grading.change import file_flags
from ..grading.run import run_check
from ..judging.answer import SCHEMA, read_answer
from ..model import (
    TIE,
    Agent,
    AgentResult,
    Answer,
    Ballot,
    Check,
    CheckResult,
    Duel,
    Flag,
    Opinion,
    Race,
    Task,
    Verdict,
)
from ..text import one_line, some
from ..workspace.patch import Patch
from ..workspace.tree import Tree
from .preflight import refuse_unready

last = pytest.hookimpl(trylast=True)

# What every agent is told. It never mentions a rival, a race or judges.
# The opening is fixed, because a CLI takes a prompt that starts with / for one of its own commands.
_BRIEF = """\
You are working in a copy of a software project. Here is your task.

{prompt}

Working agreement:
- Work in this directory only.
- Verify your change when that helps.
- Do not commit.
- Weaken no test, lint rule or type check, unless the task says so.
- End with a short summary of what you changed.
"""


@last
def pytest_pairmark_brief(task: Task) -> str:
    return _BRIEF.format(prompt=task.prompt)


@last
def pytest_pairmark_prepare(task: Task, tree: Tree) -> None:
    for command in task.setup:
        done = tree.run(command, timeout=task.timeouts.check)
        if done.returncode or done.timed_out:
            how = "ran out of time" if done.timed_out else f"exited {done.returncode}"
            output = one_line((done.stdout[-300:] + done.stderr[-300:]), 600)
            raise PairmarkError(
                f"setup `{one_line(command)}` {how} in a tree: fix it, or `carry` what it needs\n{output}"
            )


@last
def pytest_pairmark_agent(agent: Agent, brief: str, tree: Tree) -> AgentResult | None:
    refuse_unready(agent, tree, full_auto=tree.step.allowed is None)
    if agent.patch:
        agent = agent.but(patch=agent.copy_of(agent.patch))
    tree.step.result = agents.work(agent, brief, tree)
    return tree.step.result


@last
def pytest_pairmark_checks(task: Task, tree: Tree) -> list[Check]:
    return detect(tree.workdir, tree.path) if task.checks is None else task.checks


@last
def pytest_pairmark_check(check: Check, tree: Tree) -> CheckResult:
    return run_check(check, tree)


@last
def pytest_pairmark_flags(task: Task, patch: Patch) -> list[Flag]:
    return [*file_flags(task, patch, kinds), *patch.observed]


@last
def pytest_pairmark_judge(judge: Agent, ballot: Ballot, tree: Tree) -> Answer | None:
    result = agents.consult(judge, ballot.prompt, SCHEMA, tree)
    tree.step.result = result
    if result is None or result.status != "finished":
        return None
    return read_answer(result.summary, ballot)


@last
def pytest_pairmark_verdict(duel: Duel) -> Verdict:
    a, b = duel.attempts
    return verdict.decide(a, b, duel.opinions)


@last
def pytest_pairmark_expect(race: Race) -> None:
    """Raise AssertionError if the race misses `expect`, or PairmarkError if that is for want of a judge."""
    if unmet := _unmet_solved(race):
        raise AssertionError(unmet)
    wanted = race.expect.winner
    got = TIE if race.result == TIE else race.winner
    if wanted is None or got in wanted:
        return
    unmet = f"expected {' or '.join(wanted)} as the winner, but got: {race.headline}"
    undecided = (opinion for duel in race.duels if duel.rule == 5 for opinion in duel.opinions)
    absent = [opinion.judge for opinion in undecided if _was_unavailable(opinion)]
    if absent:
        raise PairmarkError(
            f"{unmet}. Judge {some(absent)} was unavailable: run `pairmark rejudge` when it is back"
        )
    raise AssertionError(unmet)


def _was_unavailable(opinion: Opinion) -> bool:
    return any(hearing.status == "unavailable" for hearing in opinion.hearings)


def _unmet_solved(race: Race) -> str | None:
    wanted = race.expect.solved
    failed = [attempt.agent for attempt in race.attempts if not attempt.succeeded]
    if wanted == "any" and len(failed) == len(race.attempts):
        return "no agent solved the task"
    if isinstance(wanted, list):
        failed = [name for name in failed if name in wanted]
    elif wanted != "all":
        return None
    return f"{some(failed)} did not solve the task" if failed else None
