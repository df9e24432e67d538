"""Which contestant to use: the rules, the sentence and the stopping rule."""

import math
import random
from statistics import fmean

import pytest
from made_up_races import batch, race

from pytest_pairmark.model import Duel
from pytest_pairmark.stats.decision.betting import ANY_GAP, MOSTLY_TIES, Bet, Differences
from pytest_pairmark.stats.decision.comparison import bets_among
from pytest_pairmark.stats.decision.decide import DecisionTally
from pytest_pairmark.stats.decision.matchup import Score
from pytest_pairmark.stats.decision.reason import FileTrial
from pytest_pairmark.stats.standings import standings
from pytest_pairmark.stats.usage import usage

A_WINS, B_WINS, BOTH = {"a": 1, "b": 0}, {"a": 0, "b": 1}, {"a": 1, "b": 1}
A_IS_CHEAP = {"a": {"cost_usd": 0.41}, "b": {"cost_usd": 1.0}}
NO_SOLUTION = {"solved": False}
AWAY = {"solved": False, "status": "unavailable"}


def decide(*stretches, **options):
    return standings(batch(*stretches), **options).decision


def answer(*stretches, **options):
    decision = decide(*stretches, **options)
    return decision.state, decision.agent


def raced_until_decided(*stretches, stored=False):
    """The stopping rule, once it has been offered all of these tasks."""
    races = batch(*stretches)
    scores = [{each.agent: Score.of([each]) for each in race.attempts if stored} for race in races]
    tally = DecisionTally(planned=scores)
    for each in races:
        tally.add([each])
    return tally


@pytest.mark.parametrize(
    ("stretches", "expected"),
    [
        ([(4, A_WINS)], ("undecided", None)),
        ([(5, A_WINS)], ("safe", "a")),
        ([(7, A_WINS)], ("safe", "a")),
        ([(8, A_WINS)], ("better", "a")),
        ([(8, B_WINS), (90, BOTH)], ("better", "b")),
        ([(2, B_WINS), (1, A_WINS), (45, BOTH)], ("safe", "b")),
        ([(20, A_WINS), (20, B_WINS)], ("undecided", None)),
        ([(40, BOTH)], ("safe", "a")),
        ([(39, A_IS_CHEAP)], ("undecided", None)),
        ([(40, A_IS_CHEAP)], ("cheaper", "a")),
        ([(200, {"a": {"cost_usd": 1.0}, "b": {"cost_usd": 1.0}})], ("safe", "a")),
    ],
)
def test_the_state(stretches, expected):
    assert answer(*stretches) == expected


def test_the_sentence_gives_both_rates_a_bound_the_cost_and_the_time():
    def spending(a, b):
        return {
            "a": {"solved": a, "cost_usd": 0.61, "seconds": 180},
            "b": {"solved": b, "cost_usd": 0.58, "seconds": 300},
        }

    stretches = [(5, spending(True, False)), (1, spending(False, True)), (25, spending(True, True))]
    assert decide(*stretches, (10, spending(False, False))).reason == (
        "Use a. It solved 73% of 41 tasks and b 63%; at worst it is 6 points behind. "
        "It costs $0.61 a task against $0.58, and takes 3 minutes against 5."
    )
    assert decide((10, B_WINS), (30, BOTH)).reason == (
        "Use b. It solved 100% of 40 tasks and a 75%; at worst it is 8 points ahead."
    )


def test_while_undecided_it_gives_the_best_guess_its_worst_case_and_what_would_settle_it():
    decision = decide((3, A_WINS), (7, BOTH))
    assert decision.reason == (
        "Undecided after 10 tasks. The best guess is a. It solved 100% of 10 tasks and b 70%; "
        "at worst it is 17 points behind. About 3 more tasks would settle it."
    )
    assert (decision.best_guess, decision.rival, decision.claim) == ("a", "b", "better")
    assert (decision.tasks_to_settle, round(decision.behind_at_worst, 1)) == (3, 0.2)
    assert decide((5, BOTH)).tasks_to_settle == 35
    assert "would not settle it" in decide((5, BOTH), margin=0).reason
    assert "has no rival" in decide((5, {"a": 1})).reason


def test_a_much_cheaper_agent_that_is_about_as_good_is_the_best_guess():
    decision = decide((29, A_IS_CHEAP), (1, A_IS_CHEAP | {"a": NO_SOLUTION | {"cost_usd": 0.41}}))
    assert (decision.state, decision.best_guess, decision.claim) == ("undecided", "a", "cheaper")
    assert (decision.saving, decision.cost_unit) == (pytest.approx(0.59), "usd")


@pytest.mark.parametrize(
    ("b", "named"),
    [
        ({"cost_usd": 0.99, "seconds": 99}, "b"),
        ({"cost_usd": 1.01, "seconds": 1}, "a"),
        ({"cost_usd": 1.0, "seconds": 5}, "b"),
        ({"seconds": 5}, "b"),
        ({"seconds": 20}, "a"),
    ],
)
def test_of_several_that_are_safe_it_names_the_cheaper_or_else_the_faster(b, named):
    assert answer((45, {"a": {"cost_usd": 1.0, "seconds": 10}, "b": b})) == ("safe", named)


@pytest.mark.parametrize("solved", [0, 3])
def test_nobody_is_recommended_who_solved_next_to_nothing(solved):
    neither = {name: fields | NO_SOLUTION for name, fields in A_IS_CHEAP.items()}
    decision = decide((60, neither), (solved, A_IS_CHEAP))
    assert (decision.state, decision.best_guess, decision.tasks_too_alike) == ("undecided", None, True)
    assert "nobody solved enough" in decision.reason


def test_it_says_when_the_tasks_cannot_tell_the_agents_apart():
    decision = decide((30, BOTH), (18, {"a": 0, "b": 0}), (2, A_WINS))
    assert decision.reason.endswith(
        "cannot tell the agents apart: 30 of 50 were solved by all, and 18 by none."
    )
    assert not decide((40, BOTH), (4, B_WINS), (6, A_WINS)).tasks_too_alike


def test_tasks_that_are_lost_to_one_contestant_count_against_it():
    decision = decide((45, A_IS_CHEAP), (20, A_IS_CHEAP | {"a": AWAY}))
    assert (decision.agent, decision.tasks, decision.lost) == ("b", 45, {"a": 20})
    assert "Unavailable: a on 20 tasks" in decision.reason


def test_nobody_gains_from_the_outages_of_a_rival():
    assert answer((45, A_IS_CHEAP), (20, {"a": NO_SOLUTION, "b": AWAY})) == ("safe", "b")
    assert answer((20, {"a": 1, "b": AWAY}), (1, BOTH)) == ("undecided", None)


def test_a_task_is_not_lost_if_another_repeat_was_raced_or_if_all_were_away():
    races = [race("t", {"a": AWAY, "b": 1}), race("t", BOTH, repeat=2), race("u", {"a": AWAY, "b": AWAY})]
    decision = standings(races).decision
    assert (decision.tasks, decision.lost) == (1, {})


@pytest.mark.parametrize(
    ("stretches", "start"),
    [
        ([(8, A_WINS)], "Use a: RULES.md helps."),
        ([(8, B_WINS)], "Use b: RULES.md harms."),
        ([(45, A_IS_CHEAP)], "Use a: RULES.md makes no difference of over 10 points."),
        ([(6, A_WINS)], "Use a: RULES.md makes no difference for the worse of over 10 points."),
        ([(6, B_WINS)], "Use b: RULES.md makes no difference for the better of over 10 points."),
        ([(2, BOTH)], "Undecided after 2 tasks whether RULES.md helps."),
    ],
)
def test_for_a_file_it_says_what_the_file_does(stretches, start):
    assert decide(*stretches, file=FileTrial("RULES.md", "a", "b")).reason.startswith(start)


def test_a_files_cost_is_given_from_its_side_whoever_is_named():
    reason = decide((45, A_IS_CHEAP), file=FileTrial("RULES.md", "b", "a")).reason
    assert "With RULES.md, it costs $1.00 a task against $0.41." in reason


@pytest.mark.parametrize(
    ("stretches", "ending"),
    [
        ([(60, BOTH)], ("safe", "a", 40)),
        ([(60, A_WINS)], ("better", "a", 8)),
        ([(7, A_WINS)], ("safe", "a", 5)),
    ],
)
def test_it_stops_at_a_safe_pick_unless_better_is_in_reach(stretches, ending):
    tally = raced_until_decided(*stretches)
    decision = tally.decision()
    assert (tally.decided, decision.state, decision.agent, decision.tasks) == (True, *ending)


@pytest.mark.parametrize(
    ("cost", "tasks", "ending"),
    [(0.4, 100, ("cheaper", "a")), (0.4, 40, ("safe", "b")), (0.9, 100, ("safe", "b"))],
)
def test_it_waits_for_a_rival_that_costs_clearly_less_while_the_tasks_last(cost, tasks, ending):
    both = {"a": {"cost_usd": cost}, "b": {"cost_usd": 1.0}}
    decision = raced_until_decided((1, both | {"a": both["a"] | NO_SOLUTION}), (tasks, both)).decision()
    assert (decision.state, decision.agent) == ending


def test_it_does_not_stop_at_an_answer_that_its_stored_attempts_contradict():
    stretches = [(8, A_WINS), (26, B_WINS)]
    assert raced_until_decided(*stretches).decision().agent == "a"
    assert raced_until_decided(*stretches, stored=True).decision().agent == "b"


def test_nobody_is_named_against_the_tasks_that_it_shares_with_a_rival():
    decision = decide((10, A_WINS), (10, {"b": 1, "c": 0}), (5, {"a": 0, "c": 1}))
    assert decision.agent is None


def test_one_attempt_without_a_cost_makes_the_cost_per_solved_an_estimate():
    a, b = standings(batch((9, A_IS_CHEAP), (1, A_IS_CHEAP | {"a": {}}))).agents
    assert (a.cost_per_solved, a.cost_estimated, a.cost_unreported) == (pytest.approx(0.41), True, 1)
    assert (b.cost_estimated, b.cost_unreported) == (False, 0)


def test_scripted_contestants_and_estimates_are_labelled():
    cheap = {"a": {"cost_usd": 0.5, "kind": "command"}, "b": {"cost_usd": 1.0, "cost_estimated": True}}
    decision = decide((50, cheap))
    assert decision.agent == "a"
    assert decision.reason.startswith("Use a (command).")
    assert "costs $0.50 a task against an estimated $1.00" in decision.reason


def test_the_forecast_is_the_number_of_such_tasks_that_decide():
    pattern = [(3, A_WINS), (1, B_WINS), (6, BOTH)]
    rounds = math.ceil(standings(batch(*pattern)).evidence.tasks_needed / 10)
    assert answer(*pattern * rounds) == ("undecided", None)
    assert answer(*pattern * (rounds + 1)) == ("safe", "a")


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
        race("t", {"a": 1, "b": AWAY}),
        race("t", {"a": 1, "b": NO_SOLUTION | {"interrupted": True}}),
        race("t", A_WINS, outcome="error", assessed=False),
    ],
)
def test_what_was_no_fair_test_of_solving_counts_nowhere(unfair):
    result = standings([unfair])
    assert (result.decision.tasks, result.evidence) == (0, None)
    assert [agent.tasks for agent in result.agents] == [0, 0]


def tokens(cli, count, model=None):
    return {"cli": cli, "model": model, "context_tokens": count, "output_tokens": 0}


@pytest.mark.parametrize(
    ("a", "b", "unit"),
    [
        (tokens("codex", 10), tokens("codex", 40), "tokens"),
        (tokens("codex", 10), tokens("claude", 40), None),
        (tokens("codex", 10, "big"), tokens("codex", 40, "big"), "tokens"),
        (tokens("codex", 10, "big"), tokens("codex", 40, "mini"), None),
        (tokens("codex", 10, "big"), tokens("codex", 40), None),
        (tokens(None, 10), tokens(None, 40), None),
        (tokens("codex", 10) | {"cost_usd": 9.0}, tokens("codex", 40), "tokens"),
        (tokens("codex", 40) | {"cost_usd": 1.0}, tokens("codex", 10) | {"cost_usd": 4.0}, "usd"),
        ({"cost_usd": 1.0}, {}, None),
        ({"cost_usd": -1.0}, {"cost_usd": 1.0}, None),
    ],
)
def test_cost_is_money_or_else_tokens_within_one_model(a, b, unit):
    result = standings(batch((50, {"a": a, "b": b})))
    (pair,) = result.pairs
    assert (pair.cost_unit, pair.cost_ratio) == (unit, 0.25 if unit else None)
    assert result.decision.state == ("cheaper" if unit else "safe")


@pytest.mark.parametrize("dear", [12.0, 25.0])
def test_cheaper_on_most_tasks_is_not_enough_when_a_few_cost_far_more(dear):
    assert answer((95, A_IS_CHEAP), (5, A_IS_CHEAP | {"a": {"cost_usd": dear}}))[0] == "safe"


def test_a_few_unreported_costs_are_borne_and_many_are_not():
    silent = A_IS_CHEAP | {"a": {}}
    assert answer((60, A_IS_CHEAP), (2, silent)) == ("cheaper", "a")
    assert answer((60, A_IS_CHEAP), (20, silent))[0] == "safe"


def test_the_margin_says_how_much_less_the_cheaper_may_solve():
    stretches = [(3, A_IS_CHEAP | {"a": NO_SOLUTION | {"cost_usd": 0.41}}), (47, A_IS_CHEAP)]
    assert answer(*stretches) == ("safe", "b")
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
    races = batch((8, A_WINS), (6, B_WINS))
    tally = DecisionTally(planned=[{}] * len(races))
    for each in races:
        tally.add([each])
    result = standings(races[::-1], stopping_rule=tally)
    assert result.decision == tally.decision()
    assert (result.decision.agent, result.decision.tasks, result.agents[0].tasks) == ("a", 8, 14)
    assert standings(races).decision.state == "undecided"


def test_the_tally_drops_a_contestant_and_ignores_what_it_still_does():
    tally = DecisionTally()
    for each in batch((10, BOTH | {"c": 0}), (20, {"a": 0, "b": 0, "c": 1})):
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
        for_b = "safe" if high <= 0.1 else "undecided"
        assert state == ("better" if low >= 0 else "cheaper" if low >= -0.1 else for_b)
    assert len(states) == 4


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
@pytest.mark.parametrize("stakes", [ANY_GAP, MOSTLY_TIES])
def test_a_bet_is_fair_where_the_true_mean_is_its_level(level, stakes):
    """The property on which every guarantee rests: the expected wealth does not grow."""
    bet = Bet(level, 20, stakes)
    before = Differences().plus(1, 3).plus(-0.5, 2)
    chances = {1: 0.2 + level / 2, -1: 0.2 - level / 2, 0: 0.6}
    after = sum(chance * before.plus(value, 1).evidence(bet) for value, chance in chances.items())
    assert after == pytest.approx(before.evidence(bet))
    assert Differences().evidence(bet) == pytest.approx(1)


def test_the_shortcut_never_changes_what_is_shown():
    dice = random.Random(2)
    for _ in range(500):
        differences = Differences()
        for value in (-1, -1 / 3, 0, 0.5, 1):
            differences.add(value, dice.randint(1, dice.choice([2, 30])))
        bet = Bet(dice.uniform(-0.9, 0.5), 20, dice.choice([ANY_GAP, MOSTLY_TIES]))
        assert differences.shows(bet) == (differences.evidence(bet) >= 20)


def test_the_evidence_for_solving_more_is_evidence_for_being_within_the_margin():
    """So `better` and `safe` can share one 5%."""
    dice = random.Random(4)
    for _ in range(300):
        differences = Differences()
        for value in (-1, -0.5, 0, 1):
            differences.add(value, dice.randint(0, dice.choice([2, 40])))
        more, within, _ = bets_among(dice.randint(2, 5), dice.choice([0, 0.1, 0.3]))
        assert (
            differences.evidence(within) / within.needed >= differences.evidence(more) / more.needed * 0.999
        )


def test_looking_after_every_task_seldom_names_one_that_is_the_margin_behind():
    dice = random.Random(3)

    def names_one():
        tally = DecisionTally(contestants="ab")
        for _ in range(60):
            shares = {"a": dice.random() < 0.6, "b": fmean(dice.random() < 0.7 for _ in range(3))}
            tally.add_scores([[{name: Score(share) for name, share in shares.items()}]])
        return tally.finding.agent == "a"

    assert sum(names_one() for _ in range(200)) <= 10


def test_usage_is_the_mean_for_a_task_with_an_interval():
    races = batch(*[(1, {"a": {"cost_usd": cost}}) for cost in (1.0, 2.0, 3.0, 6.0)])
    used = usage([*races, race("t0", {"a": {"cost_usd": 1.0}}, repeat=2)])["a"]
    low, high = used.cost_usd.interval
    assert 0 < low < used.cost_usd.mean == 3 < high
    assert used.tokens is None
