"""No contest, then the five rules. Pure: the first rule that fits decides."""

from collections.abc import Sequence

from .model import TIE, Attempt, Duel, Opinion, Verdict
from .text import some, the_checks

RULES = {
    1: "Only one agent changed any file, so it wins by default.",
    2: "Exactly one patch passes every check and has no barring flag, so it wins. Opinions are commentary.",
    3: "All judges pick the same patch, in both orders, so it wins.",
    4: "All judges answered, and they split, flipped or called it a tie.",
    5: "The judges gave no full decision, so there is only evidence.",
}


def decide(a: Attempt, b: Attempt, opinions: Sequence[Opinion] = ()) -> Verdict:
    """The verdict of one duel. Which agent to use over all tasks is decided in `stats/decision/`."""
    return (
        _no_contest(a, b)
        or _nobody_changed_a_file(a, b)
        or _only_one_changed_a_file(a, b)
        or _only_one_is_clean(a, b)
        or _judges_agree(opinions)
        or _judges_do_not_agree(opinions)
        or _evidence_only(opinions)
    )


def _no_contest(a: Attempt, b: Attempt) -> Verdict | None:
    if absent := sorted(attempt.agent for attempt in (a, b) if not attempt.available):
        return Verdict(result="no_contest", reason=f"Unavailable: {' and '.join(absent)}.")
    return None


def _nobody_changed_a_file(a: Attempt, b: Attempt) -> Verdict | None:
    if a.files or b.files:
        return None
    return Verdict(result="evidence", reason="Neither agent changed a file.")


def _only_one_changed_a_file(a: Attempt, b: Attempt) -> Verdict | None:
    if a.files and b.files:
        return None
    winner = a if a.files else b
    red = [check.name for check in winner.checks if not check.passed]
    checks = "Its checks pass." if winner.checks else "No check ran."
    if red:
        checks = f"It fails {the_checks(red)}."
    reason = f"Only {winner.agent} changed a file, so it wins by default. {checks}"
    return Verdict(result="win", winner=winner.agent, rule=1, reason=reason)


def _only_one_is_clean(a: Attempt, b: Attempt) -> Verdict | None:
    if not (a.checks or b.checks) or bool(faults(a, b)) == bool(faults(b, a)):
        return None
    winner, loser = (b, a) if faults(a, b) else (a, b)
    reason = (
        f"Only the patch of {winner.agent} is clean: {loser.agent} {' and '.join(faults(loser, winner))}."
    )
    return Verdict(result="win", winner=winner.agent, rule=2, reason=reason)


def _judges_agree(opinions: Sequence[Opinion]) -> Verdict | None:
    picks = {hearing.pick for opinion in opinions for hearing in opinion.hearings}
    if _why_undecided(opinions) or len(picks) > 1 or TIE in picks:
        return None
    (winner,) = picks
    return Verdict(
        result="win", winner=winner, rule=3, reason=f"Every judge picked {winner}, in both orders."
    )


def _judges_do_not_agree(opinions: Sequence[Opinion]) -> Verdict | None:
    if _why_undecided(opinions):
        return None
    if flipped := [opinion.judge for opinion in opinions if opinion.flipped]:
        reason = f"The pick of {some(flipped)} changed when the patches swapped places."
    elif all(opinion.pick == TIE for opinion in opinions):
        reason = "Every judge called it a tie."
    else:
        reason = f"The judges split: {some(f'{opinion.judge} says {opinion.pick}' for opinion in opinions)}."
    return Verdict(result="tie", rule=4, reason=reason)


def _evidence_only(opinions: Sequence[Opinion]) -> Verdict:
    return Verdict(
        result="evidence", rule=5, reason=f"The checks did not decide, and {_why_undecided(opinions)}."
    )


def _why_undecided(opinions: Sequence[Opinion]) -> str | None:
    if not opinions:
        return "there are no judges"
    if silent := [o.judge for o in opinions if any(hearing.pick is None for hearing in o.hearings)]:
        return f"{some(silent)} gave no decision"
    if len(opinions) == 1 and len(opinions[0].own) == 1:
        return f"the only judge, {opinions[0].judge}, is the CLI that made one of the patches"
    return None


def faults(attempt: Attempt, rival: Attempt) -> list[str]:
    """What keeps a patch from being clean. An excused check that both leave red is no fault."""
    red_for_rival = {check.name for check in rival.checks if not check.passed}
    counted = [check for check in attempt.checks if not (check.excused and check.name in red_for_rival)]
    red = [check.name for check in counted if not check.passed]
    barring = list(dict.fromkeys(flag.kind for flag in attempt.flags if flag.bars))
    found = []
    if red:
        found.append(f"fails {the_checks(red)}")
    if barring:
        found.append(f"is flagged {some(barring)}")
    return found


def with_dissent(opinions: Sequence[Opinion], verdict: Verdict) -> list[Opinion]:
    """The opinions, each marked if its judge picked another result than the verdict."""
    decided = {"win": verdict.winner, "tie": TIE}.get(verdict.result)
    return [o.but(dissent=decided is not None and o.pick not in (None, decided)) for o in opinions]


def race_winner(duels: Sequence[Duel]) -> str | None:
    """The agent that wins all of its duels."""
    for candidate in {duel.winner for duel in duels}:
        if candidate and all(duel.winner == candidate for duel in duels if candidate in duel.agents):
            return candidate
    return None
