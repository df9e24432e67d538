"""Two graded attempts → Duel: ask the judges where that can matter, confirm by a swap, and decide."""

from collections.abc import Callable

from ..errors import PairmarkError
from ..model import Attempt, Duel, Task, Verdict
from ..step.hooks import Hooks
from ..verdict import decide, with_dissent
from .judge_runner import JudgeRunner


def judge_duel(
    task: Task,
    a: Attempt,
    b: Attempt,
    brief: str,
    *,
    judges: JudgeRunner,
    hooks: Hooks,
    keep_answers: Callable[[Duel], None],
) -> Duel:
    """`keep_answers` is given the undecided duel after each round of answers, which may have cost money."""
    duel = Duel(agents=[a.agent, b.agent], attempts=[a, b])
    if _asks_judges(task, decide(a, b)):
        judges.recorder.emit("phase", "judges")
        papers = judges.papers([a, b], brief)
        duel = duel.but(opinions=judges.opinions([a, b], papers), ballot_cut=papers.cut)
        keep_answers(duel)
        # Only opinions that would decide the duel by rule 3 need the swap that confirms them.
        if decide(a, b, duel.opinions).rule == 3:
            duel = duel.but(opinions=judges.swapped(papers, duel.opinions))
            keep_answers(duel)
    by_rules = decide(a, b, duel.opinions)
    verdict = by_rules if by_rules.result == "no_contest" else _verdict_of_hooks(duel, hooks)
    overruled = verdict != by_rules
    return duel.but(
        result=verdict.result,
        winner=verdict.winner,
        reason=verdict.reason,
        rule=None if overruled else verdict.rule,
        decided_by="hook" if overruled else "rules",
        opinions=with_dissent(duel.opinions, verdict),
    )


def _asks_judges(task: Task, without_judges: Verdict) -> bool:
    """Judges need two patches, which is where rule 2 or, with no opinion yet, rule 5 applies."""
    if not task.judges:
        return False
    checks_decided = without_judges.rule == 2
    undecided = without_judges.rule == 5
    return undecided or (checks_decided and task.judging == "always")


def _verdict_of_hooks(duel: Duel, hooks: Hooks) -> Verdict:
    verdict = hooks.one("verdict", Verdict, duel=duel)
    possible_winners = duel.agents if verdict.result == "win" else [None]
    if verdict.winner not in possible_winners:
        raise PairmarkError(
            f"pytest_pairmark_verdict gave `{verdict.result}` with the winner `{verdict.winner}`: "
            f"a win names {' or '.join(duel.agents)}, and any other result names nobody"
        )
    return verdict
