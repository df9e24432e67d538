"""When no further race may start. With no rule, all tasks are raced."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from ..model import Event, Figures, Race
from ..stats.decision import DecisionTally
from ..text import money, one_line
from .coordinator import PlannedRace, Refusal


class StoppingRule(Protocol):
    def learn(self, planned: PlannedRace, race: Race) -> None:
        """Take in a race that has ended."""

    def refusal(self, planned: PlannedRace, to_call: Collection[str]) -> Refusal | None:
        """Why nothing more may be paid for in this race. `to_call` are its agents with no stored attempt."""


@dataclass
class Budget:
    """Stops when the money or the tokens are spent. Reused work counts against no cap."""

    max_cost: float | None
    max_tokens: int | None
    _ended: Figures = field(default_factory=Figures)
    _running: dict[tuple[str, str | None], Figures] = field(default_factory=dict)
    _uncosted: list[str] = field(default_factory=list)

    @property
    def spent(self) -> Figures:
        return Figures.total([self._ended, *self._running.values()])

    def hear(self, event: Event) -> None:
        """Count from events, so that races under way and those of a crashed worker count too."""
        if event.kind == "usage":
            self._running[event.race, event.agent] = event
        elif event.kind in ("agent_finished", "judge"):
            self._running.pop((event.race, event.agent), None)
            self._ended = Figures.total([self._ended, event])

    def learn(self, planned: PlannedRace, race: Race) -> None:
        """Whether a hook or a command reports its cost is only known afterwards."""
        for attempt in race.attempts:
            paid_for = attempt.kind != "patch" and attempt.status == "finished" and not attempt.reused_from
            if paid_for and attempt.cost_usd is None:
                self._uncosted.append(attempt.agent)

    def refusal(self, planned: PlannedRace, to_call: Collection[str]) -> Refusal | None:
        why = self._why_spent()
        return Refusal(outcome="skipped", message=why) if why else None

    def _why_spent(self) -> str | None:
        if self.max_cost is None and self.max_tokens is None:
            return None
        cost = round(self.spent.cost_usd or 0, 9)
        tokens = self.spent.tokens or 0
        if self.max_cost is not None and cost >= self.max_cost:
            return f"the budget is spent: {money(cost)} of {money(self.max_cost)}"
        if self.max_tokens is not None and tokens >= self.max_tokens:
            return f"the budget is spent: {tokens:,} of {self.max_tokens:,} tokens"
        if self.max_tokens is None and self._uncosted:
            why = f"{self._uncosted[0]} reported no cost"
            return f"the budget cannot hold, because {why}: add --pairmark-max-tokens N"
        return None


@dataclass
class Absences:
    """Stops the races of an agent that is known to be unavailable, so that its rival is not paid for."""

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
            if attempt.cause in ("login", "usage_limit") or self._unexplained[account] > 1:
                self._away.setdefault(account, f"in {race.name} ({one_line(attempt.detail, 300)})")

    def refusal(self, planned: PlannedRace, to_call: Collection[str]) -> Refusal | None:
        for agent in to_call:
            if where := self._away.get(planned.accounts[agent]):
                message = (
                    f"not started, because {agent} was unavailable {where}. "
                    "When it is back, add --pairmark-resume last"
                )
                return Refusal(outcome="error", message=message)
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

    def learn(self, planned: PlannedRace, race: Race) -> None:
        self._ended[race.task].append(race)
        while self._counted < len(self.order):
            task = self.order[self._counted]
            if len(self._ended[task]) < self._expected[task]:
                return
            self._tally.add(self._ended.pop(task))
            self._counted += 1

    def refusal(self, planned: PlannedRace, to_call: Collection[str]) -> Refusal | None:
        if self.decided:
            return Refusal(outcome="skipped", message=self._why_decided)
        if set(planned.agents) <= set(self.dropped):
            return Refusal(outcome="skipped", message="none of its agents can still be the answer")
        return None

    @cached_property
    def _why_decided(self) -> str:
        return f"the comparison is decided: {self._tally.decision().reason}"
