"""Who is ahead in a comparison, and how many more tasks it would take to decide it."""

from collections.abc import Sequence

from .comparison import Comparison, Conclusion


def closest_pair(comparison: Comparison, finding: Conclusion) -> tuple[str, str] | None:
    """The contestant that is named, or else ahead, and its closest rival. None if no two have met."""
    remaining = comparison.without(finding.dropped)
    candidates = [finding.agent] if finding.agent else remaining
    leads = {}
    for name in candidates:
        matchups = comparison.against(name, remaining) or comparison.against(name, finding.dropped)
        if matchups:
            rival = min(matchups, key=lambda each: matchups[each].solving.mean)
            leads[name, rival] = matchups[rival].solving.mean
    return max(leads, key=leads.__getitem__, default=None)


def forecast(comparison: Comparison, leading: str, remaining: Sequence[str]) -> tuple[int | None, str | None]:
    """How many more tasks like these would give an answer, and who would be named if it is `cheaper`."""
    soonest = _tasks_until_better(comparison, leading, remaining)
    cheaper = None
    for name in remaining:
        more = _tasks_until_cheaper(comparison, name, remaining)
        if more is not None and (soonest is None or more < soonest):
            soonest, cheaper = more, name
    return soonest, cheaper


def _tasks_until_better(comparison: Comparison, name: str, remaining: Sequence[str]) -> int | None:
    needed = comparison.needed.solves_more
    matchups = comparison.against(name, remaining).values()
    return _longest([matchup.solving.tasks_to_show(0, needed) for matchup in matchups])


def _tasks_until_cheaper(comparison: Comparison, name: str, remaining: Sequence[str]) -> int | None:
    matchups = comparison.against(name, remaining).values()
    if len(matchups) < len(remaining) - 1:
        return None
    unit = comparison.cost_unit(remaining)
    if unit is None or not all(matchup.costs(unit).lower for matchup in matchups):
        return None
    needed = comparison.needed
    waits = []
    for matchup in matchups:
        waits.append(matchup.solving.tasks_to_show(-comparison.margin, needed.within_margin))
        waits += matchup.costs(unit).tasks_to_show(matchup.tasks, needed.costs_less)
    return _longest(waits)


def _longest(waits: Sequence[int | None]) -> int | None:
    """The longest of some waits, and at least 1. None stands for one that never ends."""
    ending = [wait for wait in waits if wait is not None]
    return max([1, *ending]) if len(ending) == len(waits) else None
