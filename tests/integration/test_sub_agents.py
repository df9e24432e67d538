"""Sub-agents' spend is counted, or a note says that it is not. Stand-ins replay real recordings."""

import json
import sqlite3
from contextlib import closing

from sample import FIX, RECORDINGS, say

THREAD = "01a2adff-f032-70d3-b171-fed986b465c9"  # of codex/subagent.jsonl
SUB_THREAD = "01a2adff-f156-7a91-853f-72f6f9084fc3"
SESSION = "ses_d51f94aa7ffeDE5uo6xPhIUYZX"  # of opencode/success.jsonl


def notes_of(race, agent):
    return " ".join(note for note in race.notes if note.startswith(f"{agent}: "))


def response(number, thread, tokens, session=THREAD):
    usage = {"input_tokens": tokens, "cached_input_tokens": 10, "output_tokens": 100}
    payload = {
        "session_id": session,
        "thread_id": thread,
        "response_id": number,
        "usage": usage,
        "model": "m",
    }
    return json.dumps({"type": "token_usage_record", "payload": payload}) + "\n"


def test_codex(repo):
    day = repo.outside / "home/sessions/2026/12/26"
    main = json.dumps({"type": "session_meta", "payload": {"session_id": THREAD}}) + "\n"
    main += response(1, THREAD, 6606)
    repo.write(
        {
            day / "rollout-main.jsonl": main,
            day / "rollout-forked.jsonl": main + response(2, SUB_THREAD, 1000),
            day / "rollout-rival.jsonl": main + response(3, "rival", 50_000, session="rival"),
        }
    )
    repo.fake_cli("codex", f"touch {day}/*; {FIX}", "subagent")
    homes = {"counted": repo.outside / "home", "noted": repo.outside}
    race = repo.race(
        {name: {"cli": "codex", "env": {"CODEX_HOME": str(home)}} for name, home in homes.items()}
    )
    counted, noted = race.attempts
    assert (counted.context_tokens, counted.cached_tokens, counted.output_tokens) == (7606, 20, 200)
    assert (counted.model, notes_of(race, "counted")) == ("m", "")
    assert noted.context_tokens == 6606
    assert "leave out its sub-agents" in notes_of(race, "noted")


def test_opencode(repo):
    folder = repo.outside / "data/opencode"
    folder.mkdir(parents=True)
    tokens = ", ".join(
        f"tokens_{kind}" for kind in ("input", "cache_read", "cache_write", "output", "reasoning")
    )
    with closing(sqlite3.connect(folder / "opencode.db")) as database, database:
        database.execute(f"CREATE TABLE session (id, parent_id, cost, {tokens})")
        for row in [(SESSION, None), ("child", SESSION), ("grandchild", "child"), ("unrelated", "other")]:
            database.execute("INSERT INTO session VALUES (?, ?, 1, 1, 2, 3, 4, 5)", row)
    task = say({"type": "tool_use", "part": {"tool": "task", "callID": "1", "state": {}}})
    play = f'{task}; sed "$EDIT" {RECORDINGS}/opencode/success.jsonl'
    repo.write({repo.programs / "opencode": f'#!/bin/sh\n[ "$1" = run ] || exec echo 1.2.3\n{FIX}; {play}\n'})
    environments = {
        "counted": {"XDG_DATA_HOME": str(folder.parent)},
        "noted": {"XDG_DATA_HOME": str(repo.outside), "EDIT": 's/"cost":[0-9.]*/"cost":0/'},
    }
    race = repo.race(
        {name: {"cli": "opencode", "env": env} for name, env in environments.items()}, seal=False
    )
    counted, noted = race.attempts
    assert (counted.context_tokens, counted.output_tokens, int(counted.cost_usd)) == (15915 + 12, 135 + 18, 2)
    assert notes_of(race, "counted") == ""
    assert (noted.context_tokens, noted.cost_usd) == (15915, None)
    assert "leave out its sub-agents" in notes_of(race, "noted")
    assert "its cost is unknown" in notes_of(race, "noted")
