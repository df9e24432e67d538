"""Both fronts fill one `RunOptions`, and each advises only the flags that it accepts."""

import json
import re

import pytest
from sample import FIX, WRONG, answer, say

from pytest_pairmark.cli.project import Project
from pytest_pairmark.errors import PairmarkError
from pytest_pairmark.model import RunOptions
from pytest_pairmark.options import OPTIONS
from pytest_pairmark.run.option_values import OUTPUTS

thorough = pytest.mark.thorough


def test_every_option_has_its_field():
    assert {option.name for option in OPTIONS} - set(RunOptions.model_fields) == set(OUTPUTS)


@pytest.mark.parametrize("workers", [[], pytest.param(["-n", "1"], marks=thorough)])
def test_compare_advises_only_its_own_flags_wherever_the_message_goes(repo, workers):
    repo.fake_cli("claude")
    repo.task([{"name": "gone", "cli": "codex", "env": {"PATH": "/nowhere"}}, {"name": "a", "command": FIX}])
    result = repo.pairmark("compare", "gone", "a", "--yes", *workers)
    message = repo.run.races[0].message
    assert (result.ret, "the AGENT arguments and --judges" in message) == (1, True)
    assert "--pairmark-" not in result.text + repo.stored("report.html") + message


@thorough
@pytest.mark.parametrize(
    "flag", ["--max-cost=lots", "--seal=maybe", "--seed=x", "--html=test_it.py", "--csv=.", "--max-cost=1"]
)
def test_compare_names_a_bad_flag_as_it_was_typed(repo, flag):
    repo.fake_cli("codex")
    repo.task([{"name": "quiet", "cli": "codex"}, {"name": "a", "command": FIX}])
    result = repo.pairmark("compare", "quiet", "a", "--yes", flag)
    advised = set(re.findall(r"--[a-z-]+", result.text))
    assert (result.ret, flag.partition("=")[0] in advised) == (4, True)
    assert advised <= set(re.findall(r"--[a-z-]+", repo.pairmark("compare", "--help").text))


def test_compare_fails_where_mined_tasks_pass_on_their_base(repo):
    agents = {"a": 'echo x >> "$OUTSIDE/calls"', "b": FIX}
    repo.task(agents, checks="true", solution="_fix.patch", **{"x-commit": "0" * 40})
    repo.write({"races/_fix.patch": "--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-41\n+42\n"})
    repo.task(agents, file="skipped", marks="skip")
    result = repo.pairmark("compare", "a", "b", "--yes")
    assert (result.ret, "no task has a check that fails" in result.text, repo.note("calls")) == (1, True, [])


@pytest.mark.parametrize(
    "args",
    [
        ["report", "--html=races/task.yaml"],
        ["standings", "--csv=mine.py"],
        pytest.param(["report", "--markdown=link.md"], marks=thorough),
        pytest.param(["standings", "--html=races/task.yaml"], marks=thorough),
    ],
)
def test_no_output_overwrites_a_task_or_python_source(repo, args):
    repo.race()
    repo.write({"mine.py": "mine"})
    (repo.path / "link.md").symlink_to("mine.py")
    task = repo.read("races/task.yaml")
    result = repo.pairmark(*args)
    assert (result.ret, f"{args[1].partition('=')[0]} would overwrite" in result.text) == (2, True)
    assert (repo.read("mine.py"), repo.read("races/task.yaml")) == ("mine", task)


@pytest.mark.thorough
def test_rejudging_a_baseline_run_fails_no_race_that_nobody_solved(repo):
    agents, judges = {"a": WRONG, "b": f"{WRONG} #"}, {"j": say(answer("tie"))}
    race = repo.race(agents, judges, "--pairmark-save-baseline=../base.json", "--pairmark-repeat=1")
    assert race.outcome == "passed"
    for _ in range(2):  # the second judges the first again
        assert (repo.pairmark("rejudge").ret, repo.run.races[0].outcome) == (0, "passed")


@thorough
def test_rejudging_an_ordinary_run_still_fails_a_race_that_nobody_solved(repo):
    repo.race({"a": WRONG, "b": f"{WRONG} #"}, {"j": say(answer("tie"))})
    assert (repo.pairmark("rejudge").ret, repo.run.races[0].outcome) == (1, "failed")


def test_a_run_that_stored_fewer_options_is_resumed_with_all_that_it_had(repo):
    repo.race(None, (), "--pairmark-agents=good", "--pairmark-seed=7", "--pairmark-csv=../rows.csv")
    stored = json.loads(repo.stored("run.json"))
    stored["options"] = {"max_cost": 9, "outputs": stored["options"]["outputs"]}
    (repo.run.folder / "run.json").write_text(json.dumps(stored))
    (repo.path.parent / "rows.csv").unlink()
    repo.pytest("races", "--pairmark-resume=last").assert_outcomes(passed=1)
    options = repo.run.options
    assert (options.agents, options.seed, options.max_cost) == (["good"], 7, 9)
    assert "good" in repo.read("../rows.csv")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "pyproject.toml",
            "[tool.pytest.ini_options]\npairmark_max_cost = 5\npairmark_agents = ['a[1]', 'b']",
        ),
        ("setup.cfg", "[tool:pytest]\naddopts = --pairmark-max-cost=5\npairmark_agents = a[1] b"),
        ("tox.ini", "[pytest]\npairmark_max_cost = $5\npairmark_agents = a[1],b\npairmark_repeat = 3"),
    ],
)
def test_a_command_finds_the_projects_options_from_a_package_with_its_own_settings(
    tmp_path, monkeypatch, name, text
):
    (tmp_path / name).write_text(text)
    (tmp_path / "package").mkdir()
    (tmp_path / "package/pytest.ini").write_text("broken, and not about us")
    monkeypatch.chdir(tmp_path / "package")
    assert Project(tmp_path, "").values_for("task") == {"max_cost": 5, "agents": ["a[1]", "b"]}


def test_a_broken_file_with_our_options_is_refused(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text("[tool.pytest.ini_options\npairmark_max_cost = 5")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PairmarkError, match="cannot be read"):
        Project(tmp_path, "").values_for("task")


@pytest.mark.parametrize(
    ("key", "encoding", "said"),
    [
        ("PAIRMARK_MAX_COST", "utf-8", "`pairmark_max_cost`"),
        ("pairmark_max_cost", "utf-16", "cannot be read"),
    ],
)
def test_a_cap_that_pytest_would_not_read_stops_a_command(repo, key, encoding, said):
    repo.task()
    (repo.path / "pytest.ini").write_text(f"[pytest]\n{key} = 5\n", encoding=encoding)
    result = repo.pairmark("compare", "good", "bad", "--yes")
    assert (result.ret, said in result.text) == (1, True)
