"""How often the decision is wrong, and how soon it comes: `python benchmarks/decision.py`. Seeded.

Agents feed the product's own stopping rule, which looks after every task.

For made-up agents, a task's difficulty is normal on the logit scale with a deviation of 4, so most tasks are
easy or hard for all. Tasks differ in cost, and so do the attempts at one task.

`--real FILE` draws tasks from real results instead. The file is JSON: `agents` maps each name to `resolved`,
a string with a 0 or a 1 for each task, and to `cost`, a list with a number for each task, or null.
"""

import json
import math
import random
from argparse import ArgumentParser
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from pathlib import Path
from statistics import NormalDist, fmean, median

from pytest_pairmark.stats.decision.decide import DEFAULT_MARGIN, DecisionTally
from pytest_pairmark.stats.decision.matchup import LOST, Score

DIFFICULTY_DEVIATION = 4
USUAL_SKILL = 1.5  # on the same scale
USUAL_RATE = 0.634  # the solve rate that this skill gives
MOST_TASKS = 200
HARD = 2  # a difficulty that three tasks in ten are above


def chance(skill: float, difficulty: float) -> float:
    return 1 / (1 + math.exp(difficulty - skill))


@dataclass(frozen=True)
class MadeUp:
    """A made-up agent."""

    lead: float = 0  # its true solve rate less the usual one
    repeats: int = 1
    cost: float | None = None  # its true mean, as a multiple of the usual one
    runaway: float = 0  # the share of its attempts that cost ten times as much as its others
    outages: float = 0  # the share of the hard tasks on which it is unavailable

    @cached_property
    def skill(self) -> float:
        spread = NormalDist(0, DIFFICULTY_DEVIATION)
        difficulties = [spread.inv_cdf((step + 0.5) / 4000) for step in range(4000)]

        def rate(thousandths: int) -> float:
            return fmean(chance(thousandths / 1000, difficulty) for difficulty in difficulties)

        skills = range(-10_000, 10_000)
        return skills[bisect_left(skills, USUAL_RATE + self.lead, key=rate)] / 1000

    def score(self, dice: random.Random, difficulty: float, size: float) -> Score:
        if difficulty > HARD and dice.random() < self.outages:
            return LOST
        solves = chance(self.skill, difficulty)
        solved = sum([dice.random() < solves for _ in range(self.repeats)])
        if self.cost is None:
            return Score(solved / self.repeats)
        spent = sum([self._spend(dice, size) for _ in range(self.repeats)])
        return Score(solved / self.repeats, spent / self.repeats)

    def _spend(self, dice: random.Random, size: float) -> float:
        usual = self.cost * size * dice.lognormvariate(0, 0.5) / (1 + 9 * self.runaway)
        return 10 * usual if dice.random() < self.runaway else usual


@dataclass(frozen=True)
class Ending:
    state: str
    agent: int | None  # its place in the lineup
    tasks: int


def compare(contestants: int, tasks: int, next_task: Callable[[], Sequence[Score]]) -> Ending:
    """Race until it is decided, or no task is left."""
    names = [str(place) for place in range(contestants)]
    tally = DecisionTally(DEFAULT_MARGIN, names, planned=[{}] * tasks)
    for raced in range(1, tasks + 1):
        tally.add_scores([[dict(zip(names, next_task(), strict=True))]])
        if tally.decided:
            return Ending(tally.finding.state, names.index(tally.finding.agent), raced)
    return Ending("undecided", None, tasks)


def made_up_comparisons(runs: int, agents: Sequence[MadeUp]) -> list[Ending]:
    dice = random.Random(repr(agents))

    def next_task() -> list[Score]:
        difficulty, size = dice.gauss(0, DIFFICULTY_DEVIATION), dice.lognormvariate(0, 0.7)
        return [agent.score(dice, difficulty, size) for agent in agents]

    return [compare(len(agents), MOST_TASKS, next_task) for _ in range(runs)]


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def tasks_to_answer(runs: int) -> None:
    """In each case, the first agent is the right one."""
    cases = {f"a true gap of {gap} points": [MadeUp(gap / 100), MadeUp()] for gap in (15, 25)}
    cases["equal in solving, at 40% of the cost"] = [MadeUp(cost=0.4), MadeUp(cost=1)]
    for case, agents in cases.items():
        endings = made_up_comparisons(runs, agents)
        # Any other answer counts as one that never came.
        tasks = median(ending.tasks if ending.agent == 0 else math.inf for ending in endings)
        right = fmean(ending.agent == 0 for ending in endings)
        row(case, f"named in {right:.1%}, after a median of {tasks:g} tasks")


def wrong_answers(runs: int) -> None:
    """In each case, all but the first agent are exactly the margin behind it."""
    best, behind = MadeUp(), MadeUp(-DEFAULT_MARGIN)
    cases = {
        "one is the margin behind": [best, behind],
        "the same, at 40% of the cost": [MadeUp(cost=1), MadeUp(-DEFAULT_MARGIN, cost=0.4)],
        "the same, with 1 repeat against 3": [MadeUp(cost=1, repeats=3), MadeUp(-DEFAULT_MARGIN, cost=0.4)],
        "it is unavailable on half of the hard tasks": [best, MadeUp(-DEFAULT_MARGIN, outages=0.5)],
        "the best is unavailable on half of the hard tasks": [MadeUp(outages=0.5), behind],
        "two of 3 are the margin behind": [best, behind, behind],
        "four of 5 are the margin behind": [best, *[behind] * 4],
    }
    for case, agents in cases.items():
        wrong = fmean(ending.agent not in (0, None) for ending in made_up_comparisons(runs, agents))
        row(case, f"named wrongly in {wrong:.1%}")


def wrong_claims(runs: int) -> None:
    """The agents are equal, so either may be named, but neither as `better` or `cheaper`."""
    cases = {
        "equal, with 1 repeat against 3": [MadeUp(), MadeUp(repeats=3)],
        "equal, but 1 attempt in 10 of one costs tenfold": [MadeUp(cost=1, runaway=0.1), MadeUp(cost=1)],
    }
    for case, agents in cases.items():
        wrong = fmean(ending.state in ("better", "cheaper") for ending in made_up_comparisons(runs, agents))
        row(case, f"`better` or `cheaper` in {wrong:.1%}")


def real_pairs(agents: Sequence[Mapping], with_costs: bool) -> list[list[tuple[Score, Score]]]:
    """For each pair, its two scores on each task."""

    def scores(agent: Mapping) -> list[Score]:
        costs = agent["cost"] if with_costs else [None] * len(agent["resolved"])
        return [Score(float(solved), cost) for solved, cost in zip(agent["resolved"], costs, strict=True)]

    return [list(zip(*pair, strict=True)) for pair in combinations(map(scores, agents), 2)]


def real_answers(path: Path, runs: int) -> None:
    """The eight strongest agents that have costs. The stakes were chosen on those, so eight others follow."""
    everyone = json.loads(path.read_bytes())["agents"].values()
    agents = sorted(everyone, key=lambda agent: -agent["resolved"].count("1"))
    eight = [agent for agent in agents if agent["cost"]][:8]
    cases = {
        "eight, without costs": real_pairs(eight, with_costs=False),
        "eight, with costs": real_pairs(eight, with_costs=True),
        "eight others": real_pairs([agent for agent in agents if not agent["cost"]][:8], with_costs=False),
    }
    for case, pairs in cases.items():
        dice, cells = random.Random(0), []
        for tasks in (30, 50, 100):
            draws = [partial(dice.choice, pair) for pair in pairs] * math.ceil(runs / len(pairs))
            endings = [compare(2, tasks, draw) for draw in draws]
            answered = fmean(ending.agent is not None for ending in endings)
            cells.append(f"{answered:.0%} of {tasks}, after {fmean(ending.tasks for ending in endings):.0f}")
        row(case, *cells)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="comparisons for each figure")
    parser.add_argument("--real", type=Path, metavar="FILE")
    options = parser.parse_args()
    if options.real:
        real_answers(options.real, options.runs)
        return
    for part in (tasks_to_answer, wrong_answers, wrong_claims):
        part(options.runs)


if __name__ == "__main__":
    main()
