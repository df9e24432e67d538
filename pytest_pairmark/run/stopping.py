"""Stopping early: when an agent is unavailable, or when the comparison is decided."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..model import Race
from ..plan.coordinator import PlannedRace, RaceRefusal
from ..stats.decision.decide import DecisionTally
from ..text import one_line
from .stored_work import StoredWork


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
            # An agent that gives no cause may be back at once, so it gets a second race.
            if attempt.available or attempt.cause:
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

    def __init__(self, planned: Sequence[PlannedRace], margin: float) -> None:
        self._expected = Counter(each.race.task for each in planned)
        self.order = list(self._expected)
        self.contestants = list(dict.fromkeys(agent for each in planned for agent in each.agents))
        self._tally = DecisionTally(margin, contestants=self.contestants)
        self._ended: dict[str, list[Race]] = defaultdict(list)
        self._counted = 0

    @property
    def decided(self) -> bool:
        return self._tally.decided

    @property
    def dropped(self) -> list[str]:
        return list(self._tally.dropped)

    def learn(self, race: Race) -> None:
        self._ended[race.task].append(race)
        while self._counted < len(self.order):
            task = self.order[self._counted]
            if len(self._ended[task]) < self._expected[task]:
                return
            self._tally.add(self._ended.pop(task))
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
        return f"the comparison is decided: {self._tally.decision().reason}"


def order_for_deciding(
    planned: Sequence[PlannedRace], seed: int, stored: StoredWork, earlier: Sequence[str]
) -> list[PlannedRace]:
    """Tasks in an order drawn from the seed, each with its repeats. `earlier` are a resumed run's race ids.

    Tasks with stored attempts come first, in the order in which they were paid for. Asking again then
    replays the same evidence and stops at the same task. A new shuffle would be a second roll of the dice.
    """
    by_task: dict[str, list[PlannedRace]] = defaultdict(list)
    for each in planned:
        by_task[each.race.task].append(each)
    places = {race_id: place for place, race_id in enumerate(earlier)}

    def key(races: list[PlannedRace]) -> tuple[object, ...]:
        place_in_resumed_run = min(places.get(each.race.id, len(places)) for each in races)
        attempts = sum(len(each.agents) for each in races)
        share_stored = sum(len(stored.matches(each)) for each in races) / attempts
        drawn = random.Random(repr((seed, races[0].race.task))).random()
        return place_in_resumed_run, -share_stored, stored.first_place(races[0]), drawn

    return [each for races in sorted(by_task.values(), key=key) for each in races]
