"""`pairmark standings`, `pairmark runs`, CSV, and instruction files that are not under test."""

import csv
import json
import shutil
from pathlib import Path

import pytest
import yaml
from made_up_races import batch, race, run

from pytest_pairmark.model import Agent, Task
from pytest_pairmark.plan.instructions import not_under_test
from pytest_pairmark.report.text.csv import write_csv
from pytest_pairmark.store import Store, save_run


def store(repo, *runs):
    for each in runs:
        save_run(each.but(folder=Store(repo.path).make("runs", each.id)))


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_two_undecided_runs_are_decided_together_and_a_damaged_one_is_skipped(repo):
    races = batch((8, {"good": {"kind": "command"}, "bad": 0}))
    store(repo, run(1, races[:4]), run(2, races[4:]))
    (Store(repo.path).make("runs", "damaged") / "run.json").write_text("{")
    repo.pairmark("runs").stdout.fnmatch_lines(["*good (command) 100%, bad 0%*undecided, 4 tasks*"] * 2)

    result = repo.pairmark("standings", "--csv=../all.csv", "--html=../all.html", "--markdown=../all.md")
    assert result.outlines[-1].startswith("Use good (command). It solved 100% of 8 tasks and bad 0%;")
    assert "damaged" in result.stderr.str()
    assert len(rows(repo.path.parent / "all.csv")) == 16
    assert "solves more than bad" in repo.read("../all.html")
    assert repo.read("../all.md").startswith("## pairmark: Use good")

    standings = json.loads(repo.pairmark("standings", "bad,good", "--json").stdout.str())
    assert standings["decision"].items() >= {"state": "better", "agent": "good", "tasks": 8}.items()


@pytest.mark.parametrize(
    ("args", "tasks"), [([], 3), (["-m", ""], 4), (["-m", "review"], 1), (["-k", "t2 or T3", "--seed=3"], 2)]
)
def test_standings_select_tasks_as_compare_does_and_take_its_margin(repo, args, tasks):
    store(repo, run(1, batch((5, {"good": 1, "bad": 0}))))
    repo.write({"races/t0.yaml": "prompt: a\nmarks: skip", "races/t1.yaml": "prompt: b\nmarks: review"})
    repo.write({"pytest.ini": "[pytest]\npairmark_margin = 0.3"})
    result = repo.pairmark("standings", "--json", *args)
    decision = json.loads(result.stdout.str())["decision"]
    assert (decision["tasks"], decision["margin"]) == (tasks, 0.3)
    assert f"{5 - tasks} task" in result.stderr.str()


def test_standings_refuse_an_expression_that_is_none(repo):
    store(repo, run(1, batch((1, {"good": 1, "bad": 0}))))
    result = repo.pairmark("standings", "-k", "a and")
    assert (result.ret, "-k takes an expression" in result.text) == (2, True)


def test_with_no_run_it_says_how_to_get_one(repo):
    result = repo.pairmark("standings")
    assert result.ret == 1
    assert "pairmark compare" in result.text


def test_report_writes_a_row_for_each_attempt(repo):
    repo.race()
    assert repo.pairmark("report", "--csv=../run.csv").ret == 0
    written = [(row["agent"], row["solved"], row["cost_usd"]) for row in rows(repo.path.parent / "run.csv")]
    assert written == [("good", "true", ""), ("bad", "false", "")]


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", '=a,"b"\nc'])
def test_text_in_a_csv_never_becomes_a_formula(tmp_path, text):
    write_csv(run(1, [race(text, {text: {"model": text, "cost_usd": 0.5}})]), tmp_path / "run.csv")
    (row,) = rows(tmp_path / "run.csv")
    assert row["task"] == row["agent"] == row["model"] == f"'{text}"
    assert row["cost_usd"] == "0.5"


def task_at(repo, base, **entry):
    agents = [Agent(name="claude", cli="claude", **entry)]
    return Task(
        name="t", prompt="x", path=repo.path / "races/t.yaml", repo=repo.path, base=base, agents=agents
    )


def test_an_instruction_file_that_differs_from_a_bases_is_named_with_the_line_that_lays_it(repo):
    old = repo.commit({"CLAUDE.md": "old", "GEMINI.md": "gone", "same/CLAUDE.md": "same"})
    (repo.path / "GEMINI.md").unlink()
    new = repo.commit({"CLAUDE.md": "new", "a, b/AGENTS.md": "added"})
    notices = not_under_test([task_at(repo, old)])
    assert [yaml.safe_load(notice.partition("entry: ")[2])["files"] for notice in notices] == [
        {"CLAUDE.md": "../CLAUDE.md"},
        {"GEMINI.md": None},
        {"a, b/AGENTS.md": "../a, b/AGENTS.md"},
    ]
    laid = dict.fromkeys(["CLAUDE.md", "GEMINI.md", "a, b/AGENTS.md"])
    tested = [
        task_at(repo, new),
        task_at(repo, None),
        task_at(repo, old, files=laid),
        task_at(repo, "no such"),
    ]
    assert not_under_test(tested) == []


@pytest.mark.thorough
def test_the_sample_shows_a_decided_comparison_that_the_standings_confirm(repo):
    shutil.copytree(Path(__file__).parents[2] / "races", repo.path / "races")
    answer = repo.pairmark("compare", "ours", "theirs", "--yes").outlines[-1]
    assert answer.startswith("Use ours (command). It solved")
    assert repo.pairmark("standings").outlines[-1] == answer
