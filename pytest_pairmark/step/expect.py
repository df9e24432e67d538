"""From a finished race to its outcome: was it fair, and did it meet `expect`?"""

from collections.abc import Sequence

from ..errors import PairmarkError
from ..model import TIE, Attempt, Opinion, Race
from ..text import one_line, some


def refuse_unavailable(attempts: Sequence[Attempt]) -> None:
    """Raise PairmarkError if an agent was unavailable, which makes its race no fair one."""
    absent = [
        f"{attempt.agent} was unavailable ({one_line(attempt.detail, 300)})"
        for attempt in attempts
        if not attempt.available
    ]
    if absent:
        raise PairmarkError(f"no contest: {'; '.join(absent)}. When it is back, resume the run")


def hold_to_expect(race: Race) -> None:
    """Raise AssertionError if it did not, or PairmarkError if an unavailable judge is the reason."""
    if unmet := _unmet_solved(race):
        raise AssertionError(unmet)
    wanted = race.expect.winner
    got = TIE if race.result == TIE else race.winner
    if wanted is None or got in wanted:
        return
    unmet = f"expected {' or '.join(wanted)} as the winner, but got: {race.headline}"
    undecided = (opinion for duel in race.duels if duel.rule == 5 for opinion in duel.opinions)
    absent = [opinion.judge for opinion in undecided if _was_unavailable(opinion)]
    if absent:
        raise PairmarkError(
            f"{unmet}. Judge {some(absent)} was unavailable: run `pairmark rejudge` when it is back"
        )
    raise AssertionError(unmet)


def _was_unavailable(opinion: Opinion) -> bool:
    return any(hearing.status == "unavailable" for hearing in opinion.hearings)


def _unmet_solved(race: Race) -> str | None:
    wanted = race.expect.solved
    failed = [attempt.agent for attempt in race.attempts if not attempt.succeeded]
    if wanted == "any" and len(failed) == len(race.attempts):
        return "no agent solved the task"
    if isinstance(wanted, list):
        failed = [name for name in failed if name in wanted]
    elif wanted != "all":
        return None
    return f"{some(failed)} did not solve the task" if failed else None
