"""Standings over many runs: who is one contestant, what counts once, and what is compared."""

import pytest
from made_up_races import STARTED, race, run, run_id

from pytest_pairmark.errors import PairmarkError
from pytest_pairmark.stats.pool import pool
from pytest_pairmark.stats.standings import standings_of


def paid(contestant, solved=True, conditions="c1", grader="g1", **fields):
    identities = {"contestant": contestant, "conditions": conditions, "grader": grader}
    return {"solved": solved, "identity": f"{contestant}-{conditions}", "made": STARTED} | identities | fields


def pooled(*runs, names=()):
    return standings_of([each.counted for each in pool(runs, names)], 0.1)


def rates(standings):
    return {agent.agent: agent.solve_rate for agent in standings.agents}


def test_a_renamed_contestant_is_one_under_its_latest_name_and_answers_to_both():
    first = run(1, [race("t1", {"old": paid("A"), "b": paid("B", False)})])
    second = run(2, [race("t2", {"new": paid("A"), "b": paid("B", False)})])
    (pair,) = pooled(first, second, names=["old", "b"]).pairs
    assert (pair.agents, pair.tasks, pair.wins) == (["new", "b"], 2, [2, 0])


def test_two_contestants_under_one_name_stay_apart_and_can_be_compared():
    runs = [run(1, [race("t", {"a": paid("111111aa")})]), run(2, [race("t", {"a": paid("222222bb", False)})])]
    assert rates(pooled(*runs)) == rates(pooled(*runs, names=["a"])) == {"a@111111": 1, "a@222222": 0}
    assert pooled(*runs).pairs[0].solve_difference == 1
    assert rates(pooled(*runs, names=["a@222222"])) == {"a@222222": 0}


def test_two_names_for_one_contestant_are_its_repeats():
    twins = {"x": paid("A"), "y": paid("A", False, made=STARTED.replace(second=9))}
    standings = pooled(run(1, [race("t", twins)]))
    assert (list(rates(standings).values()), standings.pairs) == ([0.5], [])


@pytest.mark.parametrize("cleaned", [False, True])
def test_a_reused_attempt_counts_once_and_one_that_was_paid_again_not_at_all(cleaned):
    reused = paid("A", reused_from=run_id(1))
    attempts = [paid("A"), reused, reused, paid("A", False)]
    runs = [run(number, [race("t", {"a": each})]) for number, each in enumerate(attempts, 1)]
    assert rates(pooled(*runs[cleaned:])) == {"a": 1}


def test_the_newest_grade_wins_and_is_not_compared_with_an_older_graders():
    first = run(1, [race("t", {"a": paid("A"), "b": paid("B", False)})])
    second = run(2, [race("t", {"a": paid("A", False, grader="g2", reused_from=run_id(1))})])
    standings = pooled(first, second)
    assert (rates(standings), standings.pairs) == ({"a": 0, "b": 0}, [])


def test_attempts_of_different_runs_pair_only_under_equal_conditions():
    first = run(1, [race("t1", {"a": paid("A")}), race("t2", {"a": paid("A", conditions="c2")})])
    second = run(2, [race("t1", {"b": paid("B", False)}), race("t2", {"b": paid("B", conditions="c3")})])
    (pair,) = pooled(first, second).pairs
    assert (pair.tasks, pair.solve_difference, pair.wins) == (1, 1, [0, 0])


def test_a_task_under_several_conditions_is_one_unit_under_the_newest():
    runs = [
        run(
            number,
            [race("t", {"a": paid("A", True, f"c{number}"), "b": paid("B", number > 9, f"c{number}")})],
        )
        for number in range(20)
    ]
    standings = pooled(*runs)
    assert (standings.decision.tasks, standings.pairs[0].solve_difference) == (1, 0)


def test_runs_with_no_identities_pool_by_entry_and_a_rejudged_one_adds_nothing():
    won = race("t", {"a": 1, "b": 0})
    runs = [
        run(1, [won]),
        run(2, [won], rejudged_from=run_id(1)),
        run(3, [won], rejudged_from=run_id(2)),
        run(4, [race("t", {"a": 0, "b": 1})]),
    ]
    standings = pooled(*runs)
    assert (rates(standings), standings.pairs[0].ties) == ({"a": 0.5, "b": 0.5}, 1)
    other_model = run(5, [race("t", {"a": {"model": "m2"}})])
    assert len(pooled(*runs, other_model).agents) == 3


def asking(prompt, checks="same"):
    return {"task_fingerprint": f"{prompt} {checks}", "task_parts": {"prompt": prompt, "checks": checks}}


@pytest.mark.parametrize(
    ("earlier", "later", "tasks"),
    [
        ({"t": asking("p")}, {"moved/t": asking("p")}, 1),
        ({"t": asking("p")}, {"moved/t": asking("p", "other checks")}, 1),
        ({"t": asking("p")}, {"t": asking("edited")}, 1),
        ({"t": asking("p")}, {"u": asking("q")}, 2),
        ({"t": asking("p"), "twin": asking("p")}, {"t": asking("p"), "twin": asking("p")}, 2),
        ({"t1": asking("p"), "t2": asking("q")}, {"t2": asking("p"), "t3": asking("q")}, 2),
        ({"t1": asking("p"), "t2": asking("q")}, {"t2": asking("p")}, 2),
    ],
)
def test_a_task_is_known_by_what_it_is(earlier, later, tasks):
    runs = [
        run(number, [race(name, {"a": 1, "b": 0}, **fields) for name, fields in each.items()])
        for number, each in enumerate([earlier, later])
    ]
    assert pooled(*runs).decision.tasks == tasks


def test_a_task_is_lost_only_until_a_later_run_has_attempted_it():
    both = race("t1", {"a": paid("A", conditions="c0"), "b": paid("B", conditions="c0")})
    lost = race("t2", {"a": paid("A", False, status="unavailable", grader=None), "b": paid("B", False)})
    again = race("t2", {"a": paid("A"), "b": paid("B", made=STARTED.replace(second=9))})
    assert pooled(run(1, [both, lost])).decision.lost == {"a": 1}
    standings = pooled(run(1, [both, lost]), run(2, [again]))
    assert (standings.decision.lost, rates(standings)) == ({}, {"a": 1, "b": 0.5})


def test_an_unknown_name_is_refused_with_the_nearest():
    with pytest.raises(PairmarkError, match="did you mean `claude`"):
        pool([run(1, [race("t", {"claude": 1})])], ["cluade"])
