"""The digests by which stored work is reused. If one changes, users pay for all their attempts again.

Lines are added here, and never changed.
"""

import json

from sample import FIX, WRONG, prefers

SOLUTION = "--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-41\n+42\n"
CODEX = {"cli": "codex", "model": "m"}


def digests(repo):
    """Each attempt's contestant, conditions and identity, as `run.json` has them."""
    races = json.loads(repo.stored("run.json"))["races"]
    attempts = [attempt for race in races for attempt in race["attempts"]]
    assert all(attempt["solved"] for attempt in attempts)
    return [" ".join([each["contestant"], each["conditions"], each["identity"]]) for each in attempts]


def test_a_command_a_script_a_patch_and_a_hook(repo):
    repo.write({"races/_agent.sh": f"#!/bin/sh\n{FIX}\n", "races/_fix.diff": SOLUTION})
    repo.conftest(
        "def pytest_pairmark_agent(agent, tree):\n"
        "    if agent.name == 'hook':\n"
        f"        tree.run({FIX!r})\n"
        "        return AgentResult()"
    )
    agents = {
        "command": FIX,
        "script": "./_agent.sh --go",
        "patch": {"patch": "_fix.diff"},
        "hook": {"version": "1"},
    }
    repo.race(agents, seal="false")
    assert digests(repo) == [
        "c47b0455eb1465e7 fafae1fc38b4dac3 a99ea234944716b2",
        "acf5ffe42dc02eb0 fafae1fc38b4dac3 b190ca39fd0c3210",
        "e07a923b705f2e9b fafae1fc38b4dac3 63ddb8515fdbb2ab",
        "ea7f45015f253121 fafae1fc38b4dac3 ca03a92c8f221ee4",
    ]


def test_each_repeat_and_the_solution(repo):
    repo.write({"races/_fix.diff": SOLUTION})
    repo.task(["solution"], seal="false", solution="_fix.diff", repeat=2)
    repo.pytest("races")
    assert digests(repo) == [
        "f0d61e1fc32d999b fafae1fc38b4dac3 a43076f3ca50a6ba",
        "f0d61e1fc32d999b fafae1fc38b4dac3 139e2c2aac56a8bc",
    ]


def test_all_that_an_entry_and_a_task_can_give(repo):
    repo.git("tag", "v1")
    repo.write({"races/_rules.md": "Be brief.\r\n", "races/_setup.sh": "#!/bin/sh\ntrue\n"})
    repo.write({"local.log": "carried\n", "races/_hidden/wanted": "42\n"})
    repo.conftest("def pytest_pairmark_prepare(task, tree):\n    pass\n")
    agent = {
        "command": FIX,
        "version": "2",
        "env": {"MODE": "fast", "ACME_API_KEY": "an-invented-key", "UNWANTED": None},
        "files": {"RULES.md": "_rules.md", "notes.txt": None},
    }
    repo.race(
        {"a": agent},
        seal="false",
        prompt="Naïve 名.",
        base="v1",
        history=3,
        hidden="_hidden",
        carry=["local.log"],
        setup=["./_setup.sh now", "true"],
        timeouts={"agent": "5m"},
    )
    assert digests(repo) == ["bd653cebee06d3d0 09df4cf5c042f430 0125421a38257aca"]


def test_an_unsealed_cli_with_a_model(repo, codex):
    repo.race([CODEX, {**CODEX, "name": "tuned", "effort": "high", "args": ["--flag"]}], seal="false")
    assert digests(repo) == [
        "8936cb20dc0a90c1 fafae1fc38b4dac3 83487ede1dfba5ae",
        "bb6cf5f3fa98eb47 fafae1fc38b4dac3 ff148024dcd56a13",
    ]


def test_a_cli_and_a_command_under_auto(repo, codex, sandbox):
    repo.race([CODEX, {"name": "command", "command": FIX}], seal="auto")
    assert digests(repo) == [
        "8936cb20dc0a90c1 fafae1fc38b4dac3 b1e88ae12a431981",
        "c47b0455eb1465e7 fafae1fc38b4dac3 a99ea234944716b2",
    ]


def test_a_cli_and_a_command_that_are_fully_sealed(repo, codex, sandbox):
    agents = [CODEX, {"name": "command", "command": FIX}]
    repo.race(agents, seal="true", network=["example.org"], expose=["/usr/share"])
    assert digests(repo) == [
        "8936cb20dc0a90c1 fafae1fc38b4dac3 4ad6e3584dbe5f5a",
        "c47b0455eb1465e7 fafae1fc38b4dac3 2e62c91d78f92ad4",
    ]


def test_a_judges_hearings(repo):
    repo.race({"a": WRONG, "b": "echo 44 > answer"}, {"judge": prefers("44")}, seal="false", checks={})
    (opinion,) = json.loads(repo.stored("run.json"))["races"][0]["duels"][0]["opinions"]
    assert sorted([opinion["identity"], opinion["swap"]["identity"]]) == [
        "06f938ec9f362f80",
        "0f70b82ba7345d47",
    ]
