"""The decision in one plain sentence: the answer, or what it would take to get one."""

from collections.abc import Collection, Mapping, Sequence

from ...model.standings import CostUnit
from ...text import plural, some
from ..statistics import roughly
from .betting import fewest
from .comparison import Comparison, Conclusion
from .outlook import closest_pair, forecast


def reason(
    comparison: Comparison, finding: Conclusion, labels: Mapping[str, str], estimated: Collection[str]
) -> str:
    """The sentence. `labels` are the names to show, and `estimated` those whose cost comes from a price."""
    pair = closest_pair(comparison, finding)
    if pair is None:
        return _nothing_to_compare(comparison, labels)
    remaining = comparison.without(finding.dropped)
    is_estimate = any(name in estimated for name in remaining)
    if finding.state == "better":
        sentence = _better(comparison, pair, labels, is_estimate)
    elif finding.state == "cheaper":
        sentence = _cheaper(comparison, pair[0], remaining, labels, is_estimate)
    else:
        sentence = _undecided(comparison, pair, remaining, labels)
    if finding.dropped:
        sentence += f"; dropped for solving less: {_listed(finding.dropped, labels)}"
    tasks = plural(comparison.tasks, "task")
    if finding.state == "undecided":
        return f"Undecided after {tasks}: {sentence}."
    return f"{sentence}. {tasks}."


def _nothing_to_compare(comparison: Comparison, labels: Mapping[str, str]) -> str:
    if len(comparison.contestants) == 1:
        return f"Undecided: {_listed(comparison.contestants, labels)} has no rival, so race it against one."
    return (
        "Undecided: no two contestants have a result on the same task with a check that fails on its base; "
        "`pairmark mine` writes such tasks."
    )


def _better(comparison: Comparison, pair: tuple[str, str], labels: Mapping[str, str], estimate: bool) -> str:
    name = pair[0]
    rivals = [each for each in comparison.contestants if each != name]
    matchup = comparison.matchups[pair]
    lead = _points(matchup.solving.mean)
    sentence = f"Use {labels[name]}: it solves more than {_listed(rivals, labels)}"
    if len(rivals) > 1:
        return f"{sentence}, by {lead} over the closest"
    sentence += f", by {lead}"
    unit = comparison.cost_unit(pair)
    ratio = matchup.costs(unit).ratio if unit else None
    if unit and ratio is not None:
        sentence += f", at {_share_of_cost(ratio, unit, estimate)}"
    return sentence


def _cheaper(
    comparison: Comparison, name: str, remaining: Sequence[str], labels: Mapping[str, str], estimate: bool
) -> str:
    matchups = comparison.against(name, remaining)
    unit = comparison.cost_unit(remaining)
    assert unit
    ratio = max(matchup.costs(unit).ratio or 0 for matchup in matchups.values())
    at_most = "no more than " if len(matchups) > 1 else ""
    return (
        f"Use {labels[name]}: it solves as many as {_listed(list(matchups), labels)} "
        f"(within {_points(comparison.margin)}) at {at_most}{_share_of_cost(ratio, unit, estimate)}"
    )


def _undecided(
    comparison: Comparison, pair: tuple[str, str], remaining: Sequence[str], labels: Mapping[str, str]
) -> str:
    name, rival = pair
    lead = comparison.matchups[pair].solving.mean
    low, high = comparison.interval(name, rival)
    if lead == 0:
        score = f"{labels[name]} and {labels[rival]} are level"
    else:
        side = "ahead of" if lead > 0 else "behind"
        score = f"{labels[name]} is {_points(abs(lead))} {side} {labels[rival]}"
    interval = f"95% interval {round(low * 100):+} to {round(high * 100):+} points"
    return f"{score} ({interval}), and {_outlook(comparison, pair, remaining, labels)}"


def _outlook(
    comparison: Comparison, pair: tuple[str, str], remaining: Sequence[str], labels: Mapping[str, str]
) -> str:
    """What it would take to get an answer."""
    if strangers := comparison.strangers(pair[0]):
        return (
            f"{labels[pair[0]]} has no task in common with {_listed(strangers, labels)}: "
            "race them together, or name only those to compare"
        )
    more, cheaper = forecast(comparison, pair[0], remaining)
    if more is not None:
        goal = f" to show that {labels[cheaper]} is as good for less" if cheaper else ""
        return f"at this rate it would take about {plural(roughly(more), 'more task')}{goal}"
    solving = comparison.matchups[pair].solving
    least = fewest(lambda wins: solving.plus(1, wins).shows(0, comparison.needed.solves_more))
    return f"it would take at least {plural(least or 1, 'more task')}, even if one side alone solved them all"


def _share_of_cost(ratio: float, unit: CostUnit, estimate: bool) -> str:
    """A cost ratio in words, such as `41% of the cost`."""
    what = "estimated cost" if estimate else "cost"
    if unit == "tokens":
        what = "tokens"
    if ratio >= 2:
        return f"{ratio:,.1f} times the {what}"
    if 0 < ratio < 0.01:
        return f"under 1% of the {what}"
    return f"{ratio:.0%} of the {what}"


def _points(share: float) -> str:
    """A difference of solve rates in percentage points."""
    decimals = 1 if abs(share) < 0.1 else 0
    points = round(share * 100, decimals)
    return "1 point" if points == 1 else f"{points:g} points"


def _listed(names: Sequence[str], labels: Mapping[str, str]) -> str:
    """Contestants in words, such as `a, b and c`."""
    shown = [labels[name] for name in names]
    if 2 <= len(shown) <= 5:
        return f"{', '.join(shown[:-1])} and {shown[-1]}"
    return some(shown)
