"""The decision in a few plain sentences: the answer, its figures, and what weakens it."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...model import Decision, FileVariant
from ...text import count, money, plural, some
from ..statistics import roughly
from .comparison import Comparison


class FileTrial(NamedTuple):
    """The two contestants of `pairmark compare --file`."""

    subject: str  # the file, or the change to it
    with_it: str
    without_it: str

    @staticmethod
    def of(variants: Mapping[str, FileVariant]) -> "FileTrial | None":
        """The checkout's file comes first among a run's variants."""
        if len(variants) != 2:
            return None
        other = list(variants.values())[1]
        return FileTrial(other.path if other.content is None else f"the change to {other.path}", *variants)


@dataclass(frozen=True)
class Wording:
    comparison: Comparison
    decision: Decision  # whole, but for its reason
    labels: Mapping[str, str]  # the names to show
    estimated: Collection[str]  # those whose cost comes from a price
    file: FileTrial | None

    def reason(self) -> str:
        return " ".join([*self._answer(), *self._caveats()])

    def _answer(self) -> Iterator[str]:
        decision, comparison = self.decision, self.comparison
        name, rival = decision.best_guess, decision.rival
        if not comparison.matchups:
            yield self._nothing_to_compare()
            return
        after = f"Undecided after {plural(decision.tasks, 'task')}"
        if name is None or rival is None:
            yield f"{after}: nobody solved enough of them to be recommended."
            yield "See whether the tasks can be solved, with `pairmark validate`."
            return
        if decision.agent:
            yield f"Use {self.labels[name]}{self._effect_of_file()}."
        else:
            whether = f" whether {self.file.subject} helps" if self.file else ""
            yield f"{after}{whether}. The best guess is {self.labels[name]}."
        yield self._solving(name, rival)
        if self.file:
            subject, spending = f"With {self.file.subject}, it", self._spending(*self.file[1:])
        else:
            subject, spending = "It", self._spending(name, rival)
        if spending:
            yield f"{subject} {spending}."
        if not decision.agent:
            yield self._outlook(name)

    def _nothing_to_compare(self) -> str:
        contestants = self.comparison.contestants
        if len(contestants) == 1:
            return f"Undecided: {self._listed(contestants)} has no rival, so race it against one."
        if self.decision.lost:
            return "Undecided: no two contestants have a result on the same task."
        return (
            "Undecided: no two contestants have a result on the same task with a check that fails on its "
            "base; `pairmark mine` writes such tasks."
        )

    def _effect_of_file(self) -> str:
        if self.file is None:
            return ""
        subject, with_it, without_it = self.file
        keep_it = self.decision.agent == with_it
        if self.decision.state == "better":
            return f": {subject} {'helps' if keep_it else 'harms'}"
        other = (without_it, with_it) if keep_it else (with_it, without_it)
        if self.comparison.matchups[other].solving.shows(self.comparison.bets.within_margin):
            direction = ""
        else:
            direction = " for the worse" if keep_it else " for the better"
        return f": {subject} makes no difference{direction} of over {points(self.decision.margin)}"

    def _solving(self, name: str, rival: str) -> str:
        matchup = self.comparison.matchups[name, rival]
        own_rate, rival_rate = matchup.rates
        who = self.labels[rival]
        if len(self.comparison.contestants) > 2:
            who = f"its closest rival, {who},"
        rates = f"It solved {own_rate:.0%} of {plural(matchup.tasks, 'task')} and {who} {rival_rate:.0%}"
        return f"{rates}; {self._bound()}."

    def _bound(self) -> str:
        """The worst case. The lead itself is too high when a run stops on it."""
        decision = self.decision
        assert decision.behind_at_worst is not None
        behind = rounded_up(decision.behind_at_worst)
        if behind < 0:
            return f"at worst it is {points(-behind)} ahead"
        if behind == 0:
            return "at worst it is level"
        if decision.agent:
            behind = min(behind, decision.margin)
        return f"at worst it is {points(behind)} behind"

    def _spending(self, name: str, rival: str) -> str:
        """What one contestant spends on a task against another, in money or tokens and in time."""
        matchup = self.comparison.matchups[name, rival]
        unit = self.comparison.cost_unit([name, rival])
        clauses = []
        if costs := matchup.costs(unit).means if unit else None:
            if unit == "usd":
                clauses.append(
                    f"costs {self._money(name, costs[0])} a task against {self._money(rival, costs[1])}"
                )
            else:
                clauses.append(f"uses {count(costs[0])} tokens a task against {count(costs[1])}")
        if times := matchup.time.means:
            clauses.append(f"takes {_times(*times)}")
        return ", and ".join(clauses)

    def _money(self, name: str, usd: float) -> str:
        return f"an estimated {money(usd)}" if name in self.estimated else money(usd)

    def _outlook(self, name: str) -> str:
        """What it would take to get an answer."""
        if strangers := self.comparison.strangers(name):
            return (
                f"{self.labels[name]} has no task in common with {self._listed(strangers)}: "
                "race them together, or name only those to compare."
            )
        if self.decision.tasks_to_settle is None:
            return "More tasks with results like these would not settle it."
        return f"About {plural(roughly(self.decision.tasks_to_settle), 'more task')} would settle it."

    def _caveats(self) -> Iterator[str]:
        decision = self.decision
        if decision.dropped:
            yield f"Dropped for solving less: {self._listed(decision.dropped)}."
        yield from weaknesses(decision, self.labels)

    def _listed(self, names: Sequence[str]) -> str:
        """Contestants in words, such as `a, b and c`."""
        shown = [self.labels[name] for name in names]
        if 2 <= len(shown) <= 5:
            return f"{', '.join(shown[:-1])} and {shown[-1]}"
        return some(shown)


def weaknesses(decision: Decision, labels: Mapping[str, str]) -> Iterator[str]:
    """What is wrong with the tasks that the decision rests on: some were lost, or they are too alike."""
    if decision.lost:
        losses = some(f"{labels.get(name, name)} on {plural(n, 'task')}" for name, n in decision.lost.items())
        yield f"Unavailable: {losses}. Such a task counts against any claim."
    if decision.tasks_too_alike:
        yield (
            f"These tasks cannot tell the agents apart: {decision.solved_by_all:,} of "
            f"{decision.tasks:,} were solved by all, and {decision.solved_by_none:,} by none."
        )


def points(share: float) -> str:
    """A share of the tasks in words, such as `7.5 points` for 0.075."""
    number = f"{100 * share:g}"
    return "1 point" if number == "1" else f"{number} points"


def rounded_up(behind: float) -> float:
    """A bound in whole points, rounded against the claim."""
    return math.ceil(round(100 * behind, 6)) / 100


def _times(own: float, rival: float) -> str:
    """Two times in one unit, such as `3 minutes against 5`."""
    unit, size = ("minute", 60) if min(own, rival) >= 60 else ("second", 1)
    first, second = (f"{round(each / size, 1 if each < 10 * size else 0):g}" for each in (own, rival))
    return f"{first} {unit}{'' if first == '1' else 's'} against {second}"
