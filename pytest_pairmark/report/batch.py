"""Many races as a whole: what the overview, the summary and the batch's receipt show."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..model import TIE, AgentStanding, Attempt, Duel, Race, Run, Standings
from ..stats.counted import counted_duels
from ..stats.standings import current_standings
from ..stats.statistics import ALPHA
from ..stats.usage import MeanFigure, MeanUsage, usage
from ..text import count, duration, plural, some
from . import words
from .failures import CAUSES, CRASHED, Failures, UnfairTask, failures_of, possibly_unfair


class Measure(NamedTuple):
    """What solving is weighed against: cost, tokens or time."""

    name: str
    by_agent: dict[str, MeanFigure]  # the mean for one attempt
    estimated: frozenset[str] = frozenset()  # the agents whose cost comes from a price

    def show(self, value: float, agent: str = "") -> str:
        """A value in its unit; as an agent's own, it is marked if it is an estimate."""
        if self.name == "cost":
            return words.dollars(value, estimated=agent in self.estimated)
        return count(value) if self.name == "tokens" else duration(value)

    def tick(self, value: float) -> str:
        """A round value on an axis."""
        if self.name == "cost":
            return f"${value:.2f}" if round(value, 2) == round(value, 9) else f"${value:g}"
        return count(value) if self.name == "tokens" else f"{value:,g}s"


class Preference(NamedTuple):
    """In how many of a pair's judged duels all judges picked the same patch, in every order."""

    agents: tuple[str, str]
    picks: tuple[int, int]
    neither: int


@dataclass(frozen=True)
class Batch:
    races: Sequence[Race]  # empty for standings over many runs
    standings: Standings
    usage: Mapping[str, MeanUsage]

    @staticmethod
    def of(run: Run) -> "Batch":
        return Batch(run.races, current_standings(run), usage(run.races))

    @cached_property
    def labels(self) -> dict[str, str]:
        """By name, in the order of the standings. One race keeps its task's order."""
        labels = words.agent_labels(self.races, self.standings.agents)
        if len(self.races) == 1:
            return labels
        ranked = {each.agent: labels[each.agent] for each in self.ranking}
        return ranked | labels

    @cached_property
    def hues(self) -> dict[str, int]:
        return words.hues(self.labels)

    @cached_property
    def ranking(self) -> list[AgentStanding]:
        """The agents by solve rate, highest first. Those without one come last."""
        return sorted(
            self.standings.agents, key=lambda each: (each.solve_rate is None, -(each.solve_rate or 0))
        )

    @cached_property
    def tasks(self) -> dict[str, list[Race]]:
        """Each task's races."""
        tasks = defaultdict(list)
        for race in self.races:
            tasks[race.task].append(race)
        return dict(tasks)

    @property
    def repos(self) -> str:
        names = [race.base.name for race in self.races if race.base]
        return some(dict.fromkeys(names))

    @property
    def size(self) -> str:
        """How many races, and of how many tasks if that differs."""
        races = plural(len(self.races), "race")
        if len(self.tasks) == len(self.races):
            return races
        return f"{races} of {plural(len(self.tasks), 'task')}"

    # The answer.

    @property
    def answer(self) -> str | None:
        """The name of the contestant to use; None while that is undecided."""
        decision = self.standings.decision
        return decision.agent if decision else None

    @property
    def dropped(self) -> list[str]:
        decision = self.standings.decision
        return decision.dropped if decision else []

    @property
    def headline(self) -> str:
        """The decision in a few words."""
        decision = self.standings.decision
        if not (self.races or self.ranking):
            return "No race ended"
        if decision and decision.agent:
            name = self.labels[decision.agent]
            return f"{name} solves more" if decision.state == "better" else f"{name} is as good, for less"
        if len(self.ranking) == 1 and self.ranking[0].tasks:
            (alone,) = self.ranking
            rate = words.percent(alone.solve_rate)
            return f"{self.labels[alone.agent]} solves {rate} of {plural(alone.tasks, 'task')}"
        return "Cannot tell yet"

    @property
    def reason(self) -> str:
        """The decision in one sentence."""
        decision = self.standings.decision
        return decision.reason if decision and self.ranking else ""

    @property
    def claim(self) -> str:
        """What the evidence is evidence for."""
        evidence, decision = self.standings.evidence, self.standings.decision
        if evidence is None or decision is None:
            return ""
        agent, rival = self.labels[evidence.agent], self.labels[evidence.rival]
        if evidence.claim == "better":
            return f"{agent} solves more than {rival}"
        return f"{agent} is no more than {decision.margin * 100:g} points behind {rival}"

    @property
    def sureness(self) -> str:
        """How sure the decision is; empty if no two contestants have met."""
        evidence = self.standings.evidence
        if evidence is None:
            return ""
        if self.answer:
            risk = f"This test gives such an answer wrongly in at most {ALPHA:.0%} of comparisons."
        else:
            risk = f"Nobody is named until the risk of naming the wrong one is at most {ALPHA:.0%}."
        strength, needed = words.strength(evidence.strength), words.strength(evidence.needed)
        return f"{risk} The evidence (an e-value) that {self.claim} is {strength}; it takes {needed}."

    # What stands behind it.

    @cached_property
    def measure(self) -> Measure | None:
        """The first of cost, tokens and time that every agent with a solve rate reported."""
        estimated = frozenset(agent for agent, used in self.usage.items() if used.cost_estimated)
        for name, field in (("cost", "cost_usd"), ("tokens", "tokens"), ("time", "seconds")):
            if by_agent := _reported_by_all(self.usage, field):
                return Measure(name, by_agent, estimated)
        return None

    @cached_property
    def failures(self) -> dict[str, Failures]:
        """By agent, in the order of the standings; empty if nobody failed."""
        by_agent = {each.agent: failures_of(each.agent, self.races) for each in self.ranking}
        return by_agent if any(each.failed for each in by_agent.values()) else {}

    @cached_property
    def causes(self) -> list[str]:
        """The causes of failure to list. A crash is rare, so it has a column only where there was one."""
        crashed = any(each.races[CRASHED] for each in self.failures.values())
        return [cause for cause in CAUSES if crashed or cause != CRASHED]

    @cached_property
    def unfair(self) -> list[UnfairTask]:
        found = map(possibly_unfair, self.tasks.values())
        return [task for task in found if task]

    @cached_property
    def preferences(self) -> list[Preference]:
        """For each pair that was judged."""
        order = list(self.labels)
        picks: dict[tuple[str, str], Counter[str | None]] = defaultdict(Counter)
        for race in self.races:
            for duel in counted_duels(race):
                if duel.opinions:
                    first, second = sorted(duel.agents, key=order.index)
                    picks[first, second][_unanimous_pick(duel)] += 1
        return [
            Preference((first, second), (tally[first], tally[second]), neither=tally[None])
            for (first, second), tally in picks.items()
        ]

    @property
    def skips(self) -> list[tuple[str, int]]:
        """Each reason for which races were skipped, with their number, commonest first."""
        reasons = Counter(self.why_not_raced(race) for race in self.races if race.outcome == "skipped")
        return reasons.most_common()

    def why_not_raced(self, race: Race) -> str:
        """Its message, without the decision that it may quote: that stands above it."""
        return race.message.removesuffix(f": {self.reason}")

    def attempts_at(self, task: str, agent: str) -> list[tuple[Race, Attempt]]:
        """One cell of the task matrix."""
        cell = []
        for race in self.tasks[task]:
            cell += [(race, attempt) for attempt in race.attempts if attempt.agent == agent]
        return cell


def _reported_by_all(used: Mapping[str, MeanUsage], field: str) -> dict[str, MeanFigure] | None:
    estimates = {agent: getattr(each, field) for agent, each in used.items()}
    return None if None in estimates.values() else estimates


def _unanimous_pick(duel: Duel) -> str | None:
    picks: set[str | None] = set()
    for opinion in duel.opinions:
        picks.update(hearing.pick for hearing in opinion.hearings)
    return picks.pop() if len(picks) == 1 and TIE not in picks else None
