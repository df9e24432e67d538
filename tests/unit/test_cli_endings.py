"""Whose doing an ending is, for each CLI. The records have the shapes of the recordings."""

import json
import time

import pytest
from sample import RECORDINGS

from pytest_pairmark.agents import CLIS
from pytest_pairmark.agents.records import Lines
from pytest_pairmark.model import Agent, Price
from pytest_pairmark.process import Exit

OUTAGE = ("unavailable", "outage")
LOGIN = ("unavailable", "login")
LIMIT = ("unavailable", "usage_limit")
OWN = ("crashed", None)
STEP = {"type": "step_start"}


def recorded(cli):
    return [json.loads(line) for line in (RECORDINGS / cli / "success.jsonl").read_bytes().splitlines()]


def midway(cli):
    """Its stream up to its first edit."""
    records = recorded(cli)
    first_edit = next(
        n for n, record in enumerate(records) if "a + b" in str(record) or "update" in str(record.get("item"))
    )
    return records[: first_edit + 1]


def ended(cli, records, code=1, timed_out=False, **entry):
    """The result of a stream. A text among the records is a line of stderr."""
    adapter = CLIS[cli](Agent(name="x", **entry), lambda *args, **more: None)
    for record in records:
        adapter.read_stderr(record) if isinstance(record, str) else adapter.read(record)
    return adapter.result(Exit(code, 1, timed_out), "")


def claude(kind, status=None, text="API Error", reason="api_error"):
    result = {"type": "result", "subtype": "success", "is_error": True, "result": text, "modelUsage": {}}
    return [
        {"type": "assistant", "error": kind},
        result | {"terminal_reason": reason, "api_error_status": status},
    ]


def codex(message):
    return [{"type": "turn.failed", "error": {"message": message}}]


def gemini(message, kind=None):
    result = {"type": "result", "status": "error", "stats": {"input_tokens": 0, "total_tokens": 0}}
    if kind:
        return [result | {"error": {"type": kind, "message": f"[API Error: {message}]"}}]
    return [{"type": "error", "severity": "error", "message": message}, result]


def opencode(name, message="", status=None):
    return [{"type": "error", "error": {"name": name, "data": {"message": message, "statusCode": status}}}]


def step_finish(reason):
    tokens = {"input": 1, "output": 1, "reasoning": 0, "cache": {"read": 0, "write": 0}}
    return {"type": "step_finish", "part": {"reason": reason, "tokens": tokens, "cost": 0.1}}


@pytest.mark.parametrize(
    ("cli", "records", "expected"),
    [
        ("claude", claude("unknown", 408), OUTAGE),
        ("claude", claude("invalid_request", 400, "ungültige Anfrage"), OUTAGE),
        ("claude", claude("model_not_found", 404), OUTAGE),
        ("claude", claude("a_kind_of_next_year", 418), OUTAGE),
        ("claude", claude("cloud_credential_error"), LOGIN),
        ("claude", claude("account_on_hold"), LIMIT),
        ("claude", claude("invalid_request", 400, "Prompt is too long", "prompt_too_long"), OWN),
        ("claude", claude("max_output_tokens", text="over the limit of 512 tokens"), OWN),
        ("codex", codex("unexpected status 404 Not Found: gone"), OUTAGE),
        ("codex", codex('{"error": {"message": "something odd"}}'), OUTAGE),
        ("codex", codex("unexpected status 502 Bad Gateway: the login and billing service is down"), OUTAGE),
        ("codex", codex("You hit your spend cap set in your workspace."), LIMIT),
        ("codex", codex("Codex ran out of room in the model's context window."), OWN),
        ("gemini", gemini("terminated", "Error"), OUTAGE),
        ("gemini", gemini("You have exhausted your daily quota", "TerminalQuotaError"), LIMIT),
        ("gemini", gemini("Model stream ended without a finish reason."), OUTAGE),
        ("gemini", gemini("Model stream ended with malformed function call."), OWN),
        ("gemini", gemini("Reached max session turns", "FatalTurnLimitedError"), OWN),
        ("gemini", gemini("The input token count (2000000) exceeds the maximum", "Error"), OWN),
        ("opencode", opencode("APIError", "no", 422), OUTAGE),
        ("opencode", opencode("APIError", "no", 402), LIMIT),
        ("opencode", opencode("UnknownError", "socket closed"), OUTAGE),
        ("opencode", opencode("ProviderAuthError"), LOGIN),
        ("opencode", [step_finish("error")], OUTAGE),
        ("opencode", [step_finish("tool-calls"), STEP, *opencode("APIError"), step_finish("other")], OUTAGE),
        ("opencode", opencode("ContextOverflowError", "over the quota of 500 tokens"), OWN),
    ],
)
def test_only_an_agents_own_stop_counts_against_it(cli, records, expected):
    result = ended(cli, [*midway(cli), *records])
    assert (result.status, result.cause) == expected


SOON = int(time.time()) + 7200
SPENT = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": SOON}}
REFUSED = {"message": "usage limit reached", "statusCode": 429, "responseBody": f'{{"resets_at":{SOON}}}'}


@pytest.mark.parametrize(
    ("cli", "records"),
    [
        ("claude", [SPENT, *claude("rate_limit", 429)]),
        ("claude", [{"type": "system", "subtype": "api_retry", "usage_limit": {"resets_at": SOON}}]),
        ("gemini", gemini(f'quota exceeded {{"resets_at": {SOON}}}', "TerminalQuotaError")),
        ("opencode", [{"type": "error", "error": {"name": "APIError", "data": REFUSED}}]),
    ],
)
def test_a_usage_limit_comes_with_its_end(cli, records):
    result = ended(cli, [*midway(cli), *records])
    assert (result.status, result.cause, result.retry_at) == (*LIMIT, SOON)


@pytest.mark.parametrize("cli", CLIS)
def test_a_timeout_is_a_loss_only_once_the_model_has_answered(cli):
    before_the_model = {"claude": 1, "codex": 2, "gemini": 2, "opencode": 0}[cli]
    silent = ended(cli, recorded(cli)[:before_the_model], timed_out=True)
    assert (silent.status, silent.detail) == ("unavailable", "time ran out before its model said anything")
    assert ended(cli, midway(cli), timed_out=True).status == "timed_out"


@pytest.mark.parametrize(
    ("cli", "answer"), [("codex", codex("anything")), ("gemini", gemini("aborted", "AbortError"))]
)
def test_the_answer_to_being_stopped_does_not_excuse_a_timeout(cli, answer):
    assert ended(cli, [*midway(cli), *answer], timed_out=True).status == "timed_out"


LOGGED = 'level=ERROR message="stream error" modelID=m small=false error.error="AI_APICallError: slow down"'


@pytest.mark.parametrize(
    ("cli", "records", "status"),
    [
        ("gemini", ["Attempt 2 failed with status 503. Retrying with backoff..."], "unavailable"),
        ("opencode", [LOGGED, step_finish("tool-calls")], "unavailable"),
        ("opencode", [step_finish("tool-calls"), LOGGED, STEP], "timed_out"),
        ("opencode", [LOGGED.replace("small=false", "small=true")], "timed_out"),
        ("opencode", [STEP, STEP], "unavailable"),
        ("opencode", [STEP, STEP, step_finish("tool-calls")], "timed_out"),
        ("opencode", [step_finish("tool-calls"), *[STEP, step_finish("unknown")] * 2, STEP], "unavailable"),
    ],
)
def test_time_that_runs_out_in_a_silent_retry_is_no_loss(cli, records, status):
    assert ended(cli, [*midway(cli), *records], timed_out=True).status == status


@pytest.mark.parametrize("cli", ["claude", "codex", "opencode"])
def test_an_exit_before_the_last_event_is_no_crash_after_a_closing_message(cli):
    result = ended(cli, recorded(cli)[:-1], code=0)
    assert (result.status, result.summary) == ("finished", "Fixed add() and added test_calc.py.")
    assert ended(cli, recorded(cli)[:-1], code=1).status == "crashed"
    assert ended(cli, midway(cli), code=0).status == "crashed"


def test_events_after_the_end_are_no_crash():
    late = {"type": "item.completed", "item": {"id": "9", "type": "command_execution", "command": "serve"}}
    assert ended("codex", [*recorded("codex"), late, {"type": "error", "message": "x"}]).status == "finished"
    empty = recorded("claude")[-1] | {"result": "", "num_turns": 0}
    result = ended("claude", [*recorded("claude"), empty], code=0)
    assert (result.status, result.summary) == ("finished", "Fixed add() and added test_calc.py.")


@pytest.mark.parametrize("cli", CLIS)
def test_cached_tokens_are_a_part_of_the_context(cli):
    result = ended(cli, recorded(cli), code=0)
    assert (result.context_tokens, result.cached_tokens, result.notes) == (15915, 15000, [])


def test_a_cost_that_claude_guessed_is_said_to_be_one_and_yields_to_a_price():
    records = json.loads(json.dumps(recorded("claude")).replace('"list"', '"unknown"'))
    assert "its cost is a guess" in ended("claude", records).notes[0]
    priced = ended("claude", records, price=Price(input=1, output=2))
    assert (priced.cost_usd, priced.notes) == (None, [])


def test_lines_are_whole_however_they_are_cut():
    lines = []
    sink = Lines(lines.append)
    for byte in "  één twee\r\n\n10%\r100%\nlast".encode():
        sink(bytes([byte]))
    assert lines == ["  één twee", "100%"]
    sink.flush()
    assert lines[2:] == ["last"]


def test_a_flood_of_lines_and_an_endless_line_stay_small():
    lines = []
    sink = Lines(lines.append)
    sink(b"y\n" * 30_000)
    for _ in range(4):
        sink(b"x" * 50_000)
    assert [len(line) for line in lines] == [59_999, 100_000, 100_000]
