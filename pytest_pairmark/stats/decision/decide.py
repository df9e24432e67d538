"""Which contestant to use: the decision over a set of races, or task by task as the stopping rule."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from ...model import Attempt, Race, label
from ...model.standings import Decision, Evidence, EvidenceStep
from ..counted import Counted, by_task, counted
from .betting import Bet
from .comparison import Comparison, Conclusion, TaskScores
from .matchup import LOST, Score
from .outlook import Case, best_case, stronger_is_in_reach
from .reason import FileTrial, Wording

DEFAULT_MARGIN = 0.1
_MOST_STEPS = 30  # enough to draw a curve
# Tasks tell nobody apart if over this share of them, and at least this many, go the same way for all.
_MOST_ALIKE, _FEWEST_ALIKE = 0.9, 3


class DecisionTally:
    """The stopping rule. Add one task at a time, in an order that does not depend on the results.

    Once it is decided, further tasks change nothing. What a dropped contestant still attempts is left out.
    `contestants` names those that may not appear in the first tasks, so that no answer overlooks them.
    `planned` has an element for each task that is to come: the scores that are stored for it already.
    """

    def __init__(
        self,
        margin: float = DEFAULT_MARGIN,
        contestants: Iterable[str] = (),
        planned: Sequence[Mapping[str, Score]] = (),
    ) -> None:
        self.comparison = Comparison(margin, contestants)
        self.finding = Conclusion("undecided", None, [])
        self.decided = False  # a safe pick is not yet, while a stronger answer is in reach
        self._planned = planned
        self._has_stored = any(planned)
        self._labels = {name: name for name in self.comparison.contestants}
        self._estimated: set[str] = set()
        self._tasks: list[TaskScores] = []

    @property
    def dropped(self) -> list[str]:
        """The contestants that cannot be the answer, and so need no further attempt."""
        return self.finding.dropped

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
        finding = self.comparison.finding()
        if finding.state == "better":  # the last rivals were beaten, and never dropped
            finding = finding._replace(dropped=dropped)
        if finding.agent and self._is_contradicted_by_stored(finding):
            finding = Conclusion("undecided", None, finding.dropped)
        self.finding = finding
        self.decided = finding.agent is not None
        if finding.state == "safe":
            tasks_left = len(self._planned) - len(self._tasks)
            self.decided = not stronger_is_in_reach(self.comparison, finding, tasks_left)

    def decision(self, file: FileTrial | None = None) -> Decision:
        """The answer so far, with its reason."""
        comparison, finding = self.comparison, self.finding
        alike = comparison.solved_by_all + comparison.solved_by_none
        too_alike = alike >= _FEWEST_ALIKE and alike > _MOST_ALIKE * comparison.tasks
        decision = Decision(
            state=finding.state,
            agent=finding.agent,
            tasks=comparison.tasks,
            margin=comparison.margin,
            dropped=finding.dropped,
            reason="",
            lost=dict(comparison.lost),
            solved_by_all=comparison.solved_by_all,
            solved_by_none=comparison.solved_by_none,
            tasks_too_alike=too_alike and finding.state != "better",
        )
        case = best_case(comparison, finding)
        if case and any(map(comparison.solves_enough, comparison.contestants)):
            decision = self._with_case(decision, case)
        if file and {file.with_it, file.without_it} != set(comparison.contestants):
            file = None
        return decision.but(
            reason=Wording(comparison, decision, self._labels, self._estimated, file).reason()
        )

    def evidence(self) -> Evidence | None:
        """How strong the case is, and how it grew. None if no two contestants have met."""
        comparison = self.comparison
        case = best_case(comparison, self.finding)
        if case is None:
            return None
        bet = comparison.bets.solves_more if case.claim == "better" else comparison.bets.within_margin
        return Evidence(
            agent=case.agent,
            rival=case.rival,
            claim=case.claim,
            strength=comparison.matchups[case.agent, case.rival].solving.evidence(bet),
            needed=bet.needed,
            tasks_needed=case.tasks_to_settle,
            cost_unit=comparison.cost_unit(comparison.without(self.dropped)),
            steps=self._steps(case.agent, case.rival, bet),
        )

    def _is_contradicted_by_stored(self, finding: Conclusion) -> bool:
        """Whether the stored attempts that are not yet counted would turn this answer into another.

        They never give an answer, as they may be no fair sample. They only hold one back, so that a
        comparison does not name one agent while the standings of the same attempts name another.
        """
        if not self._has_stored:
            return False
        whole = Comparison(self.comparison.margin, self.comparison.contestants)
        for stored, task in zip_longest(self._planned, self._tasks):
            whole.add([{**(stored or {}), **(task[-1] if task else {})}])
        return whole.finding().agent not in (None, finding.agent) or whole.speaks_against(finding)

    def _with_case(self, decision: Decision, case: Case) -> Decision:
        unit = self.comparison.cost_unit([case.agent, case.rival])
        ratio = self.comparison.matchups[case.agent, case.rival].costs(unit).ratio if unit else None
        return decision.but(
            best_guess=case.agent,
            rival=case.rival,
            claim=case.claim,
            behind_at_worst=case.behind_at_worst,
            tasks_to_settle=case.tasks_to_settle,
            saving=None if ratio is None else 1 - ratio,
            cost_unit=unit,
        )

    def _enter(self, attempt: Attempt) -> None:
        name = attempt.agent
        self.comparison.enter(name)
        # A name that was ever scripted says so.
        if self._labels.get(name, name) == name:
            self._labels[name] = label(name, attempt.kind)
        if attempt.cost_estimated:
            self._estimated.add(name)

    def _steps(self, name: str, rival: str, bet: Bet) -> list[EvidenceStep]:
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
            matchup = replay.matchups[name, rival]
            step = EvidenceStep(
                tasks=replay.tasks,
                difference=matchup.lead,
                interval=replay.interval(name, rival, decimals=2),
                strength=matchup.solving.evidence(bet),
            )
            steps.append(step)
        return steps


def _scores(races: Sequence[Counted]) -> TaskScores:
    """The scores of one task. A base that passes every check leaves nothing to solve, and gives none."""
    by_conditions: dict[object, list[Counted]] = {}
    for race in races:
        if race.base_red:
            # Taken out and put back, so that the conditions of the newest race come last.
            by_conditions[race.conditions] = [*by_conditions.pop(race.conditions, []), race]
    return [_scores_by_agent(alike) for alike in by_conditions.values()]


def _scores_by_agent(races: Sequence[Counted]) -> dict[str, Score]:
    attempts: dict[str, list[Attempt]] = defaultdict(list)
    for race in races:
        for attempt in (*race.attempts, *race.unopposed):
            attempts[attempt.agent].append(attempt)
    lost = {name: LOST for race in races for name in race.unavailable}
    return lost | {name: Score.of(own) for name, own in attempts.items()}


def _without(names: Sequence[str], task: TaskScores) -> TaskScores:
    """A task's scores, less those of some contestants."""
    kept = []
    for scores in task:
        kept.append({name: score for name, score in scores.items() if name not in names})
    return kept
