"""Many workers, here and elsewhere."""

from collections import Counter

import pytest
from remote import socket_worker
from sample import FIX, WRONG, answer, fingerprint, prefers, say

from pytest_pairmark.store import Store


@pytest.mark.thorough
def test_sixteen_races_under_eight_workers_need_no_lock_in_the_users_git(repo):
    repo.task(repeat=16)
    for lock in ("config.lock", "index.lock"):
        (repo.path / ".git" / lock).touch()
    before = fingerprint(repo.path)
    repo.pytest("races", "-n8").assert_outcomes(passed=16)
    assert fingerprint(repo.path) == before
    assert (len(Store(repo.path).ids()), len(repo.run.races)) == (1, 16)


@pytest.mark.thorough
def test_workers_give_the_verdicts_of_a_serial_run(repo):
    repo.task(
        {"a": FIX, "b": f"{FIX}; touch x", "c": WRONG},
        {"first": say(answer("A")), "x": prefers("a/x")},
        repeat=3,
    )

    def verdicts(*workers):
        repo.pytest("races", "--pairmark-seed=9", *workers)
        return [
            (
                race.id,
                [a.tree for a in race.attempts],
                duel.headline,
                [(o.order, o.pick) for o in duel.opinions],
            )
            for race in repo.run.races
            for duel in race.duels
        ]

    assert verdicts("-n2") == verdicts()


@pytest.mark.thorough
def test_races_are_spread_evenly_among_other_tests(repo):
    repo.conftest(
        "import os\ndef pytest_pairmark_brief():\n"
        "    print(os.getpid(), file=open(os.environ['OUTSIDE'] + '/workers', 'a'))"
    )
    repo.write(
        {"test_many.py": "import pytest\n@pytest.mark.parametrize('n', range(40))\ndef test(n): assert 1"}
    )
    repo.task({"a": FIX}, repeat=4)
    repo.pytest("--pairmark", "-n2").assert_outcomes(passed=44)
    assert list(Counter(repo.note("workers")).values()) == [2, 2]


@pytest.mark.thorough
def test_a_remote_worker_gets_the_base_and_sends_everything_back(repo):
    repo.task(
        {"a": f"grep newer notes.txt && grep dirty new && {FIX}", "b": WRONG}, {"j": prefers("42")}, repeat=2
    )
    repo.commit()
    clone = repo.outside / "clone"
    repo.git("clone", "--quiet", ".", clone)
    repo.commit({"notes.txt": "newer than the clone"})
    repo.write({"new": "dirty"})
    with socket_worker(clone) as worker:
        result = repo.pytest("--pairmark", "-d", worker)
    result.assert_outcomes(passed=2)
    race = repo.run.races[1]
    assert (race.winner, (clone / ".pairmark").exists()) == ("a", False)
    assert "+42" in repo.stored(race.duels[0].opinions[0].ballot)
    assert repo.pairmark("apply", "a", "--race", "task[2]").ret == 0
    assert repo.read("answer") == "42\n"
