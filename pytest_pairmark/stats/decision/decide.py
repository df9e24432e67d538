"""Which contestant to use: the decision over a set of races, or task by task as the stopping rule."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...model import Attempt, Race, label
from ...model.standings import Decision, Evidence, EvidenceStep
from ..counted import Counted, by_task, counted
from .comparison import Comparison, Conclusion, TaskScores
from .matchup import Score
from .outlook import closest_pair, forecast
from .reason import reason

DEFAULT_MARGIN = 0.1
_MOST_STEPS = 30  # enough to draw a curve


class DecisionTally:
    """The stopping rule. Add one task at a time, in an order that does not depend on the results.

    Once it is decided, further tasks change nothing. What a dropped contestant still attempts is left out.
    `contestants` names those that may not appear in the first tasks, so that no answer overlooks them.
    """

    def __init__(self, margin: float = DEFAULT_MARGIN, contestants: Iterable[str] = ()) -> None:
        self.comparison = Comparison(margin, contestants)
        self._finding = Conclusion("undecided", None, [])
        self._labels = {name: name for name in self.comparison.contestants}
        self._estimated: set[str] = set()
        self._tasks: list[TaskScores] = []

    @property
    def decided(self) -> bool:
        return self._finding.state != "undecided"

    @property
    def dropped(self) -> list[str]:
        """The contestants that cannot be the answer, and so need no further attempt."""
        return self._finding.dropped

    def add(self, races: Sequence[Race]) -> None:
        """Count all the races of one task, or of several tasks at once, and then look at the evidence."""
        self.add_counted([counted(race) for race in races])

    def add_counted(self, races: Sequence[Counted]) -> None:
        """As `add`, for races of which it is known what counts."""
        if self.decided:
            return
        for race in races:
            for attempt in race.entrants:
                self._enter(attempt)
        self.add_scores([_scores(task) for task in by_task(races).values()])

    def add_scores(self, tasks: Sequence[TaskScores]) -> None:
        """As `add`, for tasks that are already plain numbers."""
        if self.decided:
            return
        dropped = self.dropped
        for task in tasks:
            kept = _without(dropped, task) if dropped else task
            self._tasks.append(kept)
            self.comparison.add(kept)
        self._finding = self.comparison.finding()
        if self._finding.state == "better":  # the last rivals were beaten, and never dropped
            self._finding = self._finding._replace(dropped=dropped)

    def decision(self) -> Decision:
        """The answer so far, with its sentence."""
        finding, comparison = self._finding, self.comparison
        decision = Decision(
            state=finding.state,
            agent=finding.agent,
            tasks=self.comparison.tasks,
            margin=self.comparison.margin,
            dropped=finding.dropped,
            reason=reason(self.comparison, finding, self._labels, self._estimated),
        )
        pair = closest_pair(comparison, finding)
        if pair is None:
            return decision
        more, _ = forecast(comparison, pair[0], comparison.without(finding.dropped))
        return decision.but(
            best_guess=pair[0],
            rival=pair[1],
            claim="cheaper" if finding.state == "cheaper" else "better",
            behind_at_worst=-comparison.interval(*pair)[0],
            tasks_to_settle=None if self.decided else more,
        )

    def evidence(self) -> Evidence | None:
        """How strong the case is, and how it grew. None if no two contestants have met."""
        comparison, finding = self.comparison, self._finding
        pair = closest_pair(comparison, finding)
        if pair is None:
            return None
        name, rival = pair
        remaining = comparison.without(finding.dropped)
        cheaper = finding.state == "cheaper"
        needed = comparison.needed
        steps = self._steps(name, rival, above=-comparison.margin if cheaper else 0)
        can_end = not self.decided and not comparison.strangers(name)
        return Evidence(
            agent=name,
            rival=rival,
            claim="cheaper" if cheaper else "better",
            strength=steps[-1].strength,
            needed=needed.within_margin if cheaper else needed.solves_more,
            tasks_needed=forecast(comparison, name, remaining)[0] if can_end else None,
            cost_unit=comparison.cost_unit(remaining),
            steps=steps,
        )

    def _enter(self, attempt: Attempt) -> None:
        name = attempt.agent
        self.comparison.enter(name)
        # A name that was ever scripted says so.
        if self._labels.get(name, name) == name:
            self._labels[name] = label(name, attempt.kind)
        if attempt.cost_estimated:
            self._estimated.add(name)

    def _steps(self, name: str, rival: str, above: float) -> list[EvidenceStep]:
        """One pair's figures after each of its tasks, or after some of them if there are many."""
        total = self.comparison.matchups[name, rival].tasks
        wanted = {math.ceil(total * step / _MOST_STEPS) for step in range(1, _MOST_STEPS + 1)}
        others = self.comparison.without([name, rival])
        replay = Comparison(self.comparison.margin, [name, rival])
        steps = []
        for task in self._tasks:
            replay.add(_without(others, task))
            if replay.tasks not in wanted:
                continue
            wanted.remove(replay.tasks)
            solving = replay.matchups[name, rival].solving
            step = EvidenceStep(
                tasks=replay.tasks,
                difference=solving.mean,
                interval=replay.interval(name, rival, decimals=2),
                strength=solving.evidence(above),
            )
            steps.append(step)
        return steps


def _scores(races: Sequence[Counted]) -> TaskScores:
    """The scores of one task. A base that passes every check leaves nothing to solve, and gives none."""
    attempts: dict[object, dict[str, list[Attempt]]] = defaultdict(lambda: defaultdict(list))
    for race in races:
        if race.base_red:
            for attempt in race.attempts:
                attempts[race.conditions][attempt.agent].append(attempt)
    scores = []
    for by_agent in attempts.values():
        scores.append({name: Score.of(own) for name, own in by_agent.items()})
    return scores


def _without(names: Sequence[str], task: TaskScores) -> TaskScores:
    """A task's scores, less those of some contestants."""
    kept = []
    for scores in task:
        kept.append({name: score for name, score in scores.items() if name not in names})
    return kept
