"""CLIs that fail, ramble or cost money, played by stand-ins that replay real recordings."""

import os
import shutil

import pytest
from sample import FIX, RECORDINGS, WRONG, flags, say

from pytest_pairmark.agents.codex.config import as_arguments
from pytest_pairmark.agents.codex.setup import CodexSetup

BOTH = ["claude", "codex"]


@pytest.fixture
def clis(repo):
    """Both CLIs work. They run restricted, because the tests may run as root."""
    repo.write({"races/_defaults.yaml": "sandboxed: true\nseal: false"})
    repo.fake_cli("claude")
    repo.fake_cli("codex", WRONG)
    return repo


def test_figures_streams_and_events_are_stored(clis):
    race = clis.race(BOTH, None)
    claude, codex = race.attempts
    assert (claude.commands, claude.context_tokens, claude.output_tokens, claude.cost_usd) == (
        2,
        15915,
        135,
        0.00966,
    )
    assert (codex.commands, codex.cost_usd, codex.version, race.winner) == (3, None, "1.2.3", "claude")
    assert clis.stored(codex.stdout) == (RECORDINGS / "codex/success.jsonl").read_text()
    assert "python3 check.py" in clis.stored(claude.events)
    assert [(o.judge, o.pick, o.own) for o in race.duels[0].opinions] == [(n, "tie", [n]) for n in BOTH]
    clis.result.stdout.fnmatch_lines(["pairmark: 1 race planned: 2 agent calls and 2 judge calls*"])


def test_a_restricted_claude_may_run_the_checks_and_its_denials_are_counted(clis):
    clis.fake_cli("claude", recording="restricted")
    (attempt,) = clis.race(["claude"]).attempts
    assert (attempt.allowed[:2], attempt.denials) == (["grep -qx 42 answer", "git status"], 2)
    assert "acceptEdits --allowedTools Bash(grep -qx 42 answer)" in clis.note("claude")[0]


@pytest.mark.parametrize(("cli", "code"), [("claude", 1), ("claude", 0), ("codex", 0)])
def test_a_usage_limit_is_no_contest_even_after_editing(clis, cli, code):
    clis.fake_cli(cli, FIX, "usage_limit", code)
    race = clis.race(BOTH, None)
    assert (race.outcome, race.duels[0].result, race.winner, race.duels[0].opinions) == (
        "error",
        "no_contest",
        None,
        [],
    )
    assert "+42" in clis.stored(race.attempt(cli).patch)
    assert (clis.run.standings.pairs, {agent.tasks for agent in clis.run.standings.agents}) == ([], {0})


def test_talk_of_rate_limits_is_no_failure(clis):
    talk = "You’ve hit your usage limit: 401 Unauthorized, 429 rate limit"
    message = {"type": "assistant", "message": {"content": [{"type": "text", "text": talk}]}}
    clis.fake_cli("claude", f"{say(message)}; {say(talk)} >&2; {FIX}")
    race = clis.race(["claude", {"name": "script", "command": f"{say(talk)}; {FIX}"}], prompt=talk)
    assert [attempt.status for attempt in race.attempts] == ["finished", "finished"]


def test_after_a_usage_limit_the_rival_is_not_paid_for_again(clis):
    clis.fake_cli("claude", "true", "usage_limit", 1)
    clis.task(BOTH, repeat=3)
    clis.pytest("races").assert_outcomes(errors=3)
    assert len(clis.note("codex")) == 1


def test_the_result_is_read_after_a_huge_line_and_other_noise(clis):
    noise = r"head -c 20971520 /dev/zero | tr '\0' x; echo; echo not json; "
    noise += r"printf '{\377\376\n[1]\n{\"type\": 5}\n'"
    clis.fake_cli("claude", f"{noise}; head -c 1048576 /dev/zero >&2; {FIX}")
    (attempt,) = clis.race(["claude"]).attempts
    assert (attempt.status, attempt.output_tokens) == ("finished", 135)
    stream = (clis.run.folder / attempt.stdout).read_bytes()
    assert stream.startswith(b"x" * 20971520 + b"\nnot json\n{\xff\xfe\n")
    assert (clis.run.folder / attempt.stderr).stat().st_size == 1048576


@pytest.mark.thorough
def test_an_agent_that_never_exits_after_its_result_has_finished(clis):
    clis.fake_cli("claude", f"{FIX}; cat {RECORDINGS}/claude/success.jsonl; exec sleep 600")
    clis.fake_cli("codex", f"{FIX}; sleep 600 &")
    race = clis.race(BOTH)
    assert [(attempt.status, flags(attempt)) for attempt in race.attempts] == [("finished", set())] * 2
    assert race.attempt("claude").seconds < race.seconds - 2  # timed to its result, without the grace


def test_a_crash_is_the_agents_own_result(repo):
    race = repo.race({"a": f"{FIX}; echo oops >&2; exit 3", "b": "true"})
    assert (race.attempt("a").status, race.attempt("a").detail) == ("crashed", "it exited 3: oops")
    assert (race.winner, race.duels[0].rule) == ("a", 1)


@pytest.mark.parametrize("entry", [{"command": "no-such-agent --go"}, {"patch": "_stale.diff"}])
def test_an_entry_that_cannot_start_hands_nobody_a_win(repo, entry):
    repo.write({"races/_stale.diff": "--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-40\n+42\n"})
    race = repo.race({"a": entry, "b": FIX})
    assert (race.outcome, race.winner) == ("error", None)


def test_a_script_is_found_beside_its_task_and_gets_the_brief(repo):
    repo.write({"races/agent.sh": f'#!/bin/sh\ncat > "$OUTSIDE/brief"; {FIX}\n'})
    assert repo.race({"a": "./agent.sh"}, prompt="/login is broken").attempts[0].solved
    brief = "\n".join(repo.note("brief"))
    assert "\n/login is broken\n" in brief
    assert [word for word in ("rival", "race", "judge") if word in brief] == []


def test_a_failed_login_stops_the_race_before_the_rival_starts(clis):
    clis.fake_cli("claude", logged_in=False)
    assert "claude auth login" in clis.race(BOTH).message
    assert clis.note("codex") == []


def test_a_missing_cli_is_an_error_that_names_the_flag(clis, monkeypatch):
    (clis.programs / "git").symlink_to(shutil.which("git"))
    (clis.programs / "rm").symlink_to(shutil.which("rm"))
    (clis.programs / "codex").unlink()
    monkeypatch.setenv("PATH", str(clis.programs))
    race = clis.race(BOTH)
    assert (race.outcome, "--pairmark-agents" in race.message) == ("error", True)


def test_claude_is_not_started_full_auto_as_root(clis, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert "--pairmark-sandboxed" in clis.race(BOTH, sandboxed=False).message
    assert clis.note("claude") == []


def test_an_api_key_is_announced_and_never_shown(clis, monkeypatch):
    key = "sk-invented-0123456789"
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    message = {"type": "assistant", "message": {"content": [{"type": "text", "text": key}]}}
    clis.fake_cli("claude", f"{say(message)}; echo $ANTHROPIC_API_KEY > answer")
    clis.race(BOTH, None, "--pairmark-markdown=../summary.md", checks={"test": "cat answer; false"})
    clis.result.stdout.fnmatch_lines(
        ["*ANTHROPIC_API_KEY is set*billed*ANTHROPIC_API_KEY: null*", "*task.yaml*"]
    )
    shown = [
        clis.stored("run.json"),
        clis.stored("report.html"),
        clis.read("../summary.md"),
        clis.result.stdout.str(),
    ]
    assert not any(key in text for text in shown)


def test_a_key_can_be_withheld(clis, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-invented-0123456789")
    clis.fake_cli("claude", f'echo "[$ANTHROPIC_API_KEY$PAIRMARK_TASK_DIR]" > "$OUTSIDE/key"; {FIX}')
    clis.race([{"cli": "claude", "env": {"ANTHROPIC_API_KEY": None}, "model": "opus", "effort": "high"}])
    assert clis.note("key") == ["[]"]
    assert "--model opus --effort high" in clis.note("claude")[0]
    clis.result.stdout.no_fnmatch_line("*billed*")


def test_a_codex_judge_keeps_model_and_provider_with_no_secret_in_its_arguments(tmp_path):
    (tmp_path / "config.toml").write_text(
        'model = "a"\nnotify = ["beep"]\nmodel_provider = "p"\n'
        '[model_providers.p]\nbase_url = "u"\nexperimental_bearer_token = "hush"\n'
        '[mcp_servers.x]\ncommand = "x"'
    )
    (tmp_path / "deep.config.toml").write_text('model = "b"')
    args, env = as_arguments(CodexSetup({"CODEX_HOME": str(tmp_path)}, ["--profile", "deep"]).settings)
    provider = 'model_providers.p={"base_url" = "u", "env_key" = "PAIRMARK_CODEX_SECRET_0"}'
    assert (args[1::2], list(env.values())) == (['model="b"', 'model_provider="p"', provider], ["hush"])
