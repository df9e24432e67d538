"""No contest and the five rules."""

import itertools
import random

import pytest

from pytest_pairmark.model import Attempt, CheckResult, Duel, FileChange, Flag, Hearing, Opinion
from pytest_pairmark.verdict import decide, race_winner, with_dissent

BOOLEANS = (True, False)
PICKS = ("a", "b", "tie", None)


def attempt(name, changed=True, passing=True, flagged=False, **fields):
    return Attempt(
        agent=name,
        files=[FileChange(path="x")] * changed,
        flags=[Flag("tests-touched"), *[Flag("check-config", bars=True)] * flagged],
        **{"checks": [CheckResult("passed" if passing else "failed", name="test")], **fields},
    )


def opinions(*picks):
    return [Opinion(judge=f"judge{number}", pick=pick) for number, pick in enumerate(picks)]


def as_published(a, b, picks):
    """The rules again, from their published wording. A side is (changed, passing, flagged)."""
    clean = [side[1] and not side[2] for side in (a, b)]
    if not a[0] and not b[0]:
        return "evidence", None, None
    if a[0] != b[0]:
        return "win", "a" if a[0] else "b", 1
    if clean[0] != clean[1]:
        return "win", "a" if clean[0] else "b", 2
    if set(picks) in ({"a"}, {"b"}):
        return "win", picks[0], 3
    return ("tie", None, 4) if picks and None not in picks else ("evidence", None, 5)


def test_every_combination_of_changed_passing_flagged_and_opinions():
    sides = list(itertools.product(BOOLEANS, repeat=3))
    panels = [picks for size in range(4) for picks in itertools.product(PICKS, repeat=size)]
    for a, b, picks in itertools.product(sides, sides, panels):
        verdict = decide(attempt("a", *a), attempt("b", *b), opinions(*picks))
        assert (verdict.result, verdict.winner, verdict.rule) == as_published(a, b, picks), (a, b, picks)


def test_swapping_the_agents_swaps_the_verdict():
    dice, other = random.Random(7), {"a": "b", "b": "a", "tie": "tie", None: None}
    for _ in range(2000):
        first, second = (
            {
                "changed": dice.random() < 0.9,
                "flagged": dice.random() < 0.2,
                "status": dice.choice(["finished"] * 8 + ["timed_out", "unavailable"]),
                "checks": [
                    CheckResult(
                        dice.choice(["passed", "passed", "failed"]), name=name, excused=name == "lint"
                    )
                    for name in ("lint", "test")
                ],
            }
            for _ in range(2)
        )
        picks = dice.choices(PICKS, k=dice.randrange(4))
        one = decide(attempt("a", **first), attempt("b", **second), opinions(*picks))
        two = decide(attempt("a", **second), attempt("b", **first), opinions(*map(other.get, picks)))
        assert (one.result, one.rule, one.winner) == (two.result, two.rule, other[two.winner])


def test_an_unavailable_agent_means_no_contest_even_if_the_rival_is_clean():
    verdict = decide(attempt("a"), attempt("b", changed=False, status="unavailable"), opinions("a"))
    assert (verdict.result, verdict.winner, verdict.rule) == ("no_contest", None, None)


def test_a_win_by_default_says_whether_its_checks_pass():
    assert (
        "It fails the check `test`" in decide(attempt("a", passing=False), attempt("b", changed=False)).reason
    )


def test_rule_2_never_applies_without_checks():
    assert decide(attempt("a", checks=[]), attempt("b", flagged=True, checks=[])).rule == 5


@pytest.mark.parametrize(("second", "rule"), [("a", 3), ("b", 4), ("tie", 4), (None, 5)])
def test_the_swap_must_confirm_a_pick(second, rule):
    confirmed = Opinion(judge="j", pick="a", swap=Hearing(pick=second), flipped=second in ("b", "tie"))
    assert decide(attempt("a"), attempt("b"), [confirmed]).rule == rule


@pytest.mark.parametrize(("own", "rule"), [(["a"], 5), (["b"], 5), (["a", "b"], 3), ([], 3)])
def test_a_lone_judge_cannot_decide_if_its_cli_made_exactly_one_patch(own, rule):
    assert decide(attempt("a"), attempt("b"), [Opinion(judge="j", pick="a", own=own)]).rule == rule


@pytest.mark.parametrize(
    ("lint_of_a", "winner", "test_of_b"), [("failed", "a", "failed"), ("passed", "a", "passed")]
)
def test_old_lint_errors_count_only_where_one_patch_mends_them(lint_of_a, winner, test_of_b):
    def checks(lint, test):
        return [CheckResult(lint, name="lint", excused=True), CheckResult(test, name="test")]

    verdict = decide(
        attempt("a", checks=checks(lint_of_a, "passed")), attempt("b", checks=checks("failed", test_of_b))
    )
    assert (verdict.winner, verdict.rule) == (winner, 2)


def test_an_opinion_that_differs_from_the_verdict_is_dissent():
    panel = opinions("a", "b", "tie", None)
    verdict = decide(attempt("a"), attempt("b", passing=False), panel)
    assert [opinion.dissent for opinion in with_dissent(panel, verdict)] == [False, True, True, False]


@pytest.mark.parametrize(("winners", "overall"), [("aab", "a"), ("acb", None), (("a", None, "b"), None)])
def test_a_race_is_won_by_winning_all_duels(winners, overall):
    pairs = [["a", "b"], ["a", "c"], ["b", "c"]]
    assert race_winner([Duel(agents=p, winner=w) for p, w in zip(pairs, winners, strict=True)]) == overall
