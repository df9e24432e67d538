"""One call of an agent or a judge: through the hooks, within its time limit, and with its cost."""

import time
from dataclasses import dataclass

from ..agents.models import with_estimated_cost
from ..errors import PairmarkError, is_full_disk
from ..judging.answer import InvalidAnswerError, read_answer
from ..model import Agent, AgentResult, Answer, Ballot, Status
from ..step.hooks import Hooks, explain
from ..step.threads import OverdueError, in_time
from ..workspace.tree import Tree


@dataclass(frozen=True)
class AgentCall:
    result: AgentResult
    interrupted: bool  # by the user, or by a fault elsewhere in the race
    still_running: bool  # its hook has not returned, and may still write to the tree


def call_agent(agent: Agent, brief: str, tree: Tree, *, limit: float, hooks: Hooks) -> AgentCall:
    """Let an agent work in its tree. A fault in the user's hook is the agent's crash; any other is raised."""
    started = time.monotonic()
    still_running = False
    try:
        result = in_time(lambda: _ask_hooks(agent, brief, tree, hooks), tree.step)
    except OverdueError:
        result = AgentResult(status="timed_out")
        still_running = True
    except Exception as error:
        if isinstance(error, PairmarkError) or is_full_disk(error) or not hooks.is_custom("agent"):
            raise
        result = AgentResult(status="crashed", detail=explain(error))
    if result.seconds is None:
        result = result.but(seconds=time.monotonic() - started)
    past_the_limit = time.monotonic() >= tree.step.deadline and (result.seconds or 0) >= limit
    if past_the_limit and result.status != "unavailable":
        result = result.but(status="timed_out")
    result = _unless_rerouted(with_estimated_cost(result, agent))
    return AgentCall(result, tree.step.halt.is_set(), still_running)


def _unless_rerouted(result: AgentResult) -> AgentResult:
    """The result, as unavailable if another model served: the work says nothing of the one asked for."""
    if not result.rerouted:
        return result
    said = f"{result.model or 'another model'} served in place of {result.asked_model or 'the one asked for'}"
    result = result.but(notes=[*result.notes, f"{said}, so this attempt does not count."])
    if result.status == "unavailable":
        return result
    return result.but(status="unavailable", cause="rerouted", detail=said)


def _ask_hooks(agent: Agent, brief: str, tree: Tree, hooks: Hooks) -> AgentResult:
    """Call `pytest_pairmark_agent`. Its built-in implementation is in `step/builtin.py`."""
    given = hooks.call("agent", agent=agent, brief=brief, tree=tree)
    if given is None:
        raise PairmarkError(f"no pytest_pairmark_agent hook serves `{agent.name}`: return a result for it")
    return hooks.checked("agent", AgentResult, given).with_implied_cause()


@dataclass(frozen=True)
class JudgeCall:
    result: AgentResult  # its `detail` says why there is no answer
    answer: Answer | None
    by_hook: bool
    sealed: bool
    hook_output: str | None  # what a hook returned, which is in no stream


def call_judge(judge: Agent, ballot: Ballot, tree: Tree, hooks: Hooks) -> JudgeCall:
    """Ask a judge for its answer. A judge's fault never ends a race, so only a full disk is raised."""
    started = time.monotonic()
    given = answer = None
    status: Status | None = None
    detail = ""
    try:
        given = in_time(lambda: hooks.call("judge", judge=judge, ballot=ballot, tree=tree), tree.step)
        if given is not None:
            answer = read_answer(given, ballot)
        elif tree.step.result is None:
            status, detail = "unavailable", f"no pytest_pairmark_judge hook serves `{judge.name}`"
    except InvalidAnswerError as invalid:
        detail = f"The answer could not be used: {invalid}."
    except OverdueError:
        status, detail = "timed_out", "it ran out of time"
    except Exception as error:
        if is_full_disk(error):
            raise
        status, detail = "crashed", explain(error)
    by_hook = tree.step.result is None
    result = tree.step.result or AgentResult(seconds=time.monotonic() - started)
    result = result.but(
        status=status or result.status, detail=detail or result.detail or result.status.replace("_", " ")
    )
    hook_output = _as_text(given, answer) if by_hook else None
    return JudgeCall(
        with_estimated_cost(result, judge), answer, by_hook, tree.step.sandbox.sealed, hook_output
    )


def _as_text(given: object, answer: Answer | None) -> str | None:
    if given is None:
        return None
    return answer.model_dump_json() if answer and not isinstance(given, str) else str(given)
