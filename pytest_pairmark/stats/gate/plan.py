"""What the gate can tell before anything is spent: whether it can fail, and how often to try again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

from ...errors import flag
from ...model import Race
from ...model.standings import GateMode
from ...text import plural, some
from ..statistics import ALPHA, holm
from .baseline import Baseline, Tally
from .exact import Shift, decline_test

MOST_FAILURES = 15  # each further try is paid for
_FEWEST_ATTEMPTS = 3  # with fewer, one lucky or unlucky attempt settles whether a task is gated
_FEWEST_TASKS = 5  # with fewer, no test over all tasks reaches 5%


class _Chance(NamedTuple):
    """One agent in one race: a chance of a false alarm, whatever its tally happens to be."""

    task: str
    agent: str
    tally: Tally


class GatePlan:
    """The gate for some planned races, each given with the names of its agents."""

    def __init__(
        self,
        baseline: Baseline,
        mode: GateMode,
        planned: Iterable[tuple[Race, Collection[str]]],
        cost_limit: float | None = None,
    ) -> None:
        self._baseline = baseline
        self._mode = mode
        self._cost_limit = cost_limit
        self._races: list[Race] = []
        self._chances: list[_Chance] = []
        self._entries = 0  # the chances that there will be once the baseline has all of these races
        for race, agents in planned:
            self._races.append(race)
            self._entries += len(agents)
            for agent, tally in baseline.matches(race.task, race.task_fingerprint).items():
                if agent in agents:
                    self._chances.append(_Chance(race.task, agent, tally))
        self._tasks = len({chance.task for chance in self._chances})

    def failures_to_regress(self, race: Race) -> dict[str, int]:
        """By agent, how many failures running are a regression. The race's own attempt is the first."""
        tallies = self._baseline.matches(race.task, race.task_fingerprint)
        return {agent: needed for agent, tally in tallies.items() if (needed := self._failures(tally))}

    def suite_level(self) -> float:
        """The p-value below which the test over all tasks fails an agent."""
        if self._mode == "suite":
            return ALPHA
        return exact_suite_level([chance.tally.attempts for chance in self._chances], self._tasks)

    def problem(self) -> str | None:
        """Why no result could fail the gate, or the limit on cost. None if some result could."""
        if not self._chances:
            changed = self._baseline.changed_tasks(self._races)
            why = f" (changed since the baseline: {with_keys(changed)})" if changed else ""
            return f"the baseline matches no task and agent of this run{why}"
        if self._cost_limit is not None:
            return self._cost_problem()
        if self._agents_that_can_fail():
            return None
        if self._mode == "suite":
            return (
                "no result could fail the gate: the baseline has too few solved tasks for mode `suite`. "
                "Add tasks, or use the mode `exact`, in which one task can fail"
            )
        if self._too_thin():
            return "no result could fail the gate: the baseline has too few attempts at each task"
        return (
            "no result could fail the gate: in the baseline no task was solved in every attempt, "
            "and too few were solved at all. Add tasks that the agents can solve"
        )

    def enough_attempts(self) -> int:
        """How often a new baseline must repeat each task, for any one of these races to be able to fail."""
        return enough_attempts(self._entries)

    def header(self, save_command: str) -> Iterator[str]:
        """What the user should know of the gate before the races start."""
        if failures := max((self._failures(chance.tally) or 0 for chance in self._chances), default=0):
            yield f"an agent that seems to regress is tried up to {plural(failures - 1, 'more time')}"
        if thin := self._too_thin():
            yield (
                f"the baseline has too few attempts for {plural(len(thin), 'task')} ({some(thin, 3)}) "
                f"to fail alone. To save one that is enough: {save_command}"
            )
        if safe := {chance.agent for chance in self._chances} - self._agents_that_can_fail():
            yield f"the baseline cannot show that these agents solve less: {some(sorted(safe))}"
        if changed := self._baseline.changed_tasks(self._races):
            yield f"not gated, because they changed since the baseline: {with_keys(changed)}"

    def _failures(self, tally: Tally) -> int | None:
        if self._mode == "suite" or tally.solved < tally.attempts or not self._chances:
            return None
        return exact_failures(tally.attempts, len(self._chances), self._tasks)

    def _too_thin(self) -> list[str]:
        """The tasks that were always solved, and could fail alone if they had more attempts."""
        if self._mode == "suite":
            return []
        always_solved = (each for each in self._chances if each.tally.solved == each.tally.attempts)
        return sorted({each.task for each in always_solved if not self._failures(each.tally)})

    def _agents_that_can_fail(self) -> set[str]:
        """Those that the gate would fail if they solved nothing."""
        repeats: dict[str, dict[str, list[Tally]]] = defaultdict(lambda: defaultdict(list))
        for task, agent, tally in self._chances:
            repeats[agent][task].append(tally)
        p_values = [_p_if_nothing_is_solved(tasks.values()) for tasks in repeats.values()]
        level = self.suite_level()
        as_a_whole = {agent for agent, p in zip(repeats, holm(p_values), strict=True) if p < level}
        return as_a_whole | {chance.agent for chance in self._chances if self._failures(chance.tally)}

    def _cost_problem(self) -> str | None:
        costed: dict[str, set[str]] = defaultdict(set)
        for task, agent, _ in self._chances:
            details = self._baseline.tasks[task].details.get(agent)
            if details and (details.cost_usd is not None or details.tokens is not None):
                costed[agent].add(task)
        most = max(map(len, costed.values()), default=0)
        # The least p-value is one half for each task, and is corrected for the number of agents.
        needed = next(tasks for tasks in count(_FEWEST_TASKS) if len(costed) * 0.5**tasks < ALPHA)
        if most >= needed:
            return None
        return (
            f"no result could fail {flag('gate_cost')}: the baseline has a cost for {most} of these tasks, "
            f"and it takes {needed}. Leave it out, or race enough tasks with agents that report a cost"
        )


def _p_if_nothing_is_solved(tasks: Iterable[Sequence[Tally]]) -> float:
    """Each task is given as its tally in the baseline, once for each of its races."""
    return decline_test([Shift(races[0].solved, races[0].attempts, 0, len(races)) for races in tasks])


def false_alarm_bound(solved: int, failures: int) -> float:
    """The most often that an unchanged agent solves a task so many times, and then fails it so many.

    With a solve rate of p that happens p^solved (1 - p)^failures of the time, which peaks at the p below.
    """
    rate = solved / (solved + failures)
    return rate**solved * (1 - rate) ** failures


@cache
def exact_failures(baseline_attempts: int, chances: int, tasks: int) -> int | None:
    """How many failures running are too many for chance, after a baseline that had none.

    The `chances` share half of the 5%, or all of it where the tasks are too few for a test over all tasks.
    None if it would take more than `MOST_FAILURES`.
    """
    shared = ALPHA if tasks < _FEWEST_TASKS else ALPHA / 2
    for failures in range(1, MOST_FAILURES + 1):
        if false_alarm_bound(baseline_attempts, failures) * chances <= shared:
            return failures
    return None


def exact_suite_level(baseline_attempts: Sequence[int], tasks: int) -> float:
    """What the tests of single tasks leave of the 5%, given the baseline attempts behind each."""
    level = ALPHA
    for attempts in baseline_attempts:
        if failures := exact_failures(attempts, len(baseline_attempts), tasks):
            level -= false_alarm_bound(attempts, failures)
    return level


def enough_attempts(chances: int) -> int:
    """How many attempts a baseline needs for one task to be able to fail, among so many `chances`."""
    return next(each for each in count(_FEWEST_ATTEMPTS) if exact_failures(each, chances, _FEWEST_TASKS))


def with_keys(changed: dict[str, list[str]]) -> str:
    """Changed tasks in words, such as `login (prompt, checks), logout`."""
    return some(f"{task} ({', '.join(keys)})" if keys else task for task, keys in changed.items())
