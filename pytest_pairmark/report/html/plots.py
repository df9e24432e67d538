"""Where the marks of the plots go, in percent from a plot's top left corner. The templates draw them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...model.standings import Evidence
from .. import words
from ..batch import Batch, Measure

_LABEL_HEIGHT = 7  # percent of the plot's height
_MOST_TICKS = 5


class Tick(NamedTuple):
    at: float
    text: str


class Axes(NamedTuple):
    across: list[Tick]
    up: list[Tick]


class Dot(NamedTuple):
    """An agent, with its interval along each axis."""

    agent: str
    x: float
    y: float
    x_interval: tuple[float, float] | None
    y_interval: tuple[float, float]


class Scatter(NamedTuple):
    axes: Axes
    dots: list[Dot]


class Curve(NamedTuple):
    axes: Axes
    line: str  # the `points` of an SVG polyline
    band: str  # those of a polygon; empty if there is no interval
    end: tuple[float, float]
    threshold: float  # the height that decides


def solving_against(measure: Measure, batch: Batch) -> Scatter:
    """Each agent's solve rate against what an attempt takes."""
    highest = [each.interval[1] if each.interval else each.mean for each in measure.by_agent.values()]
    marks = _round_steps(max(highest) or 1)

    def x(value: float) -> float:
        return _percent(value, 0, marks[-1])

    def y(rate: float) -> float:
        return _percent(rate, 1, 0)

    dots = []
    for standing in batch.ranking:
        used = measure.by_agent.get(standing.agent)
        if used is None or standing.solve_rate is None or standing.interval is None:
            continue
        dot = Dot(
            agent=standing.agent,
            x=x(used.mean),
            y=y(standing.solve_rate),
            x_interval=_both(x, used.interval) if used.interval else None,
            y_interval=_both(y, standing.interval),
        )
        dots.append(dot)
    across = [Tick(x(mark), measure.tick(mark)) for mark in marks]
    up = [Tick(y(rate), words.percent(rate)) for rate in (0, 0.25, 0.5, 0.75, 1)]
    return Scatter(Axes(across, up), dots)


def difference(evidence: Evidence, margin: float) -> Curve:
    """The lead in solve rate after each task, inside its interval."""

    def y(lead: float) -> float:
        return _percent(lead, 1, -1)

    across, xs = _task_axis(evidence)
    up = [Tick(y(lead), words.points(lead)) for lead in (-1, -0.5, 0, 0.5, 1)]
    line = list(zip(xs, [y(step.difference) for step in evidence.steps], strict=True))
    lows = list(zip(xs, [y(step.interval[0]) for step in evidence.steps], strict=True))
    highs = list(zip(xs, [y(step.interval[1]) for step in evidence.steps], strict=True))
    to_beat = 0 if evidence.claim == "better" else -margin
    return Curve(Axes(across, up), _points(line), _points(highs + lows[::-1]), line[-1], y(to_beat))


def strength(evidence: Evidence) -> Curve:
    """The e-value after each task, on a log scale. Values far below 1 rest on the floor."""
    floor = 0.25
    strongest = max(step.strength for step in evidence.steps)
    top = max(strongest, evidence.needed * 2)

    def y(value: float) -> float:
        return _percent(math.log(max(value, floor)), math.log(top), math.log(floor))

    across, xs = _task_axis(evidence)
    up = [Tick(y(evidence.needed), words.strength(evidence.needed))]
    if y(1) - y(evidence.needed) > 2 * _LABEL_HEIGHT:
        up.append(Tick(y(1), "1"))
    line = list(zip(xs, [y(step.strength) for step in evidence.steps], strict=True))
    return Curve(Axes(across, up), _points(line), "", line[-1], y(evidence.needed))


def _task_axis(evidence: Evidence) -> tuple[list[Tick], list[float]]:
    """The ticks for numbers of tasks, and the place of each step."""
    total = evidence.steps[-1].tasks
    whole = [mark for mark in _round_steps(total) if mark <= total and mark == int(mark)]
    ticks = [Tick(_percent(mark, 0, total), f"{mark:,.0f}") for mark in whole]
    return ticks, [_percent(step.tasks, 0, total) for step in evidence.steps]


def _round_steps(highest: float) -> list[float]:
    """Even, round values from 0 to at least `highest`."""
    power = 10 ** math.floor(math.log10(highest / _MOST_TICKS))
    step = next(power * factor for factor in (1, 2, 5, 10) if highest / (power * factor) <= _MOST_TICKS)
    return [step * index for index in range(math.ceil(highest / step) + 1)]


def _percent(value: float, start: float, end: float) -> float:
    return round(100 * (value - start) / (end - start), 2)


def _both(place: Callable[[float], float], interval: tuple[float, float]) -> tuple[float, float]:
    return place(interval[0]), place(interval[1])


def _points(places: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in places)
