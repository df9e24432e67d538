"""Bringing what an earlier release stored into today's shape. It runs on load, and rewrites no file."""

from ..model import Attempt, Race


def with_typed_state(race: Race) -> Race:
    """Set `stop_reason` and `checked` where a release stored only a message for them."""

    def upgraded(attempts: list[Attempt]) -> list[Attempt]:
        unchecked = "its checks did not run"
        return [each.but(checked=False) if each.solved_reason == unchecked else each for each in attempts]

    if race.message == "The race was cut short.":
        race = race.but(stop_reason="cut_short")
    return race.but(attempts=upgraded(race.attempts), retries=upgraded(race.retries))
