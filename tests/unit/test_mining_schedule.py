"""Which commit is mined next."""

from pathlib import Path

from pytest_pairmark.mining.commits import Commit
from pytest_pairmark.mining.prospect import Prospect
from pytest_pairmark.mining.schedule import MOST_FAILURES_IN_A_ROW, Schedule
from pytest_pairmark.proving.unfit import Reason, UnfitTaskError


def schedule_of(count, wanted=1000, **options):
    return Schedule(
        [Commit(Path(), str(number), "", {}, {}) for number in range(count)], [], wanted, **options
    )


def fail(schedule, count):
    for _ in range(count):
        schedule.drop(schedule.next(), Reason.FAILS_AFTER)


def test_no_more_commits_start_than_the_limit_has_room_for():
    schedule = schedule_of(5, wanted=2)
    first, _ = schedule.next(), schedule.next()
    assert schedule.next() is None
    schedule.drop(first, Reason.PASSES_BEFORE)
    assert schedule.next().id == "2"


def test_by_default_a_task_that_wants_review_leaves_room_for_another():
    schedule = schedule_of(5, wanted=1, only_ready=True)
    schedule.keep(schedule.next(), is_ready=False)
    schedule.keep(schedule.next(), is_ready=True)
    assert (schedule.next(), schedule.left) == (None, 3)


def test_by_default_no_worker_idles_until_the_goal_is_reached():
    schedule = schedule_of(5, wanted=1, only_ready=True)
    first, second = schedule.next(), schedule.next()
    schedule.keep(first)
    assert schedule.next() is None
    schedule.keep(second)
    assert (schedule.have, schedule.share_done) == ({"0", "1"}, 1)


def test_the_yield_is_estimated_after_ten_commits_and_again_only_if_it_has_changed_much():
    prospect = Prospect(had=0, others=0)
    assert prospect.update(ready=4, tried=9, left=201) is None
    assert "50 ready tasks or more. That is usually enough" in prospect.update(ready=5, tried=10, left=200)
    assert prospect.update(ready=9, tried=20, left=190) is None
    assert "about 21 ready tasks. That can never be" in prospect.update(ready=10, tried=100, left=110)


def test_twenty_candidates_can_never_be_enough_unless_other_repos_add_theirs():
    assert "at most 20 tasks. That can never be enough" in Prospect(had=0, others=0).at_most(20)
    assert Prospect(had=0, others=30).at_most(20) is None


def test_it_gives_up_only_after_failures_with_no_working_commit_between():
    schedule = schedule_of(1000)
    fail(schedule, MOST_FAILURES_IN_A_ROW - 1)
    schedule.keep(schedule.next())
    fail(schedule, MOST_FAILURES_IN_A_ROW - 1)
    schedule.drop(schedule.next(), Reason.PASSES_BEFORE)
    fail(schedule, MOST_FAILURES_IN_A_ROW)
    assert (schedule.has_given_up, schedule.next()) == (True, None)


def test_it_has_not_given_up_where_no_commit_is_left():
    schedule = schedule_of(MOST_FAILURES_IN_A_ROW)
    fail(schedule, MOST_FAILURES_IN_A_ROW)
    assert not schedule.has_given_up


def test_commits_to_try_alone_do_not_wait_for_the_end_of_the_history():
    schedule = schedule_of(1000)
    while commit := schedule.next():
        schedule.try_alone(commit, UnfitTaskError(Reason.FLAKY))
    assert len(schedule.take_failed()) == 10
    assert schedule.next().id == "10"


def test_too_few_tasks_ask_for_another_repo_only_once_this_one_is_used_up():
    prospect = Prospect(had=0, others=0)
    assert prospect.outcome(12, untried=0, is_at_limit=True).endswith("`pairmark mine --repo PATH`.")
    limited = prospect.outcome(12, untried=298, is_at_limit=True)
    assert limited.endswith("`--limit`, or with none. Not tried yet: 298 commits.")


def test_a_call_that_was_stopped_does_not_blame_the_limit():
    schedule = schedule_of(300)
    schedule.keep(schedule.next())
    stopped = Prospect(had=0, others=0).outcome(1, schedule.left, is_at_limit=schedule.is_at_limit)
    assert stopped.endswith("Run this again to go on. Not tried yet: 299 commits.")
