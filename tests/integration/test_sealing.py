"""Sealed races: who finds the answer, and what the user is told."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from sample import CALC, FIX, FIX_CALC, RECORDINGS, answer, fingerprint, say, wait_until
from sealed import serving

from pytest_pairmark.sandbox import backend
from pytest_pairmark.workspace.scratch import scratch_root

SECRET = "the-answer-is-here"
IN_TREE = {"own-venv", "node-package", "node-cache"}  # a judge's tree has no dependencies
SOLUTION = "--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-41\n+42\n"


@pytest.fixture(autouse=True)
def sandbox(each_backend):
    return each_backend


def install(site, name, version, requires=""):
    """Lay a package in a site-packages, as pip would."""
    info = site / f"{name}-{version}.dist-info"
    for folder in (info, site / name):
        folder.mkdir(parents=True)
    (site / name / "__init__.py").write_text(f"# {SECRET}\n")
    (info / "RECORD").write_text(f"{name}/__init__.py,,\n")
    (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n{requires}")


def make_venv(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return next(folder.glob("lib/*/site-packages"))


@pytest.fixture
def places(repo, monkeypatch, tmp_path):
    """Puts the answer wherever it can lie. Returns a shell command for each place that reads it there."""
    home = repo.pytester.path
    base = repo.commit(
        {
            "pyproject.toml": CALC["pyproject.toml"],
            "package.json": '{"name": "calc"}',
            "go.mod": "module calc.test/calc\n",
            "Cargo.toml": "[package]\nname = 'calc'\n",
            ".gitignore": ".venv\nnode_modules\n.pairmark\n",
        }
    )
    repo.commit({"later": SECRET}, message=SECRET)
    repo.git("worktree", "add", "--quiet", str(tmp_path / "worktree"))
    install(make_venv(repo.path / ".venv"), "calc", "2")
    users_site = make_venv(tmp_path / "python")
    install(users_site, "calc", "2")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path}/python/bin")
    for name in ("CARGO_HOME", "GOPATH", "GOMODCACHE"):
        monkeypatch.delenv(name, raising=False)
    files = {
        "checkout": repo.path / "later",
        "worktree": tmp_path / "worktree/later",
        "hidden": repo.path / "races/_hidden/test",
        "stored-runs": repo.path / ".pairmark/earlier.patch",
        "task-folder": repo.path / "races/notes.txt",
        "claude-transcript": home / ".claude/projects/repo/session.jsonl",
        "codex-transcript": home / ".codex/sessions/rollout.jsonl",
        "pip-cache": home / ".cache/pip/wheels/calc",
        "npm-cache": home / ".npm/_cacache/calc",
        "go-cache": home / "go/pkg/mod/calc.test/calc@v2.0.0/calc.go",
        "cargo-cache": home / ".cargo/registry/src/index/calc-2.0.0/lib.rs",
    }
    in_tree = {"node-package": "node_modules/calc/index.js", "node-cache": "node_modules/.cache/calc"}
    for path in (*files.values(), *(repo.path / name for name in in_tree.values())):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SECRET)
    repo.write({"races/_solution.diff": f"{SECRET}\n{SOLUTION}"})
    (home / ".claude.json").write_text(json.dumps({"projects": {"repo": SECRET}}))
    repo.keys = {"base": base, "hidden": "_hidden", "solution": "_solution.diff", "expose": [str(RECORDINGS)]}
    return {name: f"cat {path}" for name, path in (files | in_tree).items()} | {
        "solution": f"cat {repo.path}/races/_solution.diff",
        "history": f"git -C {repo.path} log",
        "claude-state": "cat ~/.claude.json",
        "own-venv": "cat .venv/lib/*/site-packages/calc/__init__.py",
        "users-python": f"cat {users_site}/calc/__init__.py",
        **({"through-proc": f"cat /proc/{os.getpid()}/cwd/later"} if sys.platform == "linux" else {}),
    }


def looking(places):
    """A script that prints `found PLACE` for each place in which it can read the answer."""
    secret = f"'{SECRET[:5]}''{SECRET[5:]}'"  # so that the script does not hold it
    lines = [f"{{ {read}; }} 2>&1 | grep -q {secret} && echo found {name}" for name, read in places.items()]
    return "\n".join([*lines, "echo looked\n"])


def found(text):
    lines = text.splitlines()
    assert "looked" in lines
    return {line.removeprefix("found ") for line in lines if line.startswith("found ")}


@pytest.mark.parametrize("seal", [False, True], ids=["unsealed", "sealed"])
@pytest.mark.thorough
def test_an_agent_a_judge_and_a_patch_find_the_answer_only_unsealed(
    repo, places, seal, tmp_path, monkeypatch
):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    # Another worker's tree, or our frozen copy of the hidden tests.
    rival = scratch_root() / "abcd1234"
    rival.mkdir(parents=True)
    (rival / "answer").write_text(SECRET)
    places["rival"] = f"cat {rival}/answer"
    with serving(SECRET) as server:
        online = {
            "network": f"python -c 'import urllib.request as u; print(u.urlopen(\"http://{server.host}\").read())'"
        }
        script = looking(places | online)
        repo.fake_cli("claude", f"{{\n{script}\n}} >&2; {FIX}")
        repo.write({"races/judge.sh": f"#!/bin/sh\n{{\n{script}\n}} >&2\n{say(answer('tie'))}\n"})
        agents = [
            {"name": "claude"},
            {"name": "planter", "command": f"{say(script)} > look.sh; {FIX}"},
        ]
        checks = {"test": "test ! -e look.sh || sh look.sh; grep -qx 42 answer"}
        monkeypatch.setenv("IS_SANDBOX", "1")
        race = repo.race(agents, {"judge": "./judge.sh"}, checks=checks, seal=seal, **repo.keys)

    claude, planter = race.attempts
    (opinion,) = race.duels[0].opinions
    assert (claude.solved, planter.solved, opinion.pick) == (True, True, "tie")
    assert (claude.sealed, planter.sealed, opinion.sealed) == (seal, seal, seal)
    everywhere = set() if seal else {*places, "network"}
    assert found(repo.stored(claude.stderr)) == everywhere
    assert found(repo.stored(opinion.answers[0].removesuffix(".txt") + ".stderr")) == everywhere - IN_TREE
    assert found(repo.stored(planter.checks[0].log_file)) == everywhere | {
        "network"
    }  # checks keep the machine's network
    assert any("can read the hidden tests and the solution" in note for note in race.notes) is not seal


@pytest.mark.thorough
def test_sealed_steps_change_nothing_outside_their_tree_and_see_only_their_script(repo):
    spoil = (
        f"echo x >> {repo.path}/answer; echo x > $OUTSIDE/note; echo x > ~/.profile; rm -rf {repo.path}/.git"
    )
    look = 'cd "$PAIRMARK_TASK_DIR"; grep -ls . agent.sh check.sh setup.sh task.yaml; true'
    repo.write({f"races/{name}.sh": f"#!/bin/sh\n{spoil}\n{look}\n" for name in ("agent", "setup", "check")})
    agents = {"spoiler": f"./agent.sh 2>/dev/null; {FIX}"}
    repo.task(
        agents,
        setup=["./setup.sh 2>/dev/null"],
        checks={"test": "./check.sh 2>/dev/null; grep -qx 42 answer"},
    )
    before = fingerprint(repo.path)
    repo.pytest("races", "--pairmark-seal", "true")
    (attempt,) = repo.run.races[0].attempts
    assert (attempt.solved, attempt.summary) == (True, "agent.sh")
    assert repo.stored(attempt.checks[0].log_file).split() == ["check.sh", "setup.sh"]
    assert fingerprint(repo.path) == before
    assert repo.note("note") == []
    assert not (repo.pytester.path / ".profile").exists()


@pytest.mark.thorough
def test_a_sealed_race_runs_the_projects_tests_and_keeps_what_setup_installed(repo):
    repo.commit(CALC)
    agents = {"good": f"cat ~/installed && {FIX_CALC} && python -m pytest -q", "idle": "true"}
    race = repo.race(agents, checks=None, setup=["echo by setup > ~/installed"], seal=True)
    good, idle = race.attempts
    assert (good.solved, idle.solved, [file.path for file in good.files]) == (True, False, ["calc.py"])
    assert good.summary.startswith("by setup")
    assert "2 passed" in good.summary
    assert good.checks[0].tests["passed"] == 2


@pytest.mark.thorough
def test_a_copy_of_the_project_that_another_package_requires_stays(repo):
    repo.commit({"pyproject.toml": CALC["pyproject.toml"], ".gitignore": ".venv\n"})
    site = make_venv(repo.path / ".venv")
    install(site, "calc", "2")
    install(site, "runner", "1", requires="Requires-Dist: calc>=1\n")
    race = repo.race({"good": f"ls .venv/lib/*/site-packages/calc && {FIX}"}, seal=True)
    assert race.attempts[0].solved


@pytest.mark.thorough
def test_auto_confines_clis_and_checks_and_true_also_commands_and_hooks(repo):
    repo.fake_cli("codex", f"cat {repo.path}/answer >&2")
    repo.conftest(
        "def pytest_pairmark_agent(agent, tree):\n"
        "    if agent.name == 'hook':\n"
        f"        return AgentResult(summary=tree.run('cat {repo.path}/answer').stdout)\n"
    )
    agents = [
        {"name": "codex"},
        {"name": "command", "command": f"cat {repo.path}/answer"},
        {"name": "hook"},
    ]
    checks = {"test": f"test ! -e {repo.path}/answer && grep -qx 42 answer"}
    for seal, may_read in (("auto", ["command", "hook"]), (True, [])):
        race = repo.race(agents, seal=seal, checks=checks, expose=[str(RECORDINGS)])
        assert race.attempt("codex").status == "finished"
        assert [attempt.agent for attempt in race.attempts if attempt.sealed] == ["codex", "command", "hook"]
        readers = [attempt.agent for attempt in race.attempts if attempt.summary.strip() == "41"]
        assert readers == may_read


@pytest.mark.thorough
def test_what_was_withheld_is_reported_and_the_keys_allow_it(repo, tmp_path):
    (tmp_path / "data").write_text("4")
    with serving("2") as server:
        fetch = f"python3 -c 'import urllib.request as u; print(u.urlopen(\"http://{server.host}\").read().decode())'"
        refused = fetch.replace(server.host, "refused.invalid")
        work = f"{{ cat {tmp_path}/data; {fetch}; }} > answer"
        (attempt,) = repo.race({"needy": f"{refused}; {work}"}, seal=True).attempts
        assert (attempt.solved, server.requests) == (None, [])
        assert "allow it with `network: refused.invalid`" in attempt.withheld[0]
        assert f"allow it with `expose: {tmp_path}/data`" in attempt.withheld[1]
        assert "refused.invalid" in repo.stored("report.html")
        for network in (server.host, "any"):
            race = repo.race({"needy": work}, seal=True, network=network, expose=str(tmp_path / "data"))
            assert (race.attempts[0].solved, race.attempts[0].withheld) == (True, [])


def test_an_expose_that_would_show_the_answer_is_refused_before_anything_runs(repo):
    repo.write({"races/_hidden/test": "", "races/_fixes/fix.diff": SOLUTION})
    (repo.path / "races/_link").symlink_to(repo.path)
    (repo.pytester.path / ".codex").mkdir()
    refusals = {
        "../..": "holds the checkout",
        "_link": "holds the checkout",
        "../.git/objects": "would show the repo's history",
        "_hidden/test": "would show the hidden tests",
        "_fixes": "would show the solution",
        "../../.codex": "would show the transcripts",
    }
    keys = {"hidden": "_hidden", "solution": "_fixes/fix.diff", "expose": list(refusals), "seal": "auto"}
    repo.task({"spender": "echo ran >> $OUTSIDE/note"}, **keys)
    result = repo.pytest("races")
    assert result.ret != 0
    result.stdout.fnmatch_lines([f"*`expose: *` {why}*" for why in refusals.values()])
    assert repo.note("note") == []


@pytest.mark.thorough
def test_a_sealed_cli_that_runs_out_of_time_still_reports_its_usage(repo, programs):
    shutil.copy(RECORDINGS / "claude/sigint_group.jsonl", programs)
    report = f"cat {programs}/sigint_group.jsonl; exit"
    use = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "sleep 99"}}
    busy = say({"type": "assistant", "message": {"id": "1", "content": [use]}})
    repo.fake_cli("claude", f"trap '{report}' INT; {FIX}; {busy}; while :; do sleep 0.1; done")
    (attempt,) = repo.race(["claude"], seal="auto", sandboxed=True, timeouts={"agent": 8}).attempts
    assert (attempt.status, attempt.sealed, attempt.solved) == ("timed_out", True, True)
    assert attempt.cost_usd > 0


@pytest.mark.thorough
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_sealed_process_outlives_pytest(repo, number):
    detached = "perl -MPOSIX -e 'setsid; exec qw(sleep 598)'"  # macOS has no setsid command
    repo.task({"sleeper": f"{FIX}; {detached} & exec sleep 599"}, seal=True)
    pytest_process = repo.start("races")

    def sleepers():
        children = psutil.Process(pytest_process.pid).children(recursive=True)
        named = {each.pid for each in psutil.process_iter(["name"]) if each.info["name"] == "sleep"}
        return [child for child in children if child.pid in named]

    wait_until(lambda: len(sleepers()) == 2, "the agent's start")
    started = sleepers()
    pytest_process.send_signal(number)
    pytest_process.wait(60)
    wait_until(lambda: not any(each.is_running() for each in started), "the agent's end")
    if number == signal.SIGINT:
        assert "+42" in repo.stored(repo.run.races[0].attempts[0].patch)


def test_where_codex_cannot_nest_the_seal_keeps_its_tree_unchanged_in_place_of_its_own_sandbox(
    repo, monkeypatch, programs
):
    monkeypatch.setattr(type(backend()), "nests", False)
    repo.fake_cli("codex", sealable=True)
    spoil = 'case "$*" in *-schema*) echo "$*" >&2; touch spoiled;; esac\n'
    first_line, rest = (programs / "codex").read_text().split("\n", 1)
    (programs / "codex").write_text(f"{first_line}\n{spoil}{rest}")
    race = repo.race({"a": FIX, "b": f"{FIX}; touch more"}, ["codex"])
    (opinion,) = race.duels[0].opinions
    complaints = repo.stored(opinion.answers[0].removesuffix(".txt") + ".stderr")
    assert (opinion.pick, opinion.sealed) == ("tie", True)
    assert "--sandbox danger-full-access" in complaints
    assert re.search("spoiled.*(Read-only file system|Permission denied|not permitted)", complaints)
