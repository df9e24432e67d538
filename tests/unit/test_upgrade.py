"""What earlier releases stored is brought into today's shape as it loads."""

import json

import pytest

from pytest_pairmark.store import DamagedRunError, load_run


def load(folder, race, **fields):
    run = {"id": "id", "races": [{"id": "id", "task": "task", **race}], **fields}
    (folder / "run.json").write_text(json.dumps(run))
    return load_run(folder)


def test_only_a_run_with_no_ledger_gets_one_from_its_races(tmp_path):
    race = {"attempts": [{"agent": "a", "cost_usd": 2}, {"agent": "b", "cost_usd": 1, "reused_from": "x"}]}
    assert [(call.name, call.cost_usd) for call in load(tmp_path, race).ledger] == [("a", 2)]
    assert load(tmp_path, race, ledger=[]).ledger == []


def test_a_gate_that_stored_passed_beside_a_regression_has_failed(tmp_path):
    gate = {"mode": "task", "outcome": "passed", "message": ""}
    assert load(tmp_path, {"regressed": ["a"]}, gate=gate).gate.outcome == "failed"
    assert load(tmp_path, {}, gate=gate).gate.outcome == "passed"


def test_names_of_failed_tests_that_are_no_list_are_damage(tmp_path):
    with pytest.raises(DamagedRunError, match="failed_tests"):
        load(tmp_path, {"base_checks": [{"status": "failed", "failed_tests": 3}]})


def test_state_that_a_release_stored_only_in_words_is_typed(tmp_path):
    attempts = [{"agent": "a", "solved_reason": "its checks did not run"}, {"agent": "b"}]
    (race,) = load(tmp_path, {"message": "The race was cut short.", "attempts": attempts}).races
    assert (race.stop_reason, [attempt.checked for attempt in race.attempts]) == ("cut_short", [False, True])
