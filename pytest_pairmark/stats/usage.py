"""What each agent uses for a task: money, tokens and time."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from ..model import Attempt, Race
from .counted import Counted, counted
from .decision.matchup import all_tokens
from .statistics import critical_t

Repeats = Sequence[Attempt]  # one agent's attempts at one task


class MeanFigure(NamedTuple):
    mean: float
    interval: tuple[float, float] | None  # about 95%; None with fewer than three tasks
    tasks: int  # those that reported the figure


class MeanUsage(NamedTuple):
    """The mean for one attempt at a task. A figure that no task reported is None."""

    cost_usd: MeanFigure | None
    tokens: MeanFigure | None
    seconds: MeanFigure | None
    cost_estimated: bool


def usage(races: Sequence[Race]) -> dict[str, MeanUsage]:
    """Each agent's usage, over the tasks behind its solve rate."""
    return usage_of([counted(race) for race in races])


def usage_of(races: Sequence[Counted]) -> dict[str, MeanUsage]:
    """As `usage`, for races of which it is known what counts."""
    return {
        name: MeanUsage(
            cost_usd=_estimate(tasks, lambda attempt: attempt.cost_usd),
            tokens=_estimate(tasks, all_tokens),
            seconds=_estimate(tasks, lambda attempt: attempt.seconds),
            cost_estimated=is_cost_estimated(tasks),
        )
        for name, tasks in repeats_by_agent(races).items()
    }


def repeats_by_agent(races: Sequence[Counted]) -> dict[str, list[Repeats]]:
    """Each agent's attempts, task by task, where the base failed a check."""
    grouped: dict[str, dict[str, list[Attempt]]] = defaultdict(lambda: defaultdict(list))
    for race in races:
        if race.base_red:
            for attempt in race.attempts:
                grouped[attempt.agent][race.task].append(attempt)
    return {name: list(tasks.values()) for name, tasks in grouped.items()}


def is_cost_estimated(tasks: Sequence[Repeats]) -> bool:
    return any(attempt.cost_estimated for repeats in tasks for attempt in repeats)


def task_means(tasks: Sequence[Repeats], figure: Callable[[Attempt], float | None]) -> list[float]:
    """The mean of a figure on each task, over the attempts that reported it. A task with none is left out."""
    reported = ([value for value in map(figure, repeats) if value is not None] for repeats in tasks)
    return [fmean(values) for values in reported if values]


def _estimate(tasks: Sequence[Repeats], figure: Callable[[Attempt], float | None]) -> MeanFigure | None:
    values = task_means(tasks, figure)
    if not values:
        return None
    mean, count = fmean(values), len(values)
    if count < 3 or mean <= 0:
        return MeanFigure(mean, None, count)
    variance = sum((value - mean) ** 2 for value in values) / (count - 1)
    # Student's interval on the log scale, because costs are positive and skewed.
    factor = math.exp(critical_t(count - 1) * math.sqrt(variance / count) / mean)
    return MeanFigure(mean, (mean / factor, mean * factor), count)
