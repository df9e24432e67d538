"""What the gate can tell before anything is spent: how often to try again, and how far to trust it."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

from ..model import Race
from ..model.standings import GateMode
from ..text import plural, some
from .baseline import Baseline, Tally
from .statistics import ALPHA

TASK_MODE_FAILURES = 3
MOST_FAILURES = 15  # in mode `exact`; each further try is paid for
# How tasks are taken to differ when false alarms are forecast: most are nearly always or never solved.
DIFFICULTY = (0.6, 0.3)  # the parameters of a beta distribution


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
        # Each agent in each race is one chance of a false alarm, whatever its tally happens to be.
        self._gated: list[tuple[str, str, Tally]] = []
        for race, agents in planned:
            self._races.append(race)
            for agent, tally in baseline.matches(race.task, race.task_fingerprint).items():
                if agent in agents:
                    self._gated.append((race.task, agent, tally))

    def failures_to_regress(self, race: Race) -> dict[str, int]:
        """By agent, how many failures running are a regression. The race's own attempt is the first."""
        failures = {}
        for agent, tally in self._baseline.matches(race.task, race.task_fingerprint).items():
            needed = self._failures(tally.attempts)
            if needed and tally.solved == tally.attempts:
                failures[agent] = needed
        return failures

    def suite_level(self) -> float:
        """The p-value below which the test over all tasks fails an agent."""
        if self._mode != "exact":
            return ALPHA
        return exact_suite_level([tally.attempts for _, _, tally in self._gated])

    def header(self) -> list[str]:
        """What the user should know of the gate before the races start."""
        lines: list[str] = []
        if self._mode == "task":
            lines += self._task_header()
        elif self._mode == "exact":
            lines += self._exact_header()
        if changed := self._baseline.changed_tasks(self._races):
            lines.append(f"not gated, because they changed since the baseline: {with_keys(changed)}")
        lines += self._cost_header()
        return lines

    def _failures(self, baseline_attempts: int) -> int | None:
        if self._mode == "exact":
            return exact_failures(baseline_attempts, len(self._gated))
        return TASK_MODE_FAILURES if self._mode == "task" else None

    def _always_solved(self) -> list[tuple[str, Tally]]:
        return [(task, tally) for task, _, tally in self._gated if tally.solved == tally.attempts]

    def _task_header(self) -> Iterator[str]:
        yield "an agent that seems to regress is tried up to twice more"
        rate = false_alarm_rate([tally.attempts for _, tally in self._always_solved()])
        if rate > ALPHA:
            yield (
                f"with this baseline, expect false alarms in about {min(rate, 0.99):.0%} of runs "
                "where nothing got worse: --pairmark-gate exact keeps them under 5%"
            )

    def _exact_header(self) -> Iterator[str]:
        failures, thin = [], []
        for task, tally in self._always_solved():
            if needed := self._failures(tally.attempts):
                failures.append(needed)
            else:
                thin.append(task)
        if failures:
            yield f"an agent that seems to regress is tried up to {max(failures) - 1} more times"
        if thin:
            tasks = sorted(set(thin))
            which = f"{plural(len(tasks), 'task')} ({some(tasks, 3)})" if failures else "any one task"
            yield (
                f"the baseline is too thin for {which} to fail alone, so only the test over all tasks "
                f"applies: save it with --pairmark-repeat {enough_attempts(len(self._gated))} or more"
            )

    def _cost_header(self) -> Iterator[str]:
        if self._cost_limit is None:
            return
        with_cost = set()
        for task, agent, _ in self._gated:
            details = self._baseline.tasks[task].details.get(agent)
            if details and (details.cost_usd is not None or details.tokens is not None):
                with_cost.add(task)
        if 0.5 ** len(with_cost) >= ALPHA:
            yield (
                f"--pairmark-gate-cost cannot fail: the baseline has a cost for {len(with_cost)} of these "
                "tasks, and it takes 5. Save it again, with more tasks or with agents that report a cost"
            )


@cache
def exact_failures(baseline_attempts: int, chances: int) -> int | None:
    """How many failures running are too many for chance, after a baseline that had none.

    If nothing changed, b successes and then k failures are one of C(b + k, k) equally likely orders.
    Half of the 5% is shared among all the `chances`. None if it would take more than `MOST_FAILURES`.
    """
    for failures in range(1, MOST_FAILURES + 1):
        if math.comb(baseline_attempts + failures, failures) >= chances / (ALPHA / 2):
            return failures
    return None


def exact_suite_level(baseline_attempts: Sequence[int]) -> float:
    """What the tests of single tasks leave of the 5%, given the baseline attempts behind each."""
    level = ALPHA
    for attempts in baseline_attempts:
        if failures := exact_failures(attempts, len(baseline_attempts)):
            level -= 1 / math.comb(attempts + failures, failures)
    return level


def enough_attempts(chances: int) -> int:
    """The fewest baseline attempts with which one task can fail in mode `exact`."""
    attempts = 1
    while exact_failures(attempts, chances) is None:
        attempts += 1
    return attempts


def false_alarm_rate(baseline_attempts: Iterable[int]) -> float:
    """How often mode `task` fails an unchanged agent, given the attempts of each always-solved task."""
    successes, failures = DIFFICULTY
    no_alarm = 1.0
    for attempts in baseline_attempts:
        all_fail = 1.0
        for failed in range(TASK_MODE_FAILURES):
            all_fail *= (failures + failed) / (successes + failures + attempts + failed)
        no_alarm *= 1 - all_fail
    return 1 - no_alarm


def with_keys(changed: dict[str, list[str]]) -> str:
    """Changed tasks in words, such as `login (prompt, checks), logout`."""
    return some(f"{task} ({', '.join(keys)})" if keys else task for task, keys in changed.items())
