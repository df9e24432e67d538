"""Many races as a whole: what the overview, the summary and the batch's receipt show."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..model import TIE, AgentStanding, Attempt, Duel, Race, Run, Standings
from ..stats.counted import by_task, counted_duels
from ..stats.standings import current_standings
from ..stats.usage import MeanFigure, MeanUsage, usage
from ..text import count, duration, some
from . import words
from .answer import AnswerWords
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
        return by_task(self.races)

    @property
    def repos(self) -> str:
        names = [race.base.name for race in self.races if race.base]
        return some(dict.fromkeys(names))

    @cached_property
    def answer(self) -> AnswerWords:
        return AnswerWords(self.standings, self.labels)

    @property
    def dropped(self) -> list[str]:
        decision = self.standings.decision
        return decision.dropped if decision else []

    def each_task(self, agent: str) -> tuple[str, str]:
        """What one attempt of an agent costs and takes, on average."""
        used = self.usage.get(agent)
        if used is None:
            return "n/a", "n/a"
        cost = words.dollars(used.cost_usd and used.cost_usd.mean, estimated=used.cost_estimated)
        return cost, duration(used.seconds and used.seconds.mean)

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
