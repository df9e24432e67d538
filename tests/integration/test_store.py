"""Stored runs that were damaged, edited, renamed or copied."""

import json
import shutil

import pytest
import stored_runs

from pytest_pairmark.cli.stored import race_named
from pytest_pairmark.errors import PairmarkError
from pytest_pairmark.model import Race, Run
from pytest_pairmark.store import Store, save_race, save_run

OLD, NEW = "20300517-093000-000abcd", "20300518-093000-000abcd"


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def add_run(store, run_id):
    folder = store.make("runs", run_id)
    save_run(stored_runs.run(folder, [stored_runs.race(folder)], id=run_id))
    return folder


def edit(folder, where, value):
    """Set one field of the run's race, given as `attempts.0.seconds`, to a piece of JSON."""
    data = json.loads((folder / "run.json").read_text())
    *steps, last = (int(step) if step.isdigit() else step for step in where.split("."))
    holder = data["races"][0]
    for step in steps:
        holder = holder[step]
    holder[last] = "EDITED"
    (folder / "run.json").write_text(json.dumps(data).replace('"EDITED"', value))


@pytest.mark.parametrize(
    ("where", "value", "cause"),
    [
        ("winner", '"ghost"', "in race login-limit, the winner, `ghost`, did not take part"),
        ("attempts", "[]", "did not take part"),
        ("attempts.1.agent", '"claude"', "two attempts have the same agent"),
        ("attempts.0.seconds", "NaN", "line 1 column"),
        ("attempts.0.seconds", '"nan"', "`seconds` cannot be nan"),
        ("attempts.0.cost_usd", "1e999", "`cost_usd` cannot be inf"),
        ("attempts.0.output_tokens", "9" * 400, "`output_tokens` cannot be 999"),
        ("attempts.0.status", '"done"', "races.0.attempts.0.status"),
        ("attempts.0.patch", '"../../other.patch"', "leads out of the run's folder"),
        ("attempts.0.variant_files", '["/notes"]', "leads out of the run's folder"),
        ("attempts.0.files.0.added", "9" * 400, "`added` cannot be 999"),
        ("base.tree", '"--help"', "not the id of a git object"),
        ("duels.0.agents", '["claude"]', "not between two agents"),
        ("duels.0.winner", "null", "has no winner"),
        ("duels.0.opinions.0.pick", '"ghost"', "a judge's pick"),
        ("prompt", '"\\ud800"', "line 1 column"),
        ("notes", "[" * 100_000, "recursion limit"),
    ],
    ids=lambda value: value[:30],
)
def test_an_edited_run_is_refused_with_the_cause_and_a_way_out(store, where, value, cause):
    edit(add_run(store, OLD), where, value)
    with pytest.raises(PairmarkError, match=f"pairmark clean --run {OLD} --runs") as raised:
        store.load()
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"rival": "codex"', '"rival": "ghost"', "an agent in the standings, `ghost`"),
        ('"solve_rate": 1.0', '"solve_rate": 1e999', "cannot be inf"),
        ("09:34:00Z", "09:34:00", "time zone"),
    ],
)
def test_edited_standings_and_times_are_refused_too(store, old, new, cause):
    path = add_run(store, OLD) / "run.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(PairmarkError, match=cause):
        store.load()


def test_a_run_that_an_editor_saved_with_a_byte_order_mark_opens(store):
    path = add_run(store, OLD) / "run.json"
    path.write_text(path.read_text(), encoding="utf-8-sig")
    assert store.load().id == OLD


def test_damaged_runs_and_copies_are_left_out_with_a_warning(store):
    shutil.copytree(add_run(store, OLD), store.root / "runs" / "0-backup")
    (add_run(store, NEW) / "run.json").write_text('{"format": 1, "id"')
    warnings = []
    assert [run.folder.name for run in store.readable_runs(warnings.append)] == [OLD]
    assert f"a copy of run {OLD}" in warnings[0]
    assert f"{NEW}/run.json cannot be read" in warnings[1]


def test_a_renamed_run_keeps_its_place_in_time_and_answers_to_both_names(store):
    renamed = add_run(store, OLD).rename(store.root / "runs" / "good")
    add_run(store, NEW)
    assert store.load().id == NEW
    assert store.load("good").folder == store.load(OLD).folder == store.folder(OLD) == renamed


@pytest.mark.parametrize("name", ["", ".", "..", "../runs", "nothing"])
def test_only_a_run_can_be_found(store, name):
    add_run(store, OLD)
    with pytest.raises(PairmarkError, match="there is no run"):
        store.find(name)


def test_a_damaged_race_file_does_not_hide_the_other_races_of_an_unfinished_run(store):
    folder = store.make("runs", OLD)
    save_run(stored_runs.run(folder, [], finished=None))
    save_race(folder, stored_runs.race(folder, "whole"))
    save_race(folder, stored_runs.race(folder, "edited", winner="ghost"))
    assert [race.task for race in store.load().races] == ["whole"]


def test_clean_removes_one_damaged_run(repo):
    store = Store(repo.path)
    add_run(store, OLD)
    (add_run(store, NEW) / "run.json").write_text('{"format": 1, "id"')
    assert "1 run" in repo.pairmark("clean", "--run", NEW, "--runs").text
    assert store.ids() == [OLD]


def test_a_store_that_was_deleted_in_mid_run_hides_from_git_again(repo):
    store = Store(repo.path)
    add_run(store, OLD)
    run = store.load()
    repo.git("clean", "-fdx")
    save_race(run.folder, run.races[0])
    assert repo.git("status", "--short") == ""


RACES = Run(id=OLD, races=[Race(id=f"{name}.yaml", task=name) for name in ("login", "login-limit", "Slug")])


@pytest.mark.parametrize(("part", "task"), [("login", "login"), ("lim", "login-limit"), ("slu", "Slug")])
def test_a_race_is_named_by_any_unique_part_of_its_name(part, task):
    assert race_named(RACES, part).task == task


def test_a_part_of_several_names_lists_them():
    with pytest.raises(PairmarkError, match="one of login, login-limit"):
        race_named(RACES, "log")
