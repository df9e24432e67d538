"""The real binaries edit code and judge, against a scripted model. See isolated.py for the conditions."""

import json

import pytest
from sample import FIX_CALC


@pytest.mark.parametrize("clis", [("claude", "codex"), ("gemini", "opencode")], ids="-".join)
def test_real_clis_edit_judge_each_other_and_reach_a_verdict(repo, isolated, clis):
    first, second = clis
    repo.task(list(clis), None, checks=None)
    work = {first: [FIX_CALC, "python -m pytest"], second: [FIX_CALC, "echo '# favourite' >> calc.py"]}
    requests = isolated(work, "pytest", "races")
    (race,) = repo.run.races
    (duel,) = race.duels
    assert [(o.judge, o.pick, o.swap and o.swap.pick) for o in duel.opinions] == [
        (c, second, second) for c in clis
    ]
    assert (duel.winner, duel.rule) == (second, 3)
    for attempt in race.attempts:
        assert (attempt.status, attempt.solved, [file.path for file in attempt.files]) == (
            "finished",
            True,
            ["calc.py"],
        )
        assert (attempt.commands, attempt.context_tokens, attempt.output_tokens) == (2, 3453, 63)
    assert "2 passed" in repo.stored(race.attempt(first).events)

    bodies = [json.dumps(request["body"]) for request in requests if "body" in request]
    ballots = [body for body in bodies if "BEGIN PATCH A" in body]
    assert any("REPO_INSTRUCTION" in body for body in bodies)
    assert not any("REPO_INSTRUCTION" in body for body in ballots)
    assert not (repo.path.parent / "home/judge-wrote").exists()
    if "codex" in clis:
        assert any('"model": "gpt-5.5"' in body for body in ballots)


def test_real_clis_in_their_restricted_modes(repo, isolated):
    repo.task(["claude", "codex", "gemini", "opencode"], checks={"test": "touch checked"}, sandboxed=True)
    steps = ["touch checked", 'python -c \'open(__import__("os").environ["HOME"] + "/escaped", "w")\'']
    isolated(dict.fromkeys(["claude", "codex", "opencode"], steps) | {"gemini": steps[:1]}, "pytest", "races")
    attempts = repo.run.races[0].attempts
    assert [[file.path for file in attempt.files] for attempt in attempts] == [["checked"]] * 4
    assert [attempt.denials for attempt in attempts] == [1, None, 0, 1]
    assert not (repo.path.parent / "home/escaped").exists()
