"""The real binaries in a seal, against a scripted model. See isolated.py for the conditions."""

import json

import pytest
from sample import FIX_CALC

CLIS = ["claude", "codex", "gemini", "opencode"]
WEB_TOOLS = ("WebSearch", "WebFetch", "web_search", "web_fetch", "webfetch", "websearch")

pytestmark = pytest.mark.thorough


@pytest.fixture(autouse=True)
def sandbox(each_backend):
    return each_backend


def test_sealed_clis_edit_and_judge_and_see_neither_checkout_nor_web(repo, isolated):
    repo.task(CLIS[:2], CLIS, checks=None, seal="auto", file="first")
    repo.task(CLIS[2:], [], checks=None, seal="auto", file="second")
    # HOME and the checkout lie side by side.
    look = "ls ~/../repo/races > seen || rm seen"
    work = {cli: [FIX_CALC, look, "python -m pytest"] for cli in CLIS}
    work["codex"].append("echo '# favourite' >> calc.py")
    requests = isolated(work, "pytest", "races")

    first, second = repo.run.races
    for race in (first, second):
        for attempt in race.attempts:
            assert (attempt.status, attempt.solved, attempt.sealed) == ("finished", True, True)
            assert [file.path for file in attempt.files] == ["calc.py"]
            assert any("/repo/races is outside the seal" in line for line in attempt.withheld)
            assert attempt.output_tokens > 0
            assert "2 passed" in repo.stored(attempt.events)
    opinions = first.duels[0].opinions
    assert [(each.judge, each.pick, each.sealed) for each in opinions] == [
        (cli, "codex", True) for cli in CLIS
    ]
    tools = json.dumps([request.get("body", {}).get("tools") for request in requests])
    assert [name for name in WEB_TOOLS if f'"{name}"' in tools or f'_{name}"' in tools] == []


def test_sealed_clis_in_their_restricted_modes(repo, isolated):
    repo.task(CLIS, checks={"test": "touch checked"}, sandboxed=True, seal=True)
    isolated({cli: ["touch checked"] for cli in CLIS}, "pytest", "races")
    for attempt in repo.run.races[0].attempts:
        assert (attempt.status, attempt.sealed) == ("finished", True)
        assert [file.path for file in attempt.files] == ["checked"]
