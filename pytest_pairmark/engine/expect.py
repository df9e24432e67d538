"""Whether a race met its task's `expect`."""

from ..errors import PairmarkError
from ..model import TIE, Race
from ..text import some


def hold_to_expect(race: Race) -> None:
    """Raise AssertionError if it did not, or PairmarkError if an unavailable judge is the reason."""
    if unmet := _unmet_solved(race):
        raise AssertionError(unmet)
    wanted = race.expect.winner
    if wanted is None or (race.winner or (TIE if race.result == TIE else None)) in wanted:
        return
    unmet = f"expected {' or '.join(wanted)} as the winner, but got: {race.headline}"
    undecided = (opinion for duel in race.duels if duel.rule == 5 for opinion in duel.opinions)
    if absent := [o.judge for o in undecided if any(each.status == "unavailable" for each in o.hearings)]:
        raise PairmarkError(
            f"{unmet}. Judge {some(absent)} was unavailable: run `pairmark rejudge` when it is back"
        )
    raise AssertionError(unmet)


def _unmet_solved(race: Race) -> str | None:
    wanted = race.expect.solved
    failed = [attempt.agent for attempt in race.attempts if not attempt.succeeded]
    if wanted == "any" and len(failed) == len(race.attempts):
        return "no agent solved the task"
    required = [name for name in failed if wanted == "all" or (isinstance(wanted, list) and name in wanted)]
    return f"{some(required)} did not solve the task" if required else None
