"""Whatever the agent and the user did, `pairmark apply` loses no line of either."""

import random
import re
import subprocess

import pytest
from sample import IDENTITY, fingerprint

from pytest_pairmark.apply import ConflictError, StoredPatch, apply_patch

NAMES = ["a", "b", "c", "dir/d", "dir/e"]
NEW_NAMES = ["new", "dir/new", "a/new", "dir"]


def edits(dice, who):
    """Shell commands. Each line that they write is a word that starts with `who`, and is unique."""
    commands = []
    for number in range(dice.randint(1, 3)):
        name, other, word = dice.choice(NAMES), dice.choice(NEW_NAMES), f"{who}{number}"
        make_room = f"rm -rf {other}; case {other} in a/*) rm -f a;; esac; mkdir -p $(dirname {other})"
        line = dice.choice([1, 10, 20])
        insert = f"awk 'NR == {line} {{print \"{word}\"}} 1' {name} > tmp && cat tmp > {name}; rm -f tmp"
        choices = [insert] * 5 + [f"rm {name}", f"chmod +x {name}", f"mv {name} moved{dice.randint(1, 2)}"]
        commands.append(dice.choice([*choices, f"{make_room}; echo {word} > {other}"]))
    return "; ".join(commands) + "; true"


def words(repo, *where):
    command = ["git", "grep", "-h", *where, "-E", "^(agent|later|staged|unstaged)[0-9]", "--", ":!races"]
    return set(subprocess.run(command, cwd=repo.path, capture_output=True, text=True).stdout.split())


@pytest.mark.thorough
def test_no_line_is_lost(repo):
    dice = random.Random(12)
    start = repo.commit({name: "".join(f"{name} line {n}\n" for n in range(1, 21)) for name in NAMES})
    race = repo.race({f"n{number}": edits(dice, "agent") for number in range(12)}, checks={})
    folder, applied_count = repo.run.folder, 0
    for attempt in [attempt for attempt in race.attempts if attempt.files] * 8:
        repo.git("reset", "--hard", start)
        repo.git("clean", "-fd")
        commit = f"git add -A; git {' '.join(IDENTITY)} commit -qm later"
        steps = {"later": commit, "staged": "git add -A", "unstaged": "true"}
        script = "; ".join(
            f"{edits(dice, who)}; {then}" for who, then in steps.items() if dice.random() < 0.6
        )
        subprocess.run(script, shell=True, cwd=repo.path, capture_output=True)
        before, working, staged = fingerprint(repo.path), words(repo, "--untracked"), words(repo, "--cached")
        patch, markers = StoredPatch(folder, race.base, attempt), dice.random() < 0.5
        story = (script, (folder / attempt.patch).read_text())
        try:
            applied = apply_patch(patch, repo.path, "a", markers=markers, before_commit=lambda: None)
        except ConflictError:
            assert fingerprint(repo.path) == before, story
            continue
        applied_count += 1
        agents = set(re.findall(r"(?m)^\+(agent\d)", story[1]))
        assert words(repo, "--untracked") == working | agents, story
        assert words(repo, "--cached") >= staged, story
        assert applied.unstaged or words(repo, "--cached") >= agents, story
    assert applied_count > 30
