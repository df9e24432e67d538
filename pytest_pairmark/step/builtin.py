"""The built-in behaviour. Each step is a `trylast` hook, so a conftest can replace or wrap it."""

import pytest

from .. import agents, verdict
from ..errors import PairmarkError
from ..grading.detect import detect
from ..grading.flags import file_flags
from ..grading.run import run_check
from ..judging.answer import SCHEMA, read_answer
from ..model import Agent, AgentResult, Answer, Ballot, Check, CheckResult, Duel, Flag, Race, Task, Verdict
from ..text import one_line
from ..workspace.patch import Patch
from ..workspace.tree import Tree
from .brief import brief_for
from .expect import hold_to_expect
from .preflight import refuse_unready

last = pytest.hookimpl(trylast=True)


@last
def pytest_pairmark_brief(task: Task) -> str:
    return brief_for(task)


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
    return [*file_flags(task, patch), *patch.observed]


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
    hold_to_expect(race)
