"""How likely some tasks are to give an answer, before they are raced."""

import math
import operator
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .betting import Bet, Differences, fewest
from .comparison import bets_among
from .decide import DecisionTally
from .matchup import Score

# Strong agents on public tasks: two of them split on 15% of tasks, and are about 4 points apart.
_OPEN_TASKS = 0.3  # the share on which each solves by its own chance. The others go the same way for all
_SKILL_DEVIATION = 0.14  # of that chance, around one half
_TRIALS = 200
_LOOKS = 10  # in each trial. A comparison looks after every task, so it does a little better
_MOST_SIMULATED = 500  # tasks. More change little, and would keep the user waiting


class Odds(NamedTuple):
    tasks: int
    already_decided: bool  # by the stored attempts at the first tasks
    chance: float  # of an answer, for agents that are as close as strong ones usually are
    fewest_tasks: int  # with which any result can give an answer


def odds(stored: Sequence[Mapping[str, Score]], contestants: Sequence[str], margin: float) -> Odds:
    """`stored` has an element for each planned task, in order: the scores that are known already."""
    bet = bets_among(len(contestants), margin).within_margin
    dice = random.Random(0)
    answers = sum(_is_answered(stored[:_MOST_SIMULATED], contestants, margin, dice) for _ in range(_TRIALS))
    least = fewest(lambda wins: Differences().plus(1, wins).shows(bet))
    assert least is not None
    return Odds(len(stored), _is_decided(stored, contestants, margin), answers / _TRIALS, least)


def _is_decided(stored: Sequence[Mapping[str, Score]], contestants: Sequence[str], margin: float) -> bool:
    tally = DecisionTally(margin, contestants, stored)
    for scores in stored:
        if tally.decided or not scores.keys() >= set(tally.comparison.without(tally.dropped)):
            break
        tally.add_scores([[scores]])
    return tally.decided


def _is_answered(
    stored: Sequence[Mapping[str, Score]], contestants: Sequence[str], margin: float, dice: random.Random
) -> bool:
    """Make up the results that are not known, and see whether the one that is ahead is ever safe."""
    skills = {name: dice.gauss(0.5, _SKILL_DEVIATION) for name in contestants}
    shares: dict[str, list[float]] = {name: [] for name in contestants}
    for known in stored:
        is_open = dice.random() < _OPEN_TASKS
        usual = next((score.solved for score in known.values()), 1.0)
        for name, skill in skills.items():
            made_up = float(dice.random() < skill) if is_open else usual
            shares[name].append(known[name].solved if name in known else made_up)
    bet = bets_among(len(contestants), margin).within_margin
    looks = (math.ceil(len(stored) * look / _LOOKS) for look in range(1, _LOOKS + 1))
    return any(_leader_is_safe([each[:tasks] for each in shares.values()], bet) for tasks in looks)


def _leader_is_safe(shares: Sequence[Sequence[float]], bet: Bet) -> bool:
    ahead, *rivals = sorted(shares, key=sum, reverse=True)
    for rival in rivals:
        differences = Differences()
        for difference, tasks in Counter(map(operator.sub, ahead, rival)).items():
            differences.add(difference, tasks)
        if not differences.shows(bet):
            return False
    return True
