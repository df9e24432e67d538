"""One call of an agent: through the hooks, and within its time limit."""

import time
from dataclasses import dataclass

from ..errors import PairmarkError, is_full_disk
from ..model import Agent, AgentResult
from ..step.hooks import Hooks, explain
from ..step.threads import OverdueError, in_time
from ..workspace.tree import Tree


@dataclass(frozen=True)
class AgentCall:
    result: AgentResult
    interrupted: bool  # by the user, or by a fault elsewhere in the race
    still_running: bool  # its hook has not returned, and may still write to the tree


def call_agent(agent: Agent, brief: str, tree: Tree, *, limit: float, hooks: Hooks) -> AgentCall:
    """Only a fault in the user's hook is the agent's own. Ours, or a full disk, is raised."""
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
    return AgentCall(priced(result, agent), tree.step.halt.is_set(), still_running)


def priced(result: AgentResult, entry: Agent) -> AgentResult:
    """The result, with an estimate from the entry's `price` if it has tokens and no cost."""
    if entry.price is None or result.cost_usd:
        return result
    if result.context_tokens is None or result.output_tokens is None:
        return result
    cost = entry.price.cost(
        context_tokens=result.context_tokens,
        cached_tokens=min(result.cached_tokens or 0, result.context_tokens),
        output_tokens=result.output_tokens,
    )
    return result.but(cost_usd=cost, cost_estimated=True)


def _ask_hooks(agent: Agent, brief: str, tree: Tree, hooks: Hooks) -> AgentResult:
    given = hooks.call("agent", agent=agent, brief=brief, tree=tree)
    if given is None:
        raise PairmarkError(f"no pytest_pairmark_agent hook serves `{agent.name}`: return a result for it")
    return hooks.checked("agent", AgentResult, given)
