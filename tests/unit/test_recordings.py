"""Every recording of a real CLI, read by its adapter."""

import json

import pytest
from sample import RECORDINGS

from pytest_pairmark.agents import CLIS
from pytest_pairmark.agents.records import Records
from pytest_pairmark.model import Agent, Event
from pytest_pairmark.process import Exit

INDEX = json.loads((RECORDINGS / "index.json").read_bytes())["recordings"]
BY_NAME = {entry["stdout"].removesuffix(".jsonl"): entry for entry in INDEX.values()}
ENDINGS = {
    None: ("finished", None),
    "invalid_judge_output": ("finished", None),  # the answer is checked later
    "auth": ("unavailable", "login"),
    "usage_limit": ("unavailable", "usage_limit"),
    "rate_limit": ("unavailable", "outage"),
    "server": ("unavailable", "outage"),
    "network": ("unavailable", "outage"),
    "bad_invocation": ("unavailable", "start"),
    "prompt_not_sent": ("unavailable", "start"),
    "max_turns": ("crashed", None),
    "max_budget": ("crashed", None),
    "killed": ("timed_out", None),
    "hang": ("unavailable", "outage"),  # no model ever answered
}


def replay(name, lines=None, timed_out=None):
    entry, events = BY_NAME[name], []
    cli = CLIS[entry["cli"]](
        Agent(name="x"), lambda kind, text="", **more: events.append(Event(kind=kind, text=text, **more))
    )
    stream = b"".join((RECORDINGS / entry["stdout"]).read_bytes().splitlines(keepends=True)[:lines])
    records = Records(cli.read)
    for start in range(0, len(stream), 1000):
        records(stream[start : start + 1000])
    records.flush()
    stopped = bool(entry["signal"] and entry["truth"]["error_kind"]) if timed_out is None else timed_out
    stderr = (RECORDINGS / entry["stderr"]).read_text() if entry["stderr"] else ""
    return cli.result(Exit(entry["exit_code"], entry["seconds"], stopped), stderr[-800:]), events


@pytest.mark.parametrize("name", BY_NAME)
def test_a_recording_gives_the_indexed_figures_and_status(name):
    result, _ = replay(name)
    expected, truth = BY_NAME[name]["in_stream"], BY_NAME[name]["truth"]
    assert {
        "shell_commands": result.commands,
        "context_read": result.context_tokens,
        "output_tokens": result.output_tokens,
        "cost_usd": result.cost_usd,
    } == pytest.approx(expected)
    assert (result.status, result.cause) == ENDINGS[truth["error_kind"]]
    if truth["judge_json"]:
        assert json.loads(result.summary) == truth["judge_json"]
    elif truth["final_text"]:
        assert result.summary == truth["final_text"]


@pytest.mark.parametrize("cli", CLIS)
def test_all_clis_give_the_same_events_for_the_same_work(cli):
    _, events = replay(f"{cli}/success")
    said = [(event.kind, event.text) for event in events]
    assert ("message", "I will read calc.py.") in said
    assert said.count(("command", "python3 check.py")) == 2
    assert [text for kind, text in said if kind == "edit"] == ["/repo/calc.py", "/repo/test_calc.py"]
    assert any(kind == "output" and "add is broken" in text for kind, text in said)


@pytest.mark.parametrize(
    ("name", "cause"), [("claude/connection_refused", "outage"), ("claude/auth_401", "login")]
)
def test_time_that_runs_out_during_retries_is_no_contest(name, cause):
    result, _ = replay(name, lines=5, timed_out=True)
    assert (result.status, result.cause) == ("unavailable", cause)


def test_a_retry_that_succeeded_does_not_excuse_a_timeout():
    result, _ = replay("codex/stream_cut_then_success", lines=-1, timed_out=True)
    assert result.status == "timed_out"


def test_the_model_is_the_one_that_answered_after_a_fallback():
    first = json.loads((RECORDINGS / "claude/model_fallback.jsonl").read_text().splitlines()[-1])
    result = replay("claude/model_fallback")[0]
    assert result.model in first["modelUsage"]
    assert (result.rerouted, result.asked_model in first["modelUsage"]) == (True, False)
