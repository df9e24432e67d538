"""What a conftest, a script or a CI job may rely on. Lines are added here, and never changed."""

import dataclasses
import inspect
import json
import re
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from sample import CALC, FIX, FIX_CALC, WRONG, answer, prefers, say, wait_until

import pytest_pairmark
from pytest_pairmark import AgentResult, Answer, Check, CheckResult, Flag, Verdict

FIGURES = "seconds commands context_tokens output_tokens cost_usd"
TYPES = {
    "Agent": "name cli model effort args env files command patch",
    "AgentResult": f"status summary detail model {FIGURES}",
    "Answer": "a b winner confidence reason",
    "Attempt": f"agent kind cli version model status summary solved flags patch files checks {FIGURES}",
    "Ballot": "prompt a b",
    "Check": "name run junit timeout",
    "CheckResult": "status log name seconds log_file",
    "Duel": "agents result winner rule reason opinions attempts",
    "Event": f"kind text status race agent time {FIGURES}",
    "Flag": "kind detail bars",
    "Patch": "files text before after",
    "Race": "id task repeat outcome message winner prompt base_checks attempts duels notes attempt",
    "Run": "format id started finished seed versions races standings gate folder",
    "Task": "name prompt marks repo workdir base history carry setup agents judges judging checks hidden "
    "solution allow protect timeouts sandboxed repeat expect",
    "Tree": "name path workdir run emit",
    "Verdict": "result winner reason",
}
# Their arguments, and whether the first result ends the call.
HOOKS = {
    "brief": ("task", True),
    "prepare": ("task tree", False),
    "agent": ("agent brief tree", True),
    "checks": ("task tree", True),
    "check": ("check tree", True),
    "flags": ("task patch", False),
    "judge": ("judge ballot tree", True),
    "verdict": ("duel", True),
    "expect": ("race", False),
    "event": ("config event", False),
    "report": ("config run", False),
}
FLAGS_WITH_INI = (
    "agents judges repeat seed html json markdown baseline gate max-cost max-tokens "
    "sandboxed keep live parallel-checks"
)
COMMANDS = {
    "": "--agents --judges --sandboxed --check --no-checks --timeout --check-timeout --judge-timeout "
    "--live --no-live --version",
    "init": "",
    "doctor": "--agents --judges --sandboxed",
    "runs": "--json",
    "report": "--run --race --html --markdown --open",
    "apply": "--run --race --markers",
    "checkout": "--run --race",
    "rejudge": "--run --race --judges",
    "mine": "--limit --since --out --draft --runs",
    "validate": "--runs",
    "clean": "--run --runs",
}


@pytest.mark.parametrize("name", TYPES)
def test_a_public_type_has_its_documented_fields(name):
    kind = getattr(pytest_pairmark, name)
    fields = kind.__dataclass_fields__ if dataclasses.is_dataclass(kind) else kind.model_fields
    assert name in pytest_pairmark.__all__
    assert set(TYPES[name].split()) <= {*fields, *dir(kind)}


def test_the_types_that_hooks_return_take_values_by_place_and_are_frozen():
    check, flag = Check("test", "make", "out.xml", 5), Flag("kind", "detail", True)
    assert (check.name, check.run, check.junit, check.timeout) == ("test", "make", "out.xml", 5)
    assert (flag.kind, flag.detail, flag.bars) == ("kind", "detail", True)
    assert (AgentResult("crashed", "said").summary, AgentResult().status) == ("said", "finished")
    assert (CheckResult("failed", "log").log, Verdict("win", "a", "why").reason) == ("log", "why")
    assert Answer(**answer("A")).a.safety == 9
    with pytest.raises(ValueError, match="frozen"):
        flag.bars = False


def test_tree_run_takes_its_documented_arguments():
    parameters = inspect.signature(pytest_pairmark.Tree.run).parameters
    assert list(parameters)[:5] == ["self", "command", "input", "env", "timeout"]


@pytest.mark.parametrize("name", HOOKS)
def test_a_hook_has_its_arguments(pytestconfig, name):
    arguments, first_result = HOOKS[name]
    spec = getattr(pytestconfig.hook, f"pytest_pairmark_{name}").spec
    assert set(arguments.split()) <= set(spec.argnames)
    assert bool(spec.opts["firstresult"]) == first_result


def test_every_flag_and_ini_option(pytester):
    words = set(re.findall(r"[\w-]+", pytester.runpytest("--help").stdout.str()))
    with_ini = FLAGS_WITH_INI.split()
    assert {"--pairmark", *(f"--pairmark-{name}" for name in [*with_ini, "save-baseline", "resume"])} <= words
    assert {f"pairmark_{name}".replace("-", "_") for name in [*with_ini, "dirs"]} <= words


def test_every_command_and_its_options():
    program = (
        "import contextlib, sys; from pytest_pairmark.cli import main\n"
        "for command in sys.argv[1:]:\n"
        "    with contextlib.suppress(SystemExit): main([*command.split(), '--help'])\n"
        "    print('\\f')"
    )
    pages = subprocess.check_output([sys.executable, "-c", program, *COMMANDS], text=True).split("\f")
    for (command, options), page in zip(COMMANDS.items(), pages, strict=False):
        assert page.split()[:3] == ["usage:", "pairmark", command or '"task"']
        assert set(options.split()) <= set(re.findall(r"--[\w-]+", page))


def test_exit_codes(repo):
    assert (repo.pairmark("apply", "a").ret, repo.pairmark("docter").ret) == (1, 2)
    repo.task({"a": WRONG})
    assert repo.pairmark("run").ret == 1
    assert repo.pytest("races", "--pairmark-repeat=0").ret == 4
    assert repo.pytest("races", "-k", "none").ret == 5
    repo.task({"a": FIX}, nonsense=1)
    assert repo.pytest("races").ret == 2
    repo.task({"a": 'touch "$OUTSIDE/started"; sleep 600'})
    with repo.start("races") as process:
        wait_until((repo.outside / "started").exists)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 2


def test_node_ids_and_junit_properties(repo):
    repo.task(file="api/login", repeat=2, expect={"rate": 1})
    repo.pytest("races", "--pairmark-save-baseline=../baseline.json")
    result = repo.pytest("races", "-v", "--pairmark-baseline=../baseline.json", "--junitxml=../junit.xml")
    assert re.findall(r"(?m)^(\S+) .*PASSED", result.stdout.str()) == [
        "races/api/login.yaml::api/login[1]",
        "races/api/login.yaml::api/login[2]",
        "races/api/login.yaml::api/login[rate]",
        "pairmark::[gate]",
    ]
    first = ElementTree.parse(repo.path.parent / "junit.xml").find(".//testcase")
    assert {each.get("name"): each.get("value") for each in first.iter("property")} == {
        "result": "win",
        "winner": "good",
        "rule": "2",
        "verdict": "good (command) wins by rule 2",
    }


def test_the_documented_fields_of_run_json(repo):
    repo.task(None, {"judge": prefers("42")})
    repo.pytest("races", "--pairmark-save-baseline=../baseline.json")
    repo.pytest("races", "--pairmark-baseline=../baseline.json")
    run = json.loads(repo.stored("run.json"))
    (race,) = run["races"]
    attempt, standings = race["attempts"][0], run["standings"]
    documented = [
        (attempt["files"][0], "path added removed"),
        (attempt["checks"][0], "name status seconds log_file"),
        (race["duels"][0]["opinions"][0], "judge pick reason confidence scores dissent flipped"),
        (standings["agents"][0], "agent tasks solve_rate interval"),
        (standings["agents"][0], "seconds_per_solved tokens_per_solved cost_per_solved"),
        (standings["pairs"][0], "agents wins ties p_value p_adjusted leader tasks_needed"),
        (standings["judges"][0], "judge opinions own_chances own_picks swaps flips"),
        (run["gate"], "mode outcome message new missing changed"),
    ]
    assert [name for record, names in documented for name in names.split() if name not in record] == []
    assert run["format"] == 1


def test_the_bytes_of_a_tasks_fingerprints(repo):
    """A baseline knows a task by one, and resuming by the other."""
    repo.git("tag", "v1")
    repo.write({"races/_h/tests/wanted": "42\r\n", "races/_rules.md": "Be brief.\n"})
    repo.write({"races/_agent.sh": f"#!/bin/sh\n{FIX}\n"})
    repo.task({"a": FIX}, file="plain", checks=None)
    repo.task(
        {"a": {"command": "./_agent.sh --go", "files": {"RULES.md": "_rules.md"}, "env": {"MODE": "1"}}},
        file="full",
        prompt="Naïve 名.",
        checks={"test": {"run": "grep 42 answer", "timeout": 9}, "lint": "true"},
        hidden="_h",
        base="v1",
    )
    repo.pytest("races", "--pairmark-save-baseline=../baseline.json", "--pairmark-repeat=1")
    tasks = json.loads(repo.read("../baseline.json"))["tasks"]
    assert [tasks["full"]["fingerprint"], tasks["plain"]["fingerprint"]] == [
        "2fc2cbd932b01738",
        "98c2bd55051d9113",
    ]
    assert [race.fingerprint for race in repo.run.races] == ["0766bf02336df9e3", "0abff1bef7c6d54f"]


def test_hooks_get_the_users_own_paths(repo):
    repo.write({"races/_h/wanted": "42", "races/_fix.diff": "", "races/_rules.md": "Be brief."})
    repo.conftest(
        "def pytest_pairmark_brief(task):\n"
        "    paths = [task.hidden, task.solution, task.agents[0].files['RULES.md']]\n"
        "    return ' '.join(str(path.relative_to(task.repo)) for path in paths)"
    )
    agent = {"command": FIX, "files": {"RULES.md": "_rules.md"}}
    race = repo.race({"a": agent}, hidden="_h", solution="_fix.diff")
    assert repo.stored(race.brief) == "races/_h races/_fix.diff races/_rules.md"


# What comparing, reuse and sealing add to the tables at the top.
COMPARISON_TYPES = {
    "Agent": "version price",
    "AgentResult": "cached_tokens cause notes",
    "Attempt": "cached_tokens cost_estimated sealed withheld own_tests reused_from",
    "CheckResult": "failures",
    "Task": "seal network expose cross_tests",
}
COMPARISON_FLAGS = "csv seal reuse until-decided margin gate-cost"
COMPARISON_COMMANDS = {
    "compare": "--file --against --yes --dry-run -n -k -m --judges --max-cost --max-tokens --margin --seed "
    "--seal --sandboxed --live --html --markdown --csv",
    "standings": "--margin --json --html --csv",
    "report": "--csv",
    "mine": "-n --retry",
    "validate": "-v",
}


@pytest.mark.parametrize("name", COMPARISON_TYPES)
def test_a_public_type_has_its_fields_for_comparisons(name):
    assert set(COMPARISON_TYPES[name].split()) <= set(getattr(pytest_pairmark, name).model_fields)


def test_the_flags_and_ini_options_for_comparisons(pytester):
    words = set(re.findall(r"[\w-]+", pytester.runpytest("--help").stdout.str()))
    assert {f"--pairmark-{name}" for name in COMPARISON_FLAGS.split()} <= words
    assert {f"pairmark_{name}".replace("-", "_") for name in COMPARISON_FLAGS.split()} <= words


@pytest.mark.parametrize("command", COMPARISON_COMMANDS)
def test_a_command_has_its_options_for_comparisons(repo, command):
    page = repo.pairmark(command, "--help").stdout.str()
    assert set(COMPARISON_COMMANDS[command].split()) <= set(re.findall(r"-[\w-]+", page))


def test_the_documented_fields_of_tests_prices_and_the_decision(repo):
    repo.commit(CALC)
    figures = say({"context_tokens": 2_000_000, "cached_tokens": 1_000_000, "output_tokens": 100_000})
    new_test = (
        "printf 'import calc\\ndef test_new():\\n    assert calc.add(1, 1) == 2\\n' > tests/test_new.py"
    )
    good = {
        "command": f'{FIX_CALC}; {new_test}; {figures} > "$PAIRMARK_RESULT"',
        "price": {"input": 1, "cached": 0.5, "output": 10},
    }
    checks = {"test": f"{sys.executable} -m pytest"}
    repo.race({"good": good, "bad": WRONG}, checks=checks, seal="false", cross_tests=True)
    run = json.loads(repo.stored("run.json"))
    good, bad = run["races"][0]["attempts"]
    (failure,) = bad["checks"][0]["failures"]
    assert (good["cached_tokens"], good["cost_usd"], good["cost_estimated"]) == (1_000_000, 2.5, True)
    assert (good["sealed"], good["withheld"], good["reused_from"]) == (False, [], None)
    assert (good["own_tests"]["count"], good["own_tests"]["red_on_base"]) == (1, 1)
    assert good["own_tests"]["red_on"] == {"bad": ["tests/test_new.py::test_new"]}
    assert (failure["id"], failure["file"]) == ("tests/test_calc.py::test_add", "tests/test_calc.py")
    assert "assert" in failure["message"]
    assert {"solve_difference", "solve_interval", "cost_ratio"} <= set(run["standings"]["pairs"][0])
    assert {"state", "agent", "tasks", "margin", "dropped", "reason"} <= set(run["standings"]["decision"])
