"""Which duels and attempts count in a statistic."""

from ..model import Attempt, Duel, Race


def counted_duels(race: Race) -> list[Duel]:
    return [] if _cut_short(race) else [duel for duel in race.duels if duel.result != "no_contest"]


def counted_attempts(race: Race) -> list[Attempt]:
    """Those with a duel that counts, and a lone agent's. Never the gate's retries."""
    if _cut_short(race):
        return []
    contested = {agent for duel in counted_duels(race) for agent in duel.agents}
    return [each for each in race.attempts if each.available and (each.agent in contested or not race.duels)]


def _cut_short(race: Race) -> bool:
    """Its attempts may never have been checked, and would then pass for "green, unproven"."""
    return race.outcome in ("error", "skipped") and not race.assessed
