"""What a `command` entry shows while it runs, and what it reports when it ends."""

import json
import sys

from sample import FIX, WRONG, answer, say


def reports(what):
    return f'{say(what)} > "$PAIRMARK_RESULT"'


def events_of(repo, attempt):
    events = map(json.loads, repo.stored(attempt.events).splitlines())
    return [(event["kind"], event["text"]) for event in events]


def test_agents_and_judges_report_their_figures(repo):
    figures = {"cost_usd": 0.25, "context_tokens": 900, "cached_tokens": 800, "output_tokens": 50}
    agents = {"a": f"{FIX}; echo said; {reports(figures | {'model': 'm', 'summary': 'mine'})}", "b": WRONG}
    judge = f"{say(answer('tie'))}; {reports({'cost_usd': 0.5, 'summary': 'no answer'})}"
    race = repo.race(agents, {"j": judge})
    a, b = race.attempts
    assert {name: getattr(a, name) for name in figures} == figures
    assert (a.model, a.summary, [file.path for file in a.files]) == ("m", "mine", ["answer"])
    assert (b.cost_usd, b.context_tokens) == (None, None)
    assert [(opinion.pick, opinion.cost_usd) for opinion in race.duels[0].opinions] == [("tie", 0.5)]


def test_a_report_cannot_undo_a_crash_but_can_say_unavailable(repo):
    agents = {
        "crashes": f"{reports({'status': 'finished', 'cost_usd': 1})}; exit 3",
        "refused": f"{reports({'status': 'unavailable', 'cause': 'outage', 'detail': 'down'})}; exit 1",
    }
    crashes, refused = repo.race(agents).attempts
    assert (crashes.status, crashes.cost_usd) == ("crashed", 1)
    assert (refused.status, refused.cause, refused.detail) == ("unavailable", "outage", "down")


BAD_REPORTS = {
    reports('{"cost_usd": '): "it is not JSON",
    reports({"cost_ud": 1}): "no field `cost_ud`: did you mean `cost_usd`?",
    reports([1]): "it is no JSON object",
    reports({"cost_usd": -1}): "`cost_usd` must be a number",
    reports('{"seconds": NaN}'): "`seconds` must be a number",
    reports({"status": "done"}): "`status` is wrong: Input should be 'finished'",
    reports({"cached_tokens": 5, "context_tokens": 4}): "`cached_tokens` is more than",
    'mkfifo "$PAIRMARK_RESULT"': "it is no plain file",
}


def test_a_bad_report_is_explained_and_loses_no_patch(repo):
    race = repo.race({f"n{number}": f"{FIX}; {command}" for number, command in enumerate(BAD_REPORTS)})
    for attempt, message in zip(race.attempts, BAD_REPORTS.values(), strict=True):
        assert (attempt.status, attempt.solved, attempt.cost_usd) == ("finished", True, None)
        ((kind, text),) = events_of(repo, attempt)
        assert kind == "warning"
        assert "PAIRMARK_RESULT" in text
        assert message in text
        assert f"{attempt.agent}: {text}" in race.notes


def test_lines_are_events_as_they_come(repo):
    """The agent goes on only once it finds its earlier lines in its stored feed."""
    repo.write(
        {
            "../outside/talk.py": f"""
import pathlib, sys, time

def wait_for(text):
    runs = pathlib.Path("{repo.path}/.pairmark")
    while not any(text in feed.read_text() for feed in runs.rglob("events.jsonl")):
        time.sleep(0.01)

print("not flushed")
wait_for("not flushed")
print("on stderr", file=sys.stderr)
wait_for("on stderr")
for word in ("word ", "by ", "word\\n", "no newline"):
    print(word, end="", flush=True)
    time.sleep(0.02)
"""
        }
    )
    (attempt,) = repo.race(
        {"a": f"{sys.executable} $OUTSIDE/talk.py"}, timeouts={"agent": 60}, seal=False
    ).attempts
    assert events_of(repo, attempt) == [
        ("message", "not flushed"),
        ("output", "on stderr"),
        ("message", "word by word"),
        ("message", "no newline"),
    ]
