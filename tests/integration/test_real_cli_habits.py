"""Failures, sub-agents and habits of the real binaries, against a scripted model. See isolated.py."""

import pytest
from sample import FIX_CALC

pytestmark = pytest.mark.thorough

ALL = ["claude", "codex", "gemini", "opencode"]
LOOK = {"shell": "ls"}
FIX = {"shell": FIX_CALC}


def refusal(status, message, **more):
    body = {"type": "error", "error": {"type": "invalid_request_error", "code": status, "message": message}}
    return {"status": status, "body": body, **more}


def test_a_refusal_in_unknown_words_is_no_loss(repo, isolated):
    repo.task(ALL)
    script = {"steps": [LOOK, FIX | {"fault": refusal(400, "etwas ging schief")}]}
    isolated(dict.fromkeys(ALL, script), "pytest", "races", exit_code=1)
    for attempt in repo.run.races[0].attempts:
        assert (attempt.status, attempt.cause, attempt.solved) == ("unavailable", "outage", None)
        assert "etwas ging schief" in attempt.detail
        assert attempt.output_tokens == 20


def test_sub_agents_are_counted_and_a_cli_leaves_nothing_of_its_own(repo, isolated):
    def call(tool, **arguments):
        return {"tool": tool, "input": arguments}

    asked = {"description": "Look", "prompt": "SUBTASK look"}
    delegate = {
        "claude": [call("Agent", **asked, subagent_type="general-purpose")],
        "codex": [
            call("collaboration.spawn_agent", task_name="look", message="SUBTASK look", fork_turns="all"),
            call("collaboration.wait_agent", timeout_ms=60_000),
        ],
        "gemini": [call("invoke_agent", agent_name="generalist", prompt="SUBTASK look")],
        "opencode": [call("task", **asked, subagent_type="general")],
    }
    hand_back = {"gemini": [call("complete_task", result={"response": "Seen."})]}
    work = {}
    for cli, steps in delegate.items():
        helper = {"steps": [LOOK, *hand_back.get(cli, [])]}
        fix = {"shell": f'test "$PAIRMARK_RACE" && {FIX_CALC}'}  # also on GitHub's runners
        work[cli] = {"steps": [*steps, fix], "variants": {"SUBTASK": helper}}
    repo.commit({".opencode/opencode.json": "\n{}"})
    repo.task(["claude", {"cli": "codex", "model": "gpt-6.3-astra"}, "gemini", "opencode"], checks=None)
    requests = isolated(work, "pytest", "races", env={"GITHUB_ACTIONS": "true", "GITHUB_SHA": "1" * 40})

    for attempt in repo.run.races[0].attempts:
        replies = [request["reply"] for request in requests if request.get("cli") == attempt.cli]
        assert any(reply["lane"] for reply in replies), f"{attempt.cli} ran no sub-agent"
        assert attempt.output_tokens == sum(reply["usage"]["output"] for reply in replies)
        assert attempt.cached_tokens == sum(reply["usage"]["cache_read"] for reply in replies)
        assert [file.path for file in attempt.files] == ["calc.py"]


def test_opencode_shows_its_retries_and_goes_on_after_a_refused_read(repo, isolated):
    repo.commit({".env.test": "MODE=test\n"})
    repo.task(["opencode"], checks=None, sandboxed=True)
    edit = {"edit": {"path": "calc.py", "old": "    return a - b", "new": "    return a + b"}}
    steps = [{"read": ".env.test"}, edit | {"fault": refusal(429, "slow down", times=1)}]
    isolated({"opencode": {"steps": steps}}, "pytest", "races")
    (attempt,) = repo.run.races[0].attempts
    assert (attempt.status, attempt.solved, attempt.denials) == ("finished", True, 1)
    assert "slow down" in repo.stored(attempt.events)
