"""One duel: ask the judges where that can matter, confirm by a swap, and decide."""

from ..errors import PairmarkError
from ..model import Attempt, Duel, Verdict
from ..verdict import decide, with_dissent
from .bench import Bench
from .panel import Panel


def duel(bench: Bench, a: Attempt, b: Attempt, brief: str) -> Duel:
    task, found = bench.task, Duel(agents=[a.agent, b.agent], attempts=[a, b])
    before_judges = decide(a, b)
    two_patches = before_judges.rule in (2, 5)
    if task.judges and two_patches and (task.judging == "always" or before_judges.rule == 5):
        bench.journal.tell("phase", "judges")
        panel = Panel(bench, [a, b], brief)
        opinions = panel.opinions()
        if decide(a, b, opinions).rule == 3:
            opinions = panel.swapped(opinions)
        found = found.but(opinions=opinions, ballot_cut=panel.papers.cut)
    by_rules = decide(a, b, found.opinions)
    verdict = by_rules if by_rules.result == "no_contest" else _verdict(bench, found)
    return found.but(
        result=verdict.result,
        winner=verdict.winner,
        reason=verdict.reason,
        rule=verdict.rule if verdict == by_rules else None,
        decided_by="rules" if verdict == by_rules else "hook",
        opinions=with_dissent(found.opinions, verdict),
    )


def _verdict(bench: Bench, found: Duel) -> Verdict:
    verdict = bench.hooks.one("verdict", Verdict, duel=found)
    if verdict.winner not in (found.agents if verdict.result == "win" else [None]):
        raise PairmarkError(
            f"pytest_pairmark_verdict gave `{verdict.result}` with the winner `{verdict.winner}`: "
            f"a win names {' or '.join(found.agents)}, and any other result names nobody"
        )
    return verdict
