"""What a call costs where its CLI does not say, and which entries cannot be held to a cost cap."""

from ..agents import CLIS
from ..model import Agent, AgentResult, Task
from ..text import some
from . import preflight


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


def uncosted(task: Task) -> list[str]:
    """The names of the CLIs' entries that report no cost. What a command or a hook reports shows later."""
    return [
        entry.name
        for _, entry in preflight.entries(task)
        if entry.cli in CLIS and not CLIS[entry.cli].reports_cost and not entry.price
    ]


def blind_cap_problem(
    names: list[str], max_cost: float | None, max_tokens: int | None, prefix: str = "--pairmark-"
) -> str | None:
    """Why a cost cap would not hold, given the names from `uncosted`. `prefix` is that of the flags."""
    if not names or max_cost is None or max_tokens is not None:
        return None
    return (
        f"{prefix}max-cost cannot hold, because {some(dict.fromkeys(names))} reports no cost: "
        f"add {prefix}max-tokens N, or the ini option pairmark_max_tokens, or give the entry a `price`"
    )
