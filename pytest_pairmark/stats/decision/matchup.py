"""One contestant against one rival, over the tasks that both attempted: who solves more, who costs less."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...model import Attempt
from ...model.standings import CostUnit
from ..statistics import known_mean
from .betting import LARGEST_EXPONENT, Bet, Differences

# An attempt that is stopped may report no figures. If more tasks than this lack them, cost is not compared.
_MOST_UNREPORTED = 0.1
MOST_COST = 1e15  # far above any real figure; keeps sums finite


class Score(NamedTuple):
    """One contestant on one task: the means over its attempts."""

    solved: float
    usd: float | None = None
    tokens: float | None = None
    model: tuple[str | None, str | None] | None = None  # the CLI and the model whose tokens these are
    seconds: float | None = None
    lost: bool = False  # it was unavailable, so nobody knows what it would have done

    @staticmethod
    def of(attempts: Sequence[Attempt]) -> "Score":
        return Score.mean([Score._of_one(attempt) for attempt in attempts])

    @staticmethod
    def _of_one(attempt: Attempt) -> "Score":
        model = (attempt.cli, attempt.model) if attempt.cli or attempt.model else None
        solved = float(attempt.solved is True)
        return Score(solved, attempt.cost_usd, all_tokens(attempt), model, attempt.seconds)

    @staticmethod
    def mean(scores: Sequence["Score"]) -> "Score":
        if len(scores) == 1:
            return scores[0]
        solved, usd, tokens, models, seconds, _ = zip(*scores, strict=True)
        model = models[0] if len(set(models)) == 1 else None
        return Score(
            sum(solved) / len(scores), known_mean(usd), known_mean(tokens), model, known_mean(seconds)
        )


LOST = Score(0.0, lost=True)


def all_tokens(attempt: Attempt) -> int | None:
    """The tokens read and written. None unless both are known."""
    if attempt.context_tokens is None or attempt.output_tokens is None:
        return None
    return attempt.context_tokens + attempt.output_tokens


class Costs:
    """What a contestant and its rival spent, in one unit, on the tasks where both reported it."""

    def __init__(self) -> None:
        self._savings = Differences()  # each as a share of what the two spent together
        self._own = 0.0
        self._rival = 0.0
        self._squared_savings = 0.0

    def add(self, own: float, rival: float) -> None:
        if not (0 <= own <= MOST_COST and 0 <= rival <= MOST_COST):
            return  # no cost at all: the task counts as unreported
        saving = rival - own
        self._savings.add(saving / (own + rival) if saving else 0.0)
        self._own += own
        self._rival += rival
        self._squared_savings += saving * saving

    def cover(self, tasks: int) -> bool:
        """Whether enough of so many tasks were reported."""
        return tasks - self._savings.tasks <= _MOST_UNREPORTED * tasks

    @property
    def means(self) -> tuple[float, float] | None:
        """What each of the two spent on a task. None if no task was reported."""
        tasks = self._savings.tasks
        return (self._own / tasks, self._rival / tasks) if tasks else None

    @property
    def ratio(self) -> float | None:
        """The contestant's total over its rival's. None if the rival spent nothing."""
        return self._own / self._rival if self._rival else None

    @property
    def lower(self) -> bool:
        return self._own < self._rival

    def shown_lower_in_total(self, needed: float) -> bool:
        return self._evidence_in_total() >= needed

    def shown_lower_by_task(self, tasks: int, needed: float) -> bool:
        return self._savings_of(tasks).shows(Bet(0, needed))

    def _savings_of(self, tasks: int) -> Differences:
        """A task with no figures counts as the worst case, so that staying silent never looks cheap."""
        unreported = tasks - self._savings.tasks
        return self._savings.plus(-1, unreported) if unreported else self._savings

    def _evidence_in_total(self) -> float:
        """A sequential t-test of the savings, so that a few very dear tasks weigh what they cost.

        It is the Bayes factor for a standard normal prior on the mean in units of the deviation.
        """
        if not (self.lower and self._squared_savings):
            return 0.0
        tasks = self._savings.tasks
        saved = self._rival - self._own
        explained = saved * saved / ((tasks + 1) * self._squared_savings)
        exponent = -tasks / 2 * math.log1p(-explained) - math.log(tasks + 1) / 2
        return math.exp(min(exponent, LARGEST_EXPONENT))


class Matchup:
    """All that is known of a contestant against one rival."""

    def __init__(self) -> None:
        # Its solved share less the rival's. A task that was lost to either counts as its worst case.
        self.solving = Differences()
        self.tasks = 0  # those that both attempted
        self.time = Costs()
        self._solved = 0.0
        self._rival_solved = 0.0
        self._costs: dict[CostUnit, Costs] = {"usd": Costs(), "tokens": Costs()}

    def add(self, own: Score, rival: Score) -> None:
        if own.lost or rival.lost:
            # Outages may fall on the hard tasks, so leaving these out could hide any gap.
            self.solving.add(own.solved - (1 if rival.lost else rival.solved))
            return
        self.solving.add(own.solved - rival.solved)
        self.tasks += 1
        self._solved += own.solved
        self._rival_solved += rival.solved
        if own.usd is not None and rival.usd is not None:
            self._costs["usd"].add(own.usd, rival.usd)
        # Each model's tokens have their own price, and each CLI counts them in its own way.
        if own.model and own.model == rival.model and own.tokens is not None and rival.tokens is not None:
            self._costs["tokens"].add(own.tokens, rival.tokens)
        if own.seconds is not None and rival.seconds is not None:
            self.time.add(own.seconds, rival.seconds)

    @property
    def rates(self) -> tuple[float, float]:
        """Its solve rate and the rival's, over the tasks that both attempted."""
        return self._solved / self.tasks, self._rival_solved / self.tasks

    @property
    def lead(self) -> float:
        """Its solve rate less the rival's."""
        # Rounded, so that thirds which cancel give exactly 0.
        return round((self._solved - self._rival_solved) / self.tasks, 12) + 0.0

    def costs(self, unit: CostUnit) -> Costs:
        return self._costs[unit]


def cost_unit(matchups: Sequence[Matchup]) -> CostUnit | None:
    """Money if all these matchups have it, else tokens. None if their cost cannot be compared."""
    units: tuple[CostUnit, ...] = ("usd", "tokens")
    for unit in units:
        if all(matchup.costs(unit).cover(matchup.tasks) for matchup in matchups):
            return unit
    return None
