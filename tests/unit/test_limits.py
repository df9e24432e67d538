"""When a usage limit ends, and how long a run waits for it."""

import time
from datetime import datetime
from types import SimpleNamespace

import pytest

from pytest_pairmark.agents.codex.sessions import Session
from pytest_pairmark.agents.resets import reset_in
from pytest_pairmark.model import Event, Race
from pytest_pairmark.plan.coordinator import PlannedRace
from pytest_pairmark.run.limits import UsageLimits

HOUR = 3600
RACE = PlannedRace.model_construct(race=Race(id="t", task="t"), accounts={"a": "login"})


@pytest.fixture
def run():
    """The limits of a run that waits six hours, on a clock that the test sets."""
    run = SimpleNamespace(now=1e9)
    limits = run.limits = UsageLimits(6 * HOUR, clock=lambda: run.now)

    def call_ends(seconds=1, **fields):
        limits.hear(RACE, Event(kind="agent_finished", agent="a", seconds=seconds, **fields))

    def state():
        if refusal := limits.refusal(RACE, "agent", ["a"]):
            return refusal.message
        limit = limits.in_force(RACE, "agent", ["a"])
        return limits.wait(limit) if limit else 0

    run.call_ends, run.state = call_ends, state
    run.limit = lambda retry_at: call_ends(status="unavailable", cause="usage_limit", retry_at=retry_at)
    return run


def test_a_wait_ends_by_the_clock_and_sleeping_on_uses_none_of_it(run):
    run.limit(run.now + HOUR)
    assert run.state() == HOUR + 1
    run.now += 20 * HOUR
    assert run.state() == 0
    run.limit(run.now + 4 * HOUR)
    assert run.state() == 4 * HOUR + 1
    assert run.limits.waits[0].seconds == HOUR + 1


def test_each_limit_has_the_whole_wait_once_a_call_got_through(run):
    for _ in range(3):
        run.limit(run.now + 5 * HOUR)
        run.now += run.state() + 1
        run.call_ends(status="finished")
    assert len(run.limits.waits) == 3


def test_a_limit_that_is_put_off_again_and_again_is_one_limit(run):
    run.limit(run.now + 5 * HOUR)
    run.now += run.state()
    run.limit(run.now + 5 * HOUR)
    assert "It ends at" in run.state()


def test_calls_that_were_under_way_neither_end_nor_repeat_a_wait(run):
    run.limit(run.now + 5 * HOUR)
    run.limit(run.now + 5 * HOUR)
    run.limit(None)
    run.call_ends(status="finished")
    assert run.state() == 5 * HOUR + 1


def test_a_late_reset_is_asked_for_ever_more_slowly_for_a_quarter_of_an_hour(run):
    promised, pauses = run.now, []
    run.limit(promised)
    while not isinstance(pause := run.state(), str):
        pauses.append(pause)
        run.now += pause
        run.limit(promised)
    assert pauses == [2, 4, 8, 16, 32, 64, 128, 256, 512]


def test_a_limit_with_no_known_end_is_not_waited_for(run):
    run.limit(None)
    assert "Its end is not known" in run.state()


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("You have exhausted your capacity on this model. Your quota will reset after 2h3m4s.", 7384),
        ("Quota exceeded. Please retry in 12.5s.", 12.5),
        ("Usage limit reached. It will reset in 1 day 2 hours. To continue", 26 * HOUR),
    ],
)
def test_a_reset_is_read_from_a_span(message, seconds):
    assert reset_in(message) - time.time() == pytest.approx(seconds, abs=5)


def test_codex_names_the_reset_in_local_time_and_without_seconds():
    assert reset_in("or try again at Jan 2nd, 2031 12:05 AM.") == datetime(2031, 1, 2, 0, 6).timestamp()
    assert time.localtime(reset_in("Try again at 6:18 PM."))[3:6] == (18, 19, 0)


@pytest.mark.parametrize("words", ["later", "in 5 moments", "at Feb 31st, 2031 1:00 PM", "in 999999999 days"])
def test_words_that_name_no_time_give_no_reset(words):
    assert reset_in(f"Try again {words}.") is None


@pytest.mark.parametrize(
    ("used", "has_credits", "until"), [(100, True, 2e9), (99, True, None), (100, False, None)]
)
def test_codex_is_on_credits_when_its_plan_is_spent_and_it_has_some(used, has_credits, until):
    limits = {"primary": {"used_percent": used, "resets_at": 2e9}, "credits": {"has_credits": has_credits}}
    session = Session("thread")
    session.read({"type": "event_msg", "payload": {"type": "token_count", "rate_limits": limits}})
    assert session.on_credits_until == until
