"""When no further race may start: the money is spent, or one of its agents is known to be away."""

from collections import Counter
from dataclasses import dataclass, field

from ..errors import PairmarkError
from ..model import Event, Figures, Race
from ..text import money, one_line, some
from .plan import Entry


@dataclass
class Budget:
    max_cost: float | None
    max_tokens: int | None
    _finished: Figures = field(default_factory=Figures)  # calls that have ended
    _running: dict[tuple[str, str | None], Figures] = field(default_factory=dict)
    _uncosted: list[str] = field(default_factory=list)

    def refuse_blind_cap(self, entries: list[Entry]) -> None:
        uncosted = dict.fromkeys(name for entry in entries for name in entry.uncosted)
        if uncosted and self.max_cost is not None and self.max_tokens is None:
            raise PairmarkError(
                f"--pairmark-max-cost cannot hold, because {some(uncosted)} reports no cost: "
                "add --pairmark-max-tokens N, or the ini option pairmark_max_tokens"
            )

    def hear(self, event: Event) -> None:
        """Count from events, so that races under way and those of a crashed worker count too."""
        if event.kind == "usage":
            self._running[event.race, event.agent] = event
        elif event.kind in ("agent_finished", "judge"):
            self._running.pop((event.race, event.agent), None)
            self._finished = Figures.total([self._finished, event])

    def learn(self, race: Race) -> None:
        """What a hook reports is only known afterwards."""
        hooked = (
            attempt for attempt in race.attempts if attempt.kind == "hook" and attempt.status == "finished"
        )
        self._uncosted += [attempt.agent for attempt in hooked if attempt.cost_usd is None]

    def why_spent(self) -> str | None:
        spent = Figures.total([self._finished, *self._running.values()])
        cost, tokens = round(spent.cost_usd or 0, 9), spent.tokens or 0
        if self.max_cost is not None and cost >= self.max_cost:
            return f"the budget is spent: {money(cost)} of {money(self.max_cost)}"
        if self.max_tokens is not None and tokens >= self.max_tokens:
            return f"the budget is spent: {tokens:,} of {self.max_tokens:,} tokens"
        if self.max_cost is not None and self.max_tokens is None and self._uncosted:
            why = f"{self._uncosted[0]} reported no cost"
            return f"the budget cannot hold, because {why}: add --pairmark-max-tokens N"
        return None


@dataclass
class Absences:
    _away: dict[str, str] = field(default_factory=dict)  # why, by identity
    _unexplained: Counter[str] = field(default_factory=Counter)

    def learn(self, entry: Entry, race: Race) -> None:
        for attempt in (*race.attempts, *race.retries):
            identity = entry.agents.get(attempt.agent, "")
            # An agent that gives no cause may be back at once, so it gets a second race.
            unexplained = not attempt.available and attempt.cause is None
            self._unexplained[identity] = self._unexplained[identity] + 1 if unexplained else 0
            if attempt.cause in ("login", "usage_limit") or self._unexplained[identity] > 1:
                self._away.setdefault(identity, f"in {race.name} ({one_line(attempt.detail, 300)})")

    def why_absent(self, entry: Entry) -> str | None:
        for name, identity in entry.agents.items():
            if identity in self._away:
                return (
                    f"not started, because {name} was unavailable {self._away[identity]}. "
                    "When it is back, add --pairmark-resume last"
                )
        return None
