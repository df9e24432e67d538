"""From a finished race to its outcome."""

from collections.abc import Collection

from ..errors import PairmarkError
from ..model import Attempt
from ..text import one_line, some
from .bench import Bench
from .pipeline import try_again


def settle(bench: Bench, always_solved: Collection[str]) -> None:
    """Raise AssertionError if the race failed, and PairmarkError if it was no fair race.

    `always_solved`: the agents that solved this task in every attempt of the baseline.
    """
    journal = bench.journal
    _refuse_unavailable(journal.race.attempts)
    doubted = [
        a for a in bench.task.agents if a.name in always_solved and not journal.race.attempt(a.name).succeeded
    ]
    last_tries = [try_again(bench, agent) for agent in doubted]
    _refuse_unavailable(last_tries)
    journal.update(regressed=[attempt.agent for attempt in last_tries if not attempt.succeeded])
    if regressed := journal.race.regressed:
        raise AssertionError(
            f"regression: {some(regressed)} solved this task in every baseline attempt, "
            "and now failed three times"
        )
    bench.hooks.call("expect", race=journal.race)


def _refuse_unavailable(attempts: list[Attempt]) -> None:
    if absent := [
        f"{a.agent} was unavailable ({one_line(a.detail, 300)})" for a in attempts if not a.available
    ]:
        raise PairmarkError(f"no contest: {'; '.join(absent)}. When it is back, add --pairmark-resume last")
