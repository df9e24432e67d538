"""How an agent's cost has changed since the baseline, on the same tasks."""

from collections.abc import Sequence
from statistics import fmean

from ...model.standings import CostChange, CostUnit
from ...text import chance, count, money, plural
from .baseline import Details
from .exact import rise_test


def cost_change(tasks: Sequence[tuple[Details, Details]], limit: float | None) -> CostChange | None:
    """From each task's details before and now. None if no task has a cost on both sides."""
    in_usd = _known([(before.cost_usd, now.cost_usd) for before, now in tasks])
    # Each CLI counts tokens in its own way.
    in_tokens = _known([(before.tokens, now.tokens) for before, now in tasks if before.cli == now.cli])
    # Money is what matters, unless most tasks have only tokens.
    unit: CostUnit = "usd" if 2 * len(in_usd) > len(in_tokens) else "tokens"
    costs = in_usd if unit == "usd" else in_tokens
    if not costs:
        return None
    mean_before = fmean(before for before, _ in costs)
    mean_now = fmean(now for _, now in costs)
    estimated = any(before.cost_estimated or now.cost_estimated for before, now in tasks)
    return CostChange(
        unit=unit,
        tasks=len(costs),
        before=mean_before,
        now=mean_now,
        ratio=mean_now / mean_before if mean_before else None,
        estimated=estimated and unit == "usd",
        p_value=None if limit is None else _over_limit(costs, limit),
    )


def _over_limit(costs: Sequence[tuple[float, float]], limit: float) -> float:
    """The p-value for a rise to more than `limit` times."""
    # Rounded, so that a cost of exactly the limit is not a hair over it.
    return rise_test([round(now - limit * before, 7) for before, now in costs])


def _known(costs: Sequence[tuple[float | None, float | None]]) -> list[tuple[float, float]]:
    return [(before, now) for before, now in costs if before is not None and now is not None]


def describe_cost(cost: CostChange, limit: float | None) -> str:
    """The change in words, to follow an agent's name."""
    if cost.unit == "usd":
        verb = "cost an estimated" if cost.estimated else "cost"
        text = f"{verb} {money(cost.before)} a task before and {money(cost.now)} now"
    else:
        text = f"used {count(cost.before)} tokens a task before and {count(cost.now)} now"
    if cost.ratio is not None:
        text += f", {cost.ratio:,.2f} times as much"
    text += f", over {plural(cost.tasks, 'task')}"
    if cost.p_value is not None:
        shown = "shown" if cost.too_high else "not shown"
        text += f" ({shown} to be over the limit of {limit:g} times, {chance(cost.p_value)})"
    return text
