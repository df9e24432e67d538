"""What users stored with a release opens whole in every later one. Never write these files again."""

import json
import shutil
from pathlib import Path

import pytest

from pytest_pairmark.store import Store

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(params=sorted(RELEASED.iterdir()), ids=lambda path: path.name)
def stored(request, repo):
    shutil.copytree(request.param / "races", repo.path / "races")
    shutil.copytree(request.param / "runs", Store(repo.path).root / "runs")
    return repo


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_a_stored_run_opens_whole_and_every_command_works_on_it(stored):
    assert holds(stored.run.model_dump(mode="json"), json.loads(stored.stored("run.json")))
    for command in (["report"], ["checkout", "good", "../tree"], ["rejudge"], ["apply", "good"]):
        assert stored.pairmark(*command).ret == 0
    assert stored.read("../tree/answer") == stored.read("answer") == "42\n"


def test_a_stored_baseline_still_matches_its_task(stored):
    stored.pytest("races", "--pairmark-baseline=races/_baseline.json").assert_outcomes(passed=2)
    assert [agent.tasks for agent in stored.run.gate.agents] == [1, 1]


def test_a_stored_run_resumes_without_calling_anyone(stored):
    before = json.loads(stored.stored("run.json"))
    result = stored.pytest("races", "--pairmark-resume=last")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*0 agent calls and 0 judge calls*"])
    assert holds(stored.run.model_dump(mode="json")["races"][0]["attempts"], before["races"][0]["attempts"])
    assert len(list(stored.run.folder.glob("races/*"))) == 1
