"""Where a comparison is heading: the best guess, what more tasks would show, and whether to wait for it."""

from collections.abc import Sequence
from typing import NamedTuple

from ...model.standings import Claim
from .comparison import Comparison, Conclusion

_CLEARLY_CHEAPER = 0.8  # of the rival's cost


class Case(NamedTuple):
    """The claim that is shown, or else nearest to being shown."""

    agent: str
    rival: str
    claim: Claim
    behind_at_worst: float
    tasks_to_settle: int | None  # None if it is shown, or if no number of tasks like these would do


def best_case(comparison: Comparison, finding: Conclusion) -> Case | None:
    """The case for the contestant that is named, or else for the best guess. None if no two have met."""
    if not comparison.matchups:
        return None
    remaining = comparison.without(finding.dropped)
    if finding.state == "undecided":
        name, claim = _best_guess(comparison, remaining)
        more = None if comparison.strangers(name) else _tasks_until_safe(comparison, name, remaining)
    else:
        assert finding.agent
        name, claim, more = finding.agent, finding.state, None
    matchups = comparison.against(name, remaining) or comparison.against(name, finding.dropped)
    beaten = comparison.beaten()
    rival = min(matchups, key=lambda each: (each in beaten, matchups[each].lead))
    behind = comparison.behind_at_worst(name, matchups)
    # With many contestants, one may be better than a rival that only a third has beaten.
    return Case(name, rival, claim, min(behind, 0.0) if finding.state == "better" else behind, more)


def stronger_is_in_reach(comparison: Comparison, safe: Conclusion, tasks_left: int) -> bool:
    """Whether tasks like these would soon show that one is better, or that a much cheaper rival will do."""
    remaining = comparison.without(safe.dropped)
    for name in remaining:
        more = _tasks_until_better(comparison, name, remaining)
        if more is not None and more <= min(comparison.tasks, tasks_left):
            return True
        if name != safe.agent and _may_prove_cheaper(comparison, name, remaining, tasks_left):
            return True
    return False


def _best_guess(comparison: Comparison, remaining: Sequence[str]) -> tuple[str, Claim]:
    """A much cheaper contestant that is about as good, or else the one that is ahead."""
    least_leads = {}
    for name in remaining:
        if matchups := comparison.against(name, comparison.contestants):
            least_leads[name] = min(matchup.solving.mean for matchup in matchups.values())
    for name, lead in least_leads.items():
        is_close = lead > -comparison.margin / 2 and comparison.solves_enough(name)
        if is_close and _costs_clearly_less(comparison, name, remaining):
            return name, "better" if _is_heading_for_better(comparison, name, remaining) else "cheaper"
    most = max(least_leads.values())
    name = comparison.preferred([name for name, lead in least_leads.items() if lead == most])
    return name, "better" if _is_heading_for_better(comparison, name, remaining) else "safe"


def _is_heading_for_better(comparison: Comparison, name: str, remaining: Sequence[str]) -> bool:
    """Whether `better` would be in reach by the time that a contestant is safe."""
    safe = _tasks_until_safe(comparison, name, remaining)
    better = _tasks_until_better(comparison, name, remaining)
    return safe is not None and better is not None and better <= comparison.tasks + 2 * safe


def _costs_clearly_less(comparison: Comparison, name: str, remaining: Sequence[str]) -> bool:
    unit = comparison.cost_unit(remaining)
    if unit is None or comparison.strangers(name):
        return False
    ratios = [matchup.costs(unit).ratio for matchup in comparison.against(name, remaining).values()]
    return bool(ratios) and all(ratio is not None and ratio <= _CLEARLY_CHEAPER for ratio in ratios)


def _tasks_until_better(comparison: Comparison, name: str, remaining: Sequence[str]) -> int | None:
    matchups = comparison.against(name, remaining).values()
    return _longest([matchup.solving.tasks_to_show(comparison.bets.solves_more) for matchup in matchups])


def _tasks_until_safe(comparison: Comparison, name: str, remaining: Sequence[str]) -> int | None:
    matchups = comparison.against(name, remaining).values()
    return _longest([matchup.solving.tasks_to_show(comparison.bets.within_margin) for matchup in matchups])


def _may_prove_cheaper(comparison: Comparison, name: str, remaining: Sequence[str], more: int) -> bool:
    """Whether a contestant that costs clearly less can still be shown to be within the margin.

    It is taken to be level from here on. Its rival became safe by a lead, which is partly luck.
    """
    bet = comparison.bets.within_margin
    matchups = comparison.against(name, remaining).values()
    return (
        more > 0
        and _costs_clearly_less(comparison, name, remaining)
        and all(matchup.solving.would_show_if_level(bet, more) for matchup in matchups)
    )


def _longest(waits: Sequence[int | None]) -> int | None:
    """The longest of some waits, and at least 1. None stands for one that never ends."""
    ending = [wait for wait in waits if wait is not None]
    return max([1, *ending]) if len(ending) == len(waits) else None
