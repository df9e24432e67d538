"""Runs that meet a usage limit or an outage."""

import json
import signal
import time

import pytest
from remote import socket_worker
from sample import COMMENT, FIX, RECORDINGS, WRONG, prefers, say, wait_until

from pytest_pairmark.store import Store

WAIT = "--pairmark-wait=1h"


def counted(name, work):
    return f'echo x >> "$OUTSIDE/{name}"; echo \'{{"cost_usd": 1}}\' > "$PAIRMARK_RESULT"; {work}'


def limited(name, work=FIX, seconds=3, fields='"cause": "usage_limit", "cost_usd": 1'):
    """A command whose first call leaves a file in its tree, and starts a limit of some seconds."""
    until = f'"$OUTSIDE/{name}-until"'
    result = f'{{"status": "unavailable", {fields}, "retry_at": \'$(cat {until})\'}}'
    start = f"[ -e {until} ] || {{ echo $(($(date +%s) + {seconds} + 1)) > {until}; touch half-done; }}"
    refuse = f"[ $(date +%s) -lt $(cat {until}) ] && echo '{result}' > $PAIRMARK_RESULT && exit 75"
    return counted(name, f"{start}; {refuse}; {work}")


def calls(repo, *names):
    return [len(repo.note(name)) for name in names]


def test_a_cut_off_attempt_is_made_again_from_the_start_and_its_rival_is_not(repo):
    repo.conftest(
        "import os\n\ndef pytest_pairmark_event(event):\n    if event.kind == 'waiting':\n"
        "        print(event.retry_at, event.text, file=open(os.environ['OUTSIDE'] + '/events', 'a'))\n"
    )
    race = repo.race({"a": limited("a"), "b": counted("b", WRONG)}, (), WAIT)
    assert (race.outcome, race.winner, calls(repo, "a", "b")) == ("passed", "a", [2, 1])
    assert [file.path for file in race.attempt("a").files] == ["answer"]
    (wait,) = repo.run.waits
    assert (wait.name, wait.race, wait.until.timestamp()) == ("a", "task", int(repo.note("a-until")[0]) + 1)
    (event,) = repo.note("events")
    assert event.startswith(f"{wait.until.timestamp()} a met a usage limit in task")
    assert repo.run.cost_usd == 3


def test_past_the_wait_the_run_stops_and_says_how_to_go_on(repo):
    repo.task(
        {"a": limited("a", seconds=7200, fields='"detail": "spent"'), "b": counted("b", WRONG)}, repeat=3
    )
    result = repo.pytest("races", WAIT)
    result.assert_outcomes(errors=3)
    result.stdout.fnmatch_lines(["*It ends at *:* and --pairmark-wait is 1h 00m*", "*--pairmark-resume *"])
    assert (calls(repo, "a", "b"), repo.run.waits) == ([1, 1], [])
    (repo.outside / "a-until").write_text("0")
    repo.pytest("races", "--pairmark-resume=last").assert_outcomes(passed=3)
    assert calls(repo, "a", "b") == [4, 3]


def test_a_spent_cap_ends_a_wait_before_it_begins(repo):
    race = repo.race(
        {"a": limited("a", seconds=600), "b": counted("b", FIX)}, (), WAIT, "--pairmark-max-cost=2"
    )
    assert (race.stop_reason, calls(repo, "a", "b"), repo.run.waits) == ("cap_reached", [1, 1], [])


@pytest.mark.thorough
def test_a_judge_is_waited_for_and_its_colleague_is_not_asked_again(repo):
    judges = {"late": limited("late", prefers("remark")), "prompt": counted("prompt", prefers("remark"))}
    race = repo.race({"a": FIX, "b": f"{FIX}; {COMMENT}"}, judges, WAIT)
    assert (race.winner, calls(repo, "late", "prompt")) == ("b", [3, 2])
    assert [(wait.role, wait.name) for wait in repo.run.waits] == [("judge", "late")]


def test_a_judge_whose_limit_outlasts_the_wait_is_not_called_again(repo):
    repo.task({"a": FIX, "b": f"{FIX}; {COMMENT}"}, {"judge": limited("judge", seconds=600)}, repeat=2)
    repo.pytest("races").assert_outcomes(passed=2)
    assert calls(repo, "judge") == [1]
    assert "judge met a usage limit" in repo.run.races[1].duels[0].opinions[0].reason


def test_entries_that_share_a_login_share_its_limit(repo):
    repo.fake_cli("claude", "true", "usage_limit", 1)
    repo.task(["claude:opus"], file="1", sandboxed=True)
    repo.task(["claude:sonnet"], file="2", sandboxed=True)
    own_login = {"name": "work", "cli": "claude", "env": {"CLAUDE_CONFIG_DIR": str(repo.outside)}}
    repo.task([own_login], file="3", sandboxed=True)
    repo.pytest("races")
    assert [race.stop_reason for race in repo.run.races] == [None, "agent_unavailable", None]


@pytest.mark.parametrize("allowed", [False, True])
def test_claude_goes_on_into_paid_extra_usage_only_when_told_to(repo, allowed):
    plan = {"status": "rejected", "isUsingOverage": True, "resetsAt": int(time.time()) + 7200}
    sign = say({"type": "rate_limit_event", "rate_limit_info": plan})
    repo.fake_cli("claude", f"{sign}; sleep {0 if allowed else 50}; {FIX}")
    flags = ["--pairmark-extra-usage"] if allowed else []
    (attempt,) = repo.race(["claude"], (), *flags, sandboxed=True).attempts
    expected = (None, None, True) if allowed else ("usage_limit", plan["resetsAt"], False)
    assert (attempt.cause, attempt.retry_at, bool(attempt.files)) == expected
    assert attempt.extra_usage


@pytest.mark.parametrize(("lines", "status"), [(5, "timed_out"), (6, "unavailable")])
def test_time_that_runs_out_on_a_silent_provider_is_no_loss_but_in_a_command_it_is(repo, lines, status):
    repo.fake_cli("codex", f"head -n {lines} {RECORDINGS}/codex/success.jsonl; sleep 50")
    (attempt,) = repo.race(["codex"], timeouts={"agent": 2}).attempts
    assert attempt.status == status


@pytest.mark.parametrize(
    ("cause", "failures", "tries", "outcome"),
    [("outage", 2, 3, "passed"), ("outage", 9, 3, "error"), ("login", 9, 1, "error")],
)
def test_a_comparison_tries_again_after_an_outage_but_not_for_ever(repo, cause, failures, tries, outcome):
    result = json.dumps({"status": "unavailable", "cause": cause})
    fail = f"[ $(wc -l < $OUTSIDE/a) -le {failures} ] && echo '{result}' > $PAIRMARK_RESULT && exit 75"
    agents = {"a": counted("a", f"{fail}; {FIX}"), "b": counted("b", WRONG)}
    race = repo.race(agents, (), "--pairmark-until-decided")
    assert (race.outcome, calls(repo, "a", "b")) == (outcome, [tries, 1])


@pytest.mark.thorough
def test_compare_waits_by_default_on_every_worker_and_says_until_when(repo):
    for name in "wxyz":
        repo.task({"a": limited("a", seconds=6), "b": counted("b", WRONG)}, file=name, prompt=name)
    result = repo.pairmark("compare", "a", "b", "--yes", "-n", "2")
    result.stdout.fnmatch_lines(["*a met a usage limit in *. Waiting until ??:?? *"])
    assert ({race.winner for race in repo.run.races}, calls(repo, "b")) == ({"a"}, [4])
    assert calls(repo, "a")[0] <= 6


@pytest.mark.thorough
def test_a_remote_worker_waits_and_sends_the_attempt_that_counts(repo):
    repo.task({"a": limited("a"), "b": counted("b", WRONG)})
    repo.commit()
    clone = repo.outside / "clone"
    repo.git("clone", "--quiet", ".", str(clone))
    with socket_worker(clone) as worker:
        repo.pytest("--pairmark", "-d", worker, WAIT).assert_outcomes(passed=1)
    patch = repo.stored(repo.run.races[0].attempt("a").patch)
    assert ("+42" in patch, "half-done" in patch, calls(repo, "a", "b")) == (True, False, [2, 1])


@pytest.mark.parametrize("workers", [[], pytest.param(["-n", "1"], marks=pytest.mark.thorough)])
def test_ctrl_c_during_a_wait_loses_nothing(repo, workers):
    repo.task({"a": limited("a", seconds=600), "b": counted("b", WRONG)})
    child = repo.start("races", WAIT, *workers)
    wait_until(lambda: "Waiting until" in "".join(repo.note("pytest.log")), "the wait")
    assert len(Store(repo.path).load().waits) == 1
    child.send_signal(signal.SIGINT)
    assert child.wait(60) == pytest.ExitCode.INTERRUPTED
    assert 0 < repo.run.waits[0].seconds < 100
    (repo.outside / "a-until").write_text("0")
    repo.pytest("races", "--pairmark-resume=last").assert_outcomes(passed=1)
    assert (calls(repo, "a", "b"), len(repo.run.waits)) == ([2, 1], 1)
