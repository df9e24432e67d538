"""The decision as the first screen of every output tells it, in words that need no statistics."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..model import Standings
from ..model.standings import Decision
from ..stats.decision.reason import points, rounded_up, weaknesses
from ..stats.statistics import ALPHA
from ..text import plural
from . import words

_FINDINGS = {"better": "solves more", "cheaper": "is as good, for less", "safe": "is a safe choice"}
_WORST_CASE = "“At worst” is about future tasks like these, and allows for luck. A point is one task in 100."
_CLEAR_SAVING = 0.1


@dataclass(frozen=True)
class AnswerWords:
    standings: Standings
    labels: Mapping[str, str]

    @property
    def _decision(self) -> Decision | None:
        """None unless two contestants have raced."""
        return self.standings.decision if len(self.standings.agents) > 1 else None

    @property
    def agent(self) -> str | None:
        """The name of the contestant to use; None while that is undecided."""
        return self._decision.agent if self._decision else None

    @property
    def headline(self) -> str:
        """Whom to use."""
        agents = self.standings.agents
        if self.agent:
            return f"Use {self.labels[self.agent]}"
        if len(agents) == 1 and agents[0].tasks:
            rate = words.percent(agents[0].solve_rate)
            return f"{self.labels[agents[0].agent]} solves {rate} of {plural(agents[0].tasks, 'task')}"
        return "Cannot tell yet" if self.labels else "No agent ran"

    @property
    def finding(self) -> str:
        """Why, in a few words. While it is undecided, the best guess."""
        decision = self._decision
        if decision is None:
            return ""
        if decision.agent:
            return f"{self.labels[decision.agent]} {_FINDINGS[decision.state]}"
        return f"The best guess so far is {self.labels[decision.best_guess]}" if decision.best_guess else ""

    @property
    def reason(self) -> str:
        """The decision's own sentences."""
        decision = self.standings.decision
        return decision.reason if decision and self.standings.agents else ""

    @property
    def surer(self) -> list[str]:
        """What is still open, and what would close it."""
        return list(self._surer(self._decision)) if self._decision else []

    @property
    def cautions(self) -> list[str]:
        """All that weakens the answer."""
        return list(self._cautions(self._decision)) if self._decision else []

    @property
    def evidence(self) -> str:
        """The statistics behind it, for those who ask. Empty if no two contestants have met."""
        evidence, decision = self.standings.evidence, self.standings.decision
        if evidence is None or decision is None:
            return ""
        agent, rival = self.labels[evidence.agent], self.labels[evidence.rival]
        claim = f"{agent} is no more than {points(decision.margin)} behind {rival}"
        if evidence.claim == "better":
            claim = f"{agent} solves more than {rival}"
        strength, needed = words.strength(evidence.strength), words.strength(evidence.needed)
        return f"The evidence (an e-value) that {claim} is {strength}; it takes {needed}."

    def _surer(self, decision: Decision) -> Iterator[str]:
        margin = points(decision.margin)
        if decision.agent:
            yield f"A bad pick, one that is over {margin} behind, happens at most {ALPHA:.0%} of the time."
            yield _WORST_CASE
            if decision.state != "better":
                yield "More tasks would show whether it is also the better one."
            return
        if decision.best_guess and decision.rival and decision.behind_at_worst is not None:
            yield self._still_open(decision, self.labels[decision.best_guess], self.labels[decision.rival])
            yield _WORST_CASE
        if decision.tasks_to_settle:
            yield "Get more tasks with `pairmark mine`, and compare again. Only the new ones are paid for."

    def _still_open(self, decision: Decision, guess: str, rival: str) -> str:
        behind = decision.behind_at_worst or 0
        if behind <= decision.margin:
            return f"{guess} is not yet shown to beat {rival}."
        bound, margin = points(rounded_up(behind)), points(decision.margin)
        gap = f"it may be up to {bound} behind. The margin allows {margin}"
        if (decision.saving or 0) >= _CLEAR_SAVING:
            unit = "tokens" if decision.cost_unit == "tokens" else "cost"
            return f"{guess} saves {decision.saving:.0%} of the {unit} of {rival}, but {gap}."
        return f"{guess} is not yet shown to be as good as {rival}: {gap}."

    def _cautions(self, decision: Decision) -> Iterator[str]:
        yield from weaknesses(decision, self.labels)
        for each in self.standings.agents:
            if each.copied_solutions:
                copied = plural(each.copied_solutions, "long solution")
                yield f"{self.labels[each.agent]} wrote {copied} nearly word for word: it may know the repo."
