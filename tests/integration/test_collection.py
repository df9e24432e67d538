"""When pytest races, and how a race looks as an item."""

import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sample import COMMENT, FIX, WRONG, answer, say

SPEND = {"spender": f'echo x >> "$OUTSIDE/spent"; {FIX}'}


@pytest.mark.parametrize(
    ("args", "ini"),
    [
        ([], ""),
        (["."], ""),
        ([], "testpaths = races"),
        ([], "addopts = races"),
        (["-k", "races"], "addopts = races"),
        ([], "addopts = --pairmark"),
        (["races", "--collect-only"], ""),
        (["races", "--setup-plan"], ""),
    ],
)
def test_nothing_is_spent_unless_races_are_typed(repo, args, ini):
    repo.task(SPEND)
    repo.write({"pytest.ini": f"[pytest]\n{ini}\n", "races/_hidden/test_data.py": "raise SystemError"})
    assert repo.pytest(*args).ret in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    assert repo.note("spent") == []
    assert not (repo.path / ".pairmark").exists()


@pytest.mark.parametrize(
    "args", [["races"], ["races/task.yaml::task"], ["--pairmark"], ["--pairmark", "races"]]
)
@pytest.mark.thorough
def test_a_typed_argument_races_once(repo, args):
    repo.task(SPEND)
    repo.pytest(*args).assert_outcomes(passed=1)
    assert repo.note("spent") == ["x"]


def test_pairmark_adds_races_to_the_other_tests(repo):
    repo.task(file="../evals/task")
    repo.write(
        {
            "pytest.ini": "[pytest]\ntestpaths = tests\npairmark_dirs = evals",
            "tests/test_a.py": "def test_a(): assert 1",
        }
    )
    repo.pytest("--pairmark").assert_outcomes(passed=2)


def test_no_pytest_inside_a_race_ever_races(repo):
    inner = f'{sys.executable} -m pytest "$PAIRMARK_TASK_DIR"; echo $? >> "$OUTSIDE/inner"; {FIX}'
    repo.race({"nester": inner})
    assert repo.note("inner") in (["4"], ["5"])


def test_an_unrelated_run_imports_only_pytest_and_the_stdlib(pytester):
    program = (
        "import sys, pytest; before = set(sys.modules); import pytest_pairmark.plugin;"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["pytest_pairmark"]
    pytester.makepyfile("""
        import sys
        def test_light():
            ours = {name.partition(".")[2] for name in sys.modules if name.startswith("pytest_pairmark.")}
            assert ours == {"plugin", "hookspecs", "options", "selection"}
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


@pytest.mark.thorough
def test_races_are_selected_by_name_mark_and_last_failure(repo):
    repo.task({"a": FIX}, file="api/login", marks=["api"])
    repo.task({"a": WRONG}, file="other")
    repo.pytest("races", "--collect-only", "-q").stdout.fnmatch_lines(["races/api/login.yaml::api/login"])
    repo.pytest("races", "-m", "api", "--strict-markers").assert_outcomes(passed=1, deselected=1)
    repo.pytest("races", "-k", "other").assert_outcomes(failed=1, deselected=1)
    repo.pytest("races", "--lf")
    assert [race.task for race in repo.run.races] == ["other"]


@pytest.mark.parametrize("workers", [[], ["-n2"]])
@pytest.mark.thorough
def test_outcomes_agree_in_the_terminal_junit_and_run_json(repo, workers):
    repo.task(file="1-pass")
    repo.task({"a": WRONG, "b": COMMENT}, file="2-fail")
    repo.task({"a": "exit 75", "b": FIX}, file="3-error")
    repo.task(file="4-skip", marks=["skip"])
    result = repo.pytest("races", "-v", "--junitxml=../junit.xml", *workers)
    result.assert_outcomes(passed=1, failed=1, errors=1, skipped=1)
    result.stdout.fnmatch_lines(["*PASSED (good (command) wins by rule 2)*"])
    result.stdout.fnmatch_lines(
        ["no agent solved the task", "*a vs b: evidence only*", "*check test failed*", "report: *report.html"]
    )
    assert [race.outcome for race in repo.run.races] == ["passed", "failed", "error", "skipped"]
    suite = ElementTree.parse(repo.path.parent / "junit.xml").getroot()[0]
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
    properties = {
        p.get("name"): p.get("value") for p in suite.find("testcase[@name='1-pass']").iter("property")
    }
    assert properties.items() >= {"result": "win", "winner": "good", "rule": "2"}.items()


@pytest.mark.parametrize(
    ("expect", "outcome"),
    [
        ({"solved": "all"}, "failed"),
        ({"solved": ["good"]}, "passed"),
        ({"solved": "bad"}, "failed"),
        ({"winner": ["good", "tie"]}, "passed"),
        ({"winner": "bad"}, "failed"),
    ],
)
def test_expect_decides_the_outcome(repo, expect, outcome):
    assert repo.race(expect=expect).outcome == outcome


def test_a_winner_that_is_missing_for_want_of_a_judge_is_an_error(repo):
    race = repo.race({"a": FIX, "b": f"{FIX}; {COMMENT}"}, {"judge": "exit 75"}, expect={"winner": "a"})
    assert (race.outcome, race.duels[0].rule) == ("error", 5)


def test_the_flag_chooses_agents_and_drops_an_expect_that_names_another(repo):
    race = repo.race(None, (), "--pairmark-agents=good", expect={"winner": "bad"})
    assert ([attempt.agent for attempt in race.attempts], race.duels, race.outcome) == (
        ["good"],
        [],
        "passed",
    )
    assert "`expect.winner` is dropped" in repo.result.stdout.str()


def test_run_json_has_the_published_fields(repo):
    repo.race(None, {"judge": "echo no"}, "--pairmark-json=../run.json")
    run = json.loads((repo.path.parent / "run.json").read_bytes())
    (race,) = run["races"]
    attempt, duel = race["attempts"][0], race["duels"][0]
    assert (run["format"], race["id"], race["task"], race["repeat"]) == (
        1,
        "races/task.yaml::task",
        "task",
        1,
    )
    assert (attempt["status"], attempt["solved"], attempt["flags"]) == ("finished", True, [])
    assert attempt["files"][0].items() >= {"path": "answer", "added": 1, "removed": 1}.items()
    assert [attempt[key] for key in ("commands", "context_tokens", "output_tokens", "cost_usd")] == [None] * 4
    assert "+42" in repo.stored(attempt["patch"])
    assert duel.items() >= {"agents": ["good", "bad"], "result": "win", "winner": "good", "rule": 2}.items()
    assert duel["opinions"][0].items() >= {"judge": "judge", "pick": None, "flipped": False}.items()
    assert run["standings"]["pairs"][0].items() >= {"wins": [1, 0], "ties": 0, "leader": None}.items()


@pytest.mark.parametrize(
    "flag", ["repeat=0", "max-cost=lots", "gate=suite", "html=races", "json=races/task.yaml", "resume=last"]
)
def test_a_bad_flag_is_a_usage_error(repo, flag):
    repo.task(SPEND)
    assert repo.pytest("races", f"--pairmark-{flag}").ret == pytest.ExitCode.USAGE_ERROR
    assert repo.note("spent") == []


def test_ini_options_work_and_a_baseline_without_races_is_no_pass(repo):
    repo.write({"pyproject.toml": "[tool.pytest.ini_options]\npairmark_agents = ['good']"})
    assert [attempt.agent for attempt in repo.race().attempts] == ["good"]
    assert repo.pytest("--pairmark-baseline=baseline.json").ret == pytest.ExitCode.USAGE_ERROR


@pytest.mark.thorough
def test_hostile_text_stays_text_in_the_terminal_junit_and_every_file(repo):
    text = "</script><img src=x> {{ 7*7 }} ]]> \x1b]0;title\x07\x1b[2J\x00 [link](x)"
    spell = (
        "printf '"
        + text.encode("unicode_escape").decode().replace("\\x1b", "\\033").replace("\\x0", "\\00")
        + "'"
    )
    work = f"{spell} | tee answer \"$(printf '<b>\\033[2J\\377.txt')\"; {spell} >&2; exit 1"
    repo.task({"a": work, "b": WRONG}, {"j": say(answer("A", text))}, checks={"test": "cat answer; false"})
    result = repo.pytest("races", "-v", "--junitxml=../junit.xml", "--pairmark-markdown=../summary.md", "-n1")
    result.assert_outcomes(failed=1)
    (failure,) = ElementTree.parse(repo.path.parent / "junit.xml").iter("failure")
    assert "</script><img src=x> {{ 7*7 }} ]]>" in failure.text
    receipt = repo.stored(f"{repo.run.races[0].folder}/receipt.svg")
    pages = [repo.stored("report.html"), re.sub("`.*?`", "", repo.read("../summary.md")), receipt]
    assert not any("<img src=x>" in page for page in pages)
    assert not any("\x1b" in shown for shown in (*pages, failure.text, result.stdout.str()))


@pytest.mark.thorough
def test_the_sample_races_show_four_kinds_of_verdict(repo):
    subprocess.run(["cp", "-R", Path(__file__).parents[2] / "races", repo.path], check=True)
    repo.pytest("races", "-n2").assert_outcomes(passed=4)
    races = {race.task: race for race in repo.run.races}
    rules = {name: race.duels[0].rule for name, race in races.items()}
    assert rules == {"initials": 4, "slug-accents": 2, "truncate-limit": 2, "word-count": 3}
    assert races["truncate-limit"].attempt("theirs").flags[0].kind == "check-config"
    assert "standard library only" in repo.stored(races["initials"].brief)
