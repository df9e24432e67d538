"""How many ready tasks a history is likely to give, and what a comparison can show with so many."""

from dataclasses import dataclass
from functools import cache

from ..stats.decision.comparison import Comparison
from ..stats.decision.decide import DEFAULT_MARGIN
from ..stats.decision.matchup import Score
from ..text import plural

USUALLY_ENOUGH = 50
_FIRST_ESTIMATE = 10  # commits tried
_NOTABLE_CHANGE = 1.5
_MOST_SIMULATED = 200
_GO_ON = "Run this again to go on."
_RAISE_LIMIT = "Mine again with a higher `--limit`, or with none."
_POOL = "Add another repo's tasks with `pairmark mine --repo PATH`."


def enough_for(tasks: int, advice: str) -> str:
    """What a comparison of two agents can show with so many tasks. `advice` says how to get more."""
    better = _fewest_tasks("better", Score(solved=1), Score(solved=0))
    as_good = _fewest_tasks("cheaper", Score(solved=1, usd=0.01), Score(solved=1, usd=1))
    if tasks < better:
        return f"That can never be enough to show that one agent is better: it takes {better}. {advice}"
    if tasks < as_good:
        return (
            f"That can never be enough to choose between two that solve as many: it takes {as_good}. "
            f"It can name one only if that solves far more. {advice}"
        )
    if tasks < USUALLY_ENOUGH:
        return f"That is enough only for a clear case: an answer usually takes {USUALLY_ENOUGH}. {advice}"
    return "That is usually enough for an answer."


@cache
def _fewest_tasks(state: str, winner: Score, loser: Score) -> int:
    """After how many tasks with just these scores a comparison comes to a state."""
    comparison = Comparison(DEFAULT_MARGIN, ["winner", "loser"])
    for tasks in range(1, _MOST_SIMULATED):
        comparison.add([{"winner": winner, "loser": loser}])
        if comparison.finding().state == state:
            return tasks
    return _MOST_SIMULATED


@dataclass
class Prospect:
    had: int  # this repo's ready tasks from earlier calls
    others: int  # the folder's ready tasks that are not of these commits
    goal: int = USUALLY_ENOUGH
    _said: int | None = None

    def at_most(self, commits: int) -> str | None:
        """What to say before any commit is tried, if even a task from each would be too few."""
        most = self.had + commits
        if most + self.others >= USUALLY_ENOUGH:
            return None
        return f"This history can give at most {plural(most, 'task')}{self._verdict(most)}"

    def update(self, *, ready: int, tried: int, left: int) -> str | None:
        """The estimate, if it is the first or has changed much. It is looked at every ten commits."""
        if tried % _FIRST_ESTIMATE or not left:
            return None
        share = (ready + 0.5) / (tried + 1)  # never quite none or all
        likely = self.had + ready + round(share * left)
        # The newest commits say little about those many years back, and mining stops long before them.
        most = 2 * max(self.goal, USUALLY_ENOUGH)
        likely = min(likely, most)
        if self._said is not None and max(likely, self._said) <= _NOTABLE_CHANGE * min(likely, self._said):
            return None
        self._said = likely
        tasks = (
            f"about {plural(likely, 'ready task')}" if likely < most else f"{most // 2} ready tasks or more"
        )
        return f"This history is likely to give {tasks}{self._verdict(likely)}"

    def outcome(self, ready: int, untried: int, *, is_at_limit: bool) -> str:
        total = self.had + ready
        how_to_go_on = _RAISE_LIMIT if is_at_limit else _GO_ON
        verdict = self._verdict(total, how_to_go_on if untried else _POOL)
        more = f" Not tried yet: {plural(untried, 'commit')}." if untried else ""
        return f"There {'is' if total == 1 else 'are'} {plural(total, 'ready task')}{verdict}{more}"

    def _verdict(self, tasks: int, advice: str = _POOL) -> str:
        beside = f", beside {self.others} more in the races folder" if self.others else ""
        return f"{beside}. {enough_for(tasks + self.others, advice)}"
