"""Stopping early: when an agent is unavailable, or when the comparison is decided."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..model import Attempt, Race, RunOptions
from ..plan.coordinator import PlannedRace, RaceRefusal
from ..stats.decision.decide import DecisionTally
from ..stats.decision.matchup import Score
from ..stats.decision.order import task_order
from ..stats.decision.reason import FileTrial
from ..text import one_line
from .stored_work import StoredWork

_NOT_PAID_FOR = ("cap_reached", "not_confirmed", "agent_unavailable")


@dataclass
class UnavailableAgents:
    """Stops the races of an agent that is known to be unavailable, so that its rival is not paid for.

    Usage limits, which end, are in `limits.py`.
    """

    _away: dict[str, str] = field(default_factory=dict)  # why, by account
    _unexplained: Counter[str] = field(default_factory=Counter)

    def learn(self, planned: PlannedRace, race: Race) -> None:
        for attempt in (*race.attempts, *race.retries):
            if attempt.reused_from:
                continue
            account = planned.accounts.get(attempt.agent, "")
            # An agent that gives no cause, or that was rerouted, may be back at once: it gets a second race.
            if attempt.available or attempt.cause not in (None, "rerouted"):
                self._unexplained[account] = 0
            else:
                self._unexplained[account] += 1
            if attempt.cause == "login" or self._unexplained[account] > 1:
                self._away.setdefault(account, f"in {race.name} ({one_line(attempt.detail, 300)})")

    def refusal(self, planned: PlannedRace, to_call: Collection[str]) -> RaceRefusal | None:
        for agent in to_call:
            if where := self._away.get(planned.accounts[agent]):
                message = (
                    f"not started, because {agent} was unavailable {where}. When it is back, resume the run"
                )
                return RaceRefusal(outcome="error", reason="agent_unavailable", message=message)
        return None


class UntilDecided:
    """Stops when the answer is known.

    Tasks count in the planned order and not as they end, because quick races are no fair sample.
    """

    def __init__(self, planned: Sequence[PlannedRace], options: RunOptions, stored: StoredWork) -> None:
        to_race = [each for each in planned if each.identity] or planned
        self._expected = Counter(each.race.task for each in to_race)
        self.order = list(self._expected)
        self.contestants = list(dict.fromkeys(agent for each in to_race for agent in each.agents))
        self.stored_scores = _stored_scores(to_race, stored)
        self.tally = DecisionTally(options.margin, self.contestants, self.stored_scores)
        self._file = FileTrial.of(options.variants)
        self._ended: dict[str, list[Race]] = defaultdict(list)
        self._counted = 0

    @property
    def decided(self) -> bool:
        return self.tally.decided

    @property
    def dropped(self) -> list[str]:
        return list(self.tally.dropped)

    def learn(self, race: Race) -> None:
        self._ended[race.task].append(race)
        while self._counted < len(self.order):
            task = self.order[self._counted]
            if len(self._ended[task]) < self._expected[task]:
                return
            if any(each.stop_reason in _NOT_PAID_FOR for each in self._ended[task]):
                return  # past this gap only stored tasks would count, and they are no fair sample
            self.tally.add(self._ended.pop(task))
            self._counted += 1

    def refusal(self, planned: PlannedRace) -> RaceRefusal | None:
        if self.decided:
            return RaceRefusal(outcome="skipped", reason="decided", message=self._why_decided)
        if set(planned.agents) <= set(self.dropped):
            return RaceRefusal(
                outcome="skipped", reason="decided", message="none of its agents can still be the answer"
            )
        return None

    @cached_property
    def _why_decided(self) -> str:
        return f"the comparison is decided: {self.tally.decision(self._file).reason}"


def order_for_deciding(planned: Sequence[PlannedRace], seed: int) -> list[PlannedRace]:
    """The races in the repo's one order of tasks, each task with its repeats."""
    order = task_order((each.race for each in planned), seed)
    places = {task: place for place, task in enumerate(order)}
    return sorted(planned, key=lambda each: places[each.race.task])


def _stored_scores(planned: Sequence[PlannedRace], stored: StoredWork) -> list[dict[str, Score]]:
    """For each task in turn, what its stored attempts scored when they were last graded."""
    tasks: dict[str, dict[str, list[Attempt]]] = {each.race.task: defaultdict(list) for each in planned}
    for each in planned:
        for agent, match in stored.matches(each).items():
            if match.race.base_red and match.attempt.checked:
                tasks[each.race.task][agent].append(match.attempt)
    return [{agent: Score.of(attempts) for agent, attempts in task.items()} for task in tasks.values()]
