"""Which contestant to use: the rules, the sentence and the stopping rule."""

import math
import random
from statistics import fmean

import pytest
from made_up_races import batch, race

from pytest_pairmark.model import Duel
from pytest_pairmark.stats.decision.betting import Differences
from pytest_pairmark.stats.decision.decide import DecisionTally
from pytest_pairmark.stats.decision.matchup import Score
from pytest_pairmark.stats.standings import standings
from pytest_pairmark.stats.usage import usage

A_WINS, B_WINS, BOTH = {"a": 1, "b": 0}, {"a": 0, "b": 1}, {"a": 1, "b": 1}
A_IS_CHEAP = {"a": {"cost_usd": 0.41}, "b": {"cost_usd": 1.0}}
NO_SOLUTION = {"solved": False}


def decide(*stretches, **options):
    return standings(batch(*stretches), **options).decision


def answer(*stretches, **options):
    decision = decide(*stretches, **options)
    return decision.state, decision.agent


@pytest.mark.parametrize(
    ("stretches", "expected"),
    [
        ([(7, A_WINS)], ("undecided", None)),
        ([(8, A_WINS)], ("better", "a")),
        ([(8, B_WINS), (90, BOTH)], ("better", "b")),
        ([(20, A_WINS), (20, B_WINS)], ("undecided", None)),
        ([(200, BOTH)], ("undecided", None)),
        ([(42, A_IS_CHEAP)], ("undecided", None)),
        ([(43, A_IS_CHEAP)], ("cheaper", "a")),
        ([(200, {"a": {"cost_usd": 1.0}, "b": {"cost_usd": 1.0}})], ("undecided", None)),
    ],
)
def test_the_state(stretches, expected):
    assert answer(*stretches) == expected


def test_the_sentences():
    assert decide((64, A_IS_CHEAP)).reason == (
        "Use a: it solves as many as b (within 10 points) at 41% of the cost. 64 tasks."
    )
    assert decide((10, B_WINS), (30, BOTH)).reason == "Use b: it solves more than a, by 25 points. 40 tasks."
    assert decide((3, A_WINS), (7, BOTH)).reason == (
        "Undecided after 10 tasks: a is 30 points ahead of b (95% interval -19 to +71 points), "
        "and at this rate it would take about 14 more tasks."
    )
    assert "level" in decide((5, BOTH)).reason
    assert "at least 8 more tasks" in decide((5, BOTH)).reason
    assert "about 38 more tasks to show that a is as good for less" in decide((5, A_IS_CHEAP)).reason
    assert "has no rival" in decide((5, {"a": 1})).reason


def test_scripted_contestants_and_estimates_are_labelled():
    cheap = {"a": {"cost_usd": 0.5, "kind": "command"}, "b": {"cost_usd": 1.0, "cost_estimated": True}}
    decision = decide((50, cheap))
    assert decision.agent == "a"
    assert decision.reason.startswith("Use a (command):")
    assert "50% of the estimated cost" in decision.reason


def test_the_forecast_is_the_number_of_such_tasks_that_decide():
    pattern = [(3, A_WINS), (1, B_WINS), (6, BOTH)]
    rounds = math.ceil(standings(batch(*pattern)).evidence.tasks_needed / 10)
    assert answer(*pattern * rounds) == ("undecided", None)
    assert answer(*pattern * (rounds + 1)) == ("better", "a")


def test_duels_never_outweigh_solving():
    judged = [Duel(agents=["a", "b"], result="win", winner="b")]
    races = batch((8, A_WINS)) + [race(f"j{n}", {"a": 0, "b": 0}, duels=judged) for n in range(30)]
    result = standings(races)
    assert (result.pairs[0].wins, result.decision.agent) == ([8, 30], "a")


def test_repeats_of_a_task_are_one_unit():
    decision = standings([race("t", A_WINS, repeat=number) for number in range(1, 30)]).decision
    assert (decision.state, decision.tasks) == ("undecided", 1)


@pytest.mark.parametrize(
    "unfair",
    [
        race("t", A_WINS, red=False),
        race("t", {"a": 1, "b": NO_SOLUTION | {"status": "unavailable"}}),
        race("t", {"a": 1, "b": NO_SOLUTION | {"interrupted": True}}),
        race("t", A_WINS, outcome="error", assessed=False),
    ],
)
def test_what_was_no_fair_test_of_solving_counts_nowhere(unfair):
    result = standings([unfair])
    assert (result.decision.tasks, result.evidence) == (0, None)
    assert [agent.tasks for agent in result.agents] == [0, 0]


def tokens(cli, count):
    return {"cli": cli, "context_tokens": count, "output_tokens": 0}


@pytest.mark.parametrize(
    ("a", "b", "unit"),
    [
        (tokens("codex", 10), tokens("codex", 40), "tokens"),
        (tokens("codex", 10), tokens("claude", 40), None),
        (tokens(None, 10), tokens(None, 40), None),
        (tokens("codex", 10) | {"cost_usd": 9.0}, tokens("codex", 40), "tokens"),
        (tokens("codex", 40) | {"cost_usd": 1.0}, tokens("codex", 10) | {"cost_usd": 4.0}, "usd"),
        ({"cost_usd": 1.0}, {}, None),
        ({"cost_usd": -1.0}, {"cost_usd": 1.0}, None),
    ],
)
def test_cost_is_money_or_else_tokens_within_one_cli(a, b, unit):
    result = standings(batch((50, {"a": a, "b": b})))
    (pair,) = result.pairs
    assert (pair.cost_unit, pair.cost_ratio) == (unit, 0.25 if unit else None)
    assert result.decision.agent == ("a" if unit else None)


@pytest.mark.parametrize("dear", [12.0, 25.0])
def test_cheaper_on_most_tasks_is_not_enough_when_a_few_cost_far_more(dear):
    assert answer((95, A_IS_CHEAP), (5, A_IS_CHEAP | {"a": {"cost_usd": dear}})) == ("undecided", None)


def test_a_few_unreported_costs_are_borne_and_many_are_not():
    silent = A_IS_CHEAP | {"a": {}}
    assert answer((60, A_IS_CHEAP), (2, silent)) == ("cheaper", "a")
    assert answer((60, A_IS_CHEAP), (20, silent)) == ("undecided", None)


def test_the_margin_says_how_much_less_the_cheaper_may_solve():
    stretches = [(3, A_IS_CHEAP | {"a": NO_SOLUTION | {"cost_usd": 0.41}}), (47, A_IS_CHEAP)]
    assert answer(*stretches) == ("undecided", None)
    assert answer(*stretches, margin=0.3) == ("cheaper", "a")
    assert answer((300, A_IS_CHEAP), margin=0) == ("undecided", None)


def test_an_idle_contestant_is_dropped_and_its_low_cost_blocks_no_answer():
    decision = decide((70, A_IS_CHEAP | {"idle": NO_SOLUTION | {"cost_usd": 0.0}}))
    assert (decision.state, decision.agent, decision.dropped) == ("cheaper", "a", ["idle"])


@pytest.mark.parametrize(("cost", "dropped"), [(0.1, []), (2.0, ["c"]), (None, ["c"])])
def test_one_that_solves_a_little_less_stays_only_while_it_could_be_the_cheaper_choice(cost, dropped):
    rivals = {"a": {"cost_usd": 1.0}, "b": {"cost_usd": 1.0}}
    misses, solves = (rivals | {"c": {"solved": solved, "cost_usd": cost}} for solved in (False, True))
    assert decide((12, misses), (108, solves)).dropped == dropped


def test_nobody_is_named_over_a_rival_that_it_never_met():
    decision = decide((20, A_WINS), (20, {"b": 1, "c": 0}))
    assert decision.state == "undecided"
    assert "a has no task in common with c" in decision.reason


def test_a_circle_of_wins_names_nobody():
    circle = [(20, A_WINS), (20, {"b": 1, "c": 0}), (20, {"c": 1, "a": 0})]
    assert answer(*circle, (1, dict.fromkeys("abcd", 1))) == ("undecided", None)


def test_the_stored_decision_is_the_one_that_stopped_the_run():
    races = batch((8, A_WINS), (4, B_WINS))
    tally = DecisionTally()
    for each in races:
        tally.add([each])
    result = standings(races[::-1], order=[each.task for each in races])
    assert result.decision == tally.decision()
    assert (result.decision.agent, result.decision.tasks, result.agents[0].tasks) == ("a", 8, 12)
    assert standings(races).decision.state == "undecided"


def test_a_task_that_has_not_ended_holds_back_those_after_it():
    races = batch((12, A_WINS))
    order = [each.task for each in races]
    assert standings(races[:2] + races[3:], order=order).decision.tasks == 2


def test_the_tally_drops_a_contestant_and_ignores_what_it_still_does():
    tally = DecisionTally()
    for each in batch((10, BOTH | {"c": 0}), (30, {"a": 0, "b": 0, "c": 1})):
        tally.add([each])
    assert (tally.decided, tally.dropped) == (False, ["c"])
    for each in batch((10, A_WINS)):
        tally.add([each])
    assert (tally.decision().agent, tally.decision().dropped) == ("a", ["c"])


def test_a_contestant_that_is_yet_to_race_is_not_overlooked():
    tally = DecisionTally(contestants=["a", "b", "late"])
    tally.add(batch((30, A_WINS)))
    assert not tally.decided


def test_the_interval_agrees_with_the_decision():
    dice = random.Random(1)
    states = set()
    for _ in range(40):
        wins, losses, ties = dice.randint(0, 14), dice.randint(0, 6), dice.randint(20, 50)
        outcomes = [(1, 0)] * wins + [(0, 1)] * losses + [(1, 1)] * ties
        tally = DecisionTally(contestants="ab")
        tally.add_scores([[{"a": Score(a, usd=1), "b": Score(b, usd=3)}] for a, b in outcomes])
        low, high = tally.comparison.interval("a", "b")
        state = tally.decision().state
        states.add(state)
        assert low <= (wins - losses) / len(outcomes) <= high
        assert state == ("better" if low >= 0 else "cheaper" if low >= -0.1 else "undecided")
    assert len(states) == 3


def test_the_evidence_ends_at_the_decision_in_few_steps():
    evidence = standings(batch((100, BOTH), (100, B_WINS))).evidence
    assert (evidence.agent, evidence.rival, len(evidence.steps)) == ("b", "a", 30)
    assert (evidence.steps[-1].tasks, evidence.steps[-1].difference) == (200, 0.5)
    assert evidence.steps[0].strength < evidence.needed < evidence.strength


def test_thousands_of_wins_overflow_nothing():
    tally = DecisionTally(contestants="ab")
    tally.add_scores([[{"a": Score(1, 1.0), "b": Score(0, 2.0)}]] * 3000)
    assert math.isfinite(tally.evidence().strength)


@pytest.mark.parametrize("level", [0, -0.1, 0.3])
def test_a_bet_is_fair_where_the_true_mean_is_its_level(level):
    """The property on which every guarantee rests: the expected wealth does not grow."""
    before = Differences().plus(1, 3).plus(-0.5, 2)
    chances = {1: 0.2 + level / 2, -1: 0.2 - level / 2, 0: 0.6}
    after = sum(chance * before.plus(value, 1).evidence(level) for value, chance in chances.items())
    assert after == pytest.approx(before.evidence(level))
    assert Differences().evidence(level) == pytest.approx(1)


def test_the_shortcut_never_changes_what_is_shown():
    dice = random.Random(2)
    for _ in range(500):
        differences = Differences()
        for value in (-1, -1 / 3, 0, 0.5, 1):
            differences.add(value, dice.randint(1, dice.choice([2, 30])))
        level = dice.uniform(-0.9, 0.5)
        assert differences.shows(level, 20) == (differences.evidence(level) >= 20)


def test_looking_after_every_task_seldom_names_one_of_two_equals():
    dice = random.Random(3)

    def names_one():
        tally = DecisionTally(contestants="ab")
        for _ in range(60):
            shares = {"a": dice.random() < 0.7, "b": fmean(dice.random() < 0.7 for _ in range(3))}
            tally.add_scores([[{name: Score(share) for name, share in shares.items()}]])
        return tally.decided

    assert sum(names_one() for _ in range(200)) <= 10


def test_usage_is_the_mean_for_a_task_with_an_interval():
    races = batch(*[(1, {"a": {"cost_usd": cost}}) for cost in (1.0, 2.0, 3.0, 6.0)])
    used = usage([*races, race("t0", {"a": {"cost_usd": 1.0}}, repeat=2)])["a"]
    low, high = used.cost_usd.interval
    assert 0 < low < used.cost_usd.mean == 3 < high
    assert used.tokens is None
