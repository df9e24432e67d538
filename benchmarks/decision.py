"""How often the decision is wrong, and how soon it comes: `python benchmarks/decision.py [RUNS]`. Seeded.

Made-up agents feed the product's own stopping rule, which looks after every task. A task's difficulty is
normal on the logit scale with a deviation of 4, so most tasks are easy or hard for all. Tasks differ in
cost, and so do the attempts at one task.
"""

import math
import random
import sys
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist, fmean, median

from pytest_pairmark.stats.decision.decide import DEFAULT_MARGIN, DecisionTally
from pytest_pairmark.stats.decision.matchup import Score

DIFFICULTY_DEVIATION = 4
USUAL_SKILL = 1.5  # on the same scale
USUAL_RATE = 0.634  # the solve rate that this skill gives
MOST_TASKS = 500


def chance(skill: float, difficulty: float) -> float:
    return 1 / (1 + math.exp(difficulty - skill))


@dataclass(frozen=True)
class MadeUp:
    """A made-up agent."""

    lead: float = 0  # its true solve rate less the usual one
    repeats: int = 1
    cost: float | None = None  # its true mean, as a multiple of the usual one
    runaway: float = 0  # the share of its attempts that cost ten times as much as its others

    @cached_property
    def skill(self) -> float:
        spread = NormalDist(0, DIFFICULTY_DEVIATION)
        difficulties = [spread.inv_cdf((step + 0.5) / 4000) for step in range(4000)]

        def rate(thousandths: int) -> float:
            return fmean(chance(thousandths / 1000, difficulty) for difficulty in difficulties)

        skills = range(-10_000, 10_000)
        return skills[bisect_left(skills, USUAL_RATE + self.lead, key=rate)] / 1000

    def score(self, dice: random.Random, difficulty: float, size: float) -> Score:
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
    agent: MadeUp | None
    tasks: int
    attempts: int


def batch(dice: random.Random, agents: Sequence[MadeUp], most_tasks: int) -> Ending:
    """Race until it is decided."""
    by_name = {f"agent{number}": agent for number, agent in enumerate(agents)}
    tally = DecisionTally(DEFAULT_MARGIN, by_name)
    attempts = 0
    for tasks in range(1, most_tasks + 1):
        difficulty = dice.gauss(0, DIFFICULTY_DEVIATION)
        size = dice.lognormvariate(0, 0.7)
        scores = {}
        for name, agent in by_name.items():
            if name not in tally.dropped:
                scores[name] = agent.score(dice, difficulty, size)
                attempts += agent.repeats
        tally.add_scores([[scores]])
        if tally.decided:
            decision = tally.decision()
            return Ending(decision.state, by_name[decision.agent], tasks, attempts)
    return Ending("undecided", None, most_tasks, attempts)


def batches(runs: int, agents: Sequence[MadeUp], most_tasks: int = MOST_TASKS) -> list[Ending]:
    dice = random.Random(repr(agents))
    return [batch(dice, agents, most_tasks) for _ in range(runs)]


def row(case: str, figure: str, value: str) -> None:
    print(f"| {case} | {figure} | {value} |", flush=True)


def names_one_of_equals(dice: random.Random, repeats: Sequence[int]) -> bool:
    """Whether a batch of equal agents, with these repeats and no costs, ends with `better`."""
    names = [f"agent{number}" for number in range(len(repeats))]
    tally = DecisionTally(DEFAULT_MARGIN, names)
    for _ in range(MOST_TASKS):
        solves = chance(USUAL_SKILL, dice.gauss(0, DIFFICULTY_DEVIATION))
        shares = [sum([dice.random() < solves for _ in range(count)]) / count for count in repeats]
        # A task on which all score the same leaves each bet on `better` as it was, and most are such.
        if min(shares) < max(shares):
            tally.add_scores([[dict(zip(names, map(Score, shares), strict=True))]])
            if tally.decided:
                return True
    return False


def wrong_better(runs: int) -> None:
    for count in (2, 3, 5):
        for kind, repeats in (("equal", (1, 1, 1, 1, 1)), ("unequal", (1, 3, 2, 1, 2))):
            dice = random.Random(f"{count} {kind}")
            wrong = fmean(names_one_of_equals(dice, repeats[:count]) for _ in range(runs))
            row(f"{count} equal agents, {kind} repeats", "wrong `better`", f"{wrong:.1%}")


def wrong_cheaper(runs: int) -> None:
    """In each case, it is wrong to call the first agent cheaper. Where costs are equal, so is any other."""
    worse, usual = -DEFAULT_MARGIN, MadeUp(cost=1)
    cases = {
        "40% of the cost, and exactly the margin worse": [MadeUp(worse, cost=0.4), usual],
        "the same, with 1 repeat against 3": [MadeUp(worse, cost=0.4), MadeUp(repeats=3, cost=1)],
        "equal in solving and in mean cost, but 1 attempt in 10 of one costs tenfold": [
            MadeUp(cost=1, runaway=0.1),
            usual,
        ],
        "the same, with 1 attempt in 50": [MadeUp(cost=1, runaway=0.02), usual],
    }
    for case, agents in cases.items():
        named = [ending.agent for ending in batches(runs, agents) if ending.state == "cheaper"]
        wrong = sum(agent.cost == agents[0].cost for agent in named) / runs
        row(case, "wrong `cheaper`", f"{wrong:.1%}")


def tasks_to_answer(runs: int) -> None:
    cases = {f"a true gap of {gap} points": [MadeUp(gap / 100), MadeUp()] for gap in (10, 15, 25)}
    cases["equal in solving, at 40% of the cost"] = [MadeUp(cost=0.4), MadeUp(cost=1)]
    for case, agents in cases.items():
        endings = batches(runs, agents)
        # A wrong answer counts as one that never came.
        tasks = [ending.tasks if ending.agent is agents[0] else math.inf for ending in endings]
        row(case, "median tasks to the answer", f"{median(tasks):g}")


def attempts_saved(runs: int) -> None:
    leads = (0.2, 0.1, 0, -0.1, -0.2)
    cases = {
        "5 agents 10 points apart, 200 tasks": [MadeUp(lead) for lead in leads],
        "the same, and each costs half as much as the next better": [
            MadeUp(lead, cost=0.5**rank) for rank, lead in enumerate(leads)
        ],
    }
    for case, agents in cases.items():
        share = fmean(ending.attempts for ending in batches(runs, agents, 200)) / (200 * len(agents))
        row(case, "attempts, of racing all on all", f"{share:.0%}")


def main(runs: int) -> None:
    print("| case | figure | result |\n|---|---|---|")
    for part in (tasks_to_answer, attempts_saved, wrong_better, wrong_cheaper):
        part(runs)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
