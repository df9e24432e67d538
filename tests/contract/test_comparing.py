"""What a script may rely on in `compare`, `standings` and reuse. Lines are added here, and never changed."""

import csv
import json
import signal
import subprocess
import sys

import pytest
import yaml
from sample import CHECK, FIX, WRONG, entries, prefers, say, wait_until

STATES = {"better", "cheaper", "safe", "undecided"}
CSV_COLUMNS = (
    "task repeat run agent kind cli model effort contestant status solved flags sealed interrupted seconds "
    "commands context_tokens cached_tokens output_tokens cost_usd cost_estimated reused_from base_red "
    "counted retry"
)
FIGURES = {"context_tokens": 1000, "cached_tokens": 400, "output_tokens": 100, "cost_usd": 0.25}


def paid(command):
    """A command that notes its call and reports figures."""
    return f'echo x >> "$OUTSIDE/calls"; {say(FIGURES)} > "$PAIRMARK_RESULT"; {command}'


def write_tasks(repo, count, good=FIX):
    agents = entries({"good": paid(good), "bad": paid(WRONG)})
    repo.write({"races/_defaults.yaml": yaml.safe_dump({"agents": agents, "checks": CHECK, "seal": "false"})})
    repo.write({f"races/t{number}.yaml": f"prompt: Task {number}." for number in range(count)})


def rows(repo, path):
    return list(csv.DictReader(repo.read(path).splitlines()))


def missing(names, record):
    return [name for name in names.split() if name not in record]


def test_compare_ends_with_the_decision_and_writes_what_it_is_asked_for(repo):
    write_tasks(repo, 2)
    outputs = ["--html=../out.html", "--markdown=../out.md", "--csv=../out.csv"]
    result = repo.pairmark("compare", "good", "bad", "--yes", "--margin=0.2", "--seed=7", *outputs)
    run = json.loads(repo.stored("run.json"))
    decision = run["standings"]["decision"]
    assert (result.ret, result.outlines[-1], run["seed"]) == (0, decision["reason"], 7)
    wanted = {"state": "undecided", "agent": None, "tasks": 2, "margin": 0.2, "dropped": []}
    assert {key: decision[key] for key in wanted} == wanted
    assert "good" in repo.read("../out.html")
    assert "good" in repo.read("../out.md")
    assert len(rows(repo, "../out.csv")) == len(repo.note("calls")) == 4


@pytest.mark.parametrize(
    ("args", "code"),
    [
        ("good bad --dry-run", 0),
        ("good unknown --yes", 1),
        ("good bad --yes -k none", 1),
        ("good bad", 2),
        ("good bad --yes --margin 10", 4),
    ],
)
def test_the_exit_codes_of_a_compare_that_spends_nothing(repo, args, code):
    write_tasks(repo, 1)
    assert (repo.pairmark("compare", *args.split()).ret, repo.note("calls")) == (code, [])


def test_a_compare_that_is_stopped_exits_with_130(repo):
    write_tasks(repo, 1, good='touch "$OUTSIDE/started"; sleep 600')
    command = [sys.executable, "-m", "pytest_pairmark", "compare", "good", "bad", "--yes"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        wait_until((repo.outside / "started").exists)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130


def test_standings_as_json_csv_and_html(repo):
    write_tasks(repo, 2)
    repo.pytest("races")
    outputs = ["--json", "--csv=../out.csv", "--html=../out.html"]
    result = repo.pairmark("standings", "good", "bad", "--margin=0.2", *outputs)
    standings = json.loads(result.stdout.str())
    agents = {each["agent"]: each for each in standings["agents"]}
    (pair,) = standings["pairs"]
    assert (result.ret, agents["good"]["solve_rate"], agents["bad"]["solve_rate"]) == (0, 1, 0)
    assert (agents["good"]["tasks"], agents["good"]["cost_per_solved"]) == (2, 0.25)
    assert pair["solve_difference"] == (1 if pair["agents"] == ["good", "bad"] else -1)
    assert (pair["tasks"], pair["cost_ratio"], pair["cost_unit"]) == (2, 1, "usd")
    assert (standings["decision"]["state"] in STATES, standings["decision"]["margin"]) == (True, 0.2)
    assert not missing("interval seconds_per_solved tokens_per_solved cost_estimated", agents["good"])
    assert not missing("wins ties solve_interval", pair)
    assert not missing("state agent tasks margin dropped reason", standings["decision"])
    assert not missing("agent rival strength needed steps", standings["evidence"])
    assert "good" in repo.read("../out.html")

    table = rows(repo, "../out.csv")
    row = next(row for row in table if (row["task"], row["agent"]) == ("t0", "good"))
    wanted = {
        **{name: str(figure) for name, figure in FIGURES.items()},
        "repeat": "1",
        "run": repo.run.id,
        "kind": "command",
        "status": "finished",
        "solved": "true",
        "sealed": "false",
        "reused_from": "",
        "base_red": "true",
        "counted": "true",
        "retry": "false",
    }
    assert (len(table), missing(CSV_COLUMNS, row)) == (4, [])
    assert {name: row[name] for name in wanted} == wanted


def test_standings_of_no_run_is_an_error(repo):
    assert repo.pairmark("standings").ret == 1


def test_reuse_pays_for_no_attempt_or_answer_twice_whatever_the_names(repo):
    judges = {"judge": paid(prefers("42"))}
    repo.race({"a": paid(FIX), "b": paid(WRONG)}, judges, seal="false")
    first, calls = repo.run.id, repo.note("calls")
    race = repo.race({"one": paid(FIX), "two": paid(WRONG)}, judges, "--pairmark-reuse", seal="false")
    assert (race.winner, repo.note("calls")) == ("one", calls)
    assert [(each.solved, each.cost_usd, each.reused_from) for each in race.attempts] == [
        (True, 0.25, first),
        (False, 0.25, first),
    ]


def test_reuse_grades_again_for_new_checks_and_pays_again_for_a_new_version(repo):
    repo.race({"a": paid(WRONG)}, seal="false")
    keys = {"seal": "false", "checks": {"test": "grep -qx 43 answer"}}
    (attempt,) = repo.race({"a": paid(WRONG)}, (), "--pairmark-reuse", **keys).attempts
    assert (attempt.solved, len(repo.note("calls"))) == (True, 1)
    changed = {"command": paid(WRONG), "version": "2"}
    (attempt,) = repo.race({"a": changed}, (), "--pairmark-reuse", **keys).attempts
    assert (attempt.reused_from, len(repo.note("calls"))) == (None, 2)
