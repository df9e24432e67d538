"""A stored attempt counts only for the model that served it, under the instructions that it had."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from genai_prices import Usage, calc_price
from sample import CALC, FIX, FIX_CALC, WRONG

from pytest_pairmark.agents.models import list_price
from pytest_pairmark.plan import identity

pytestmark = pytest.mark.thorough
REUSE = "--pairmark-reuse"
SOLUTION = "--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-41\n+42\n"
REPORTS_ITS_MODEL = """
echo x >> "$OUTSIDE/calls"; printf '{"model": "%s"}' $(cat "$OUTSIDE/model") > $PAIRMARK_RESULT"""


def at_home(name, content):
    file = Path.home() / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))
    return file


def claude_resolves_to(repo, model):
    answer = {"type": "control_response", "response": {"response": {"applied": {"model": model}}}}
    (repo.outside / "claude-model").write_text(json.dumps(answer))


def is_reused(repo, agent="claude"):
    return bool(repo.race([agent], (), REUSE, sandboxed=True).attempts[0].reused_from)


def pooled(repo):
    return json.loads(repo.pairmark("standings", "--json").stdout.str())["agents"]


def test_the_users_own_instructions_and_settings_void_attempts_and_looks_do_not(repo):
    repo.fake_cli("claude")
    at_home(".claude/CLAUDE.md", "See @rules.md")
    at_home(".claude/rules.md", "Be brief.")
    assert not is_reused(repo)
    at_home(".claude/settings.json", {"theme": "dark", "env": {"ACME_TOKEN": "invented"}})
    assert is_reused(repo)
    at_home(".claude/rules.md", "Be thorough.")
    assert not is_reused(repo)
    repo.result.stdout.fnmatch_lines(
        ["*1 stored attempt of claude no longer counts: your own CLAUDE.md changed."]
    )
    at_home(".claude/settings.json", {"effortLevel": "low"})
    assert not is_reused(repo)
    repo.result.stdout.fnmatch_lines(["*no longer counts: the setting `effortLevel` changed."])
    assert len(pooled(repo)) == 3


def test_an_alias_that_moved_is_found_without_a_paid_call(repo):
    repo.fake_cli("claude")
    repo.race(["claude"], sandboxed=True)
    claude_resolves_to(repo, repo.run.races[0].attempts[0].asked_model)
    assert is_reused(repo)
    claude_resolves_to(repo, "claude-next-9")
    assert not is_reused(repo)
    repo.result.stdout.fnmatch_lines(["*no longer counts: its model was claude-*, and is now claude-next-9."])
    assert len(repo.note("claude")) == 2


def test_a_model_that_only_a_paid_call_shows_starts_the_comparison_again(repo):
    agents = {"a": f"{REPORTS_ITS_MODEL}; grep -q old $OUTSIDE/model && {FIX}", "b": WRONG}
    for name in ("one", "two", "three"):
        repo.task(agents, file=name, prompt=f"Make it 42, {name}.")
    (repo.outside / "model").write_text("old")
    repo.pairmark("compare", "a", "b", "--yes", "-k", "one or two")
    (repo.outside / "model").write_text("new")
    result = repo.pairmark("compare", "a", "b", "--yes")
    result.stdout.fnmatch_lines(["*2 stored attempts of a no longer count: its model was old, and * by new."])
    assert [race.attempt("a").model for race in repo.run.races] == ["new"] * 3
    assert len(repo.note("calls")) == 2 + 3
    rates = sorted((each["models"], each["solve_rate"]) for each in pooled(repo))
    assert rates == [([], 0), (["new"], 0), (["old"], 1)]


def test_a_call_that_another_model_served_says_so_and_does_not_count(repo):
    item = {
        "id": "0",
        "type": "error",
        "message": "model rerouted: gpt-5.5 -> gpt-5.2 (HighRiskCyberActivity)",
    }
    repo.fake_cli("codex", work=f"{FIX}; echo '{json.dumps({'type': 'item.completed', 'item': item})}'")
    assert [is_reused(repo, "codex:gpt-5.5") for _ in range(2)] == [False, False]
    (race,) = repo.run.races
    (attempt,) = race.attempts
    assert (attempt.model, attempt.asked_model, attempt.solved) == ("gpt-5.2", "gpt-5.5", None)
    assert (attempt.status, attempt.cause) == ("unavailable", "rerouted")
    assert "gpt-5.2 served in place of gpt-5.5" in race.notes[-1]
    assert attempt.cost_usd == list_price("gpt-5.2").cost(
        context_tokens=15915, cached_tokens=15000, output_tokens=135
    )


def test_a_list_price_makes_a_cost_cap_hold_and_the_entrys_price_overrides_it(repo):
    repo.fake_cli("codex")
    catalog = [{"slug": "gpt-5.2", "priority": 1, "visibility": "list"}]
    (repo.outside / "codex-model").write_text(json.dumps({"models": catalog}))
    priced = {"name": "priced", "cli": "codex", "model": "gpt-5.2", "price": {"input": 1, "output": 0}}
    attempts = repo.race(["codex:gpt-5.2", priced, "codex"], (), "--pairmark-max-cost=5").attempts
    listed = calc_price(Usage(input_tokens=15915, cache_read_tokens=15000, output_tokens=135), "gpt-5.2")
    assert [each.cost_usd for each in attempts[:2]] == pytest.approx([float(listed.total_price), 0.015915])
    assert all(each.cost_estimated for each in attempts[:2])


@pytest.mark.parametrize("entry", ["claude", {"cli": "claude", "args": ["--flag"]}])
def test_the_first_releases_attempt_outlasts_an_update_of_its_cli_but_no_later_instruction(
    repo, monkeypatch, entry
):
    repo.fake_cli("claude")
    rules = at_home(".claude/CLAUDE.md", "Be brief.")
    with monkeypatch.context() as patched:
        todays = identity._entry_facts
        patched.setattr(identity, "_entry_facts", lambda *given: todays(*given) | {"cli version": "1.2.2"})
        repo.race([entry], sandboxed=True)
    file = repo.run.folder / "run.json"
    stored = json.loads(file.read_text())
    stored["races"][0]["attempts"][0] |= {"version": "1.2.2", "user_setup": None, "asked_model": None}
    file.write_text(json.dumps(stored))
    assert is_reused(repo, entry)
    if entry == "claude":
        assert [each["tasks"] for each in pooled(repo)] == [1]
        rules.unlink()
    else:
        shutil.rmtree(repo.run.folder)
        os.utime(rules)
    assert not is_reused(repo, entry)


def test_reuse_shares_an_attempts_files_and_grading_again_changes_no_other_run(repo):
    agents = {"a": f"echo A STREAM; {FIX}"}
    first = repo.race(agents, checks={"test": "echo FIRST; grep 42 answer"}).attempts[0]
    old = repo.run.folder
    second = repo.race(agents, (), REUSE, checks={"test": "echo SECOND; grep 42 answer"}).attempts[0]
    assert (old / first.stdout).samefile(repo.run.folder / second.stdout)
    assert repo.pairmark("report", "--html=../whole.html").ret == 0
    assert ">A STREAM</li>" in repo.read("../whole.html")
    assert ">A STREAM</li>" not in repo.stored("report.html")
    assert "FIRST" in (old / first.checks[0].log_file).read_text()
    assert repo.pairmark("clean", "--runs", "--run", old.name).ret == 0
    assert ("SECOND" in repo.stored(second.checks[0].log_file), repo.stored(second.stdout)) == (
        True,
        "A STREAM\n",
    )


def test_asking_again_tries_no_patchs_own_tests_again(repo):
    repo.commit(CALC)
    adds_a_test = (
        "printf 'from calc import add\\ndef test_new():\\n    assert add(1, 1) == 2\\n' > tests/test_new.py"
    )
    agents = {"a": f"{FIX_CALC}; {adds_a_test}", "b": "echo >> calc.py"}
    checks = {"test": f'echo x >> "$OUTSIDE/checks"; {sys.executable} -m pytest -q'}
    first = repo.race(agents, checks=checks).attempt("a").own_tests
    ran = len(repo.note("checks"))
    assert first.red_on == {"b": ["tests/test_new.py::test_new"]}
    assert repo.race(agents, (), REUSE, checks=checks).attempt("a").own_tests == first
    assert len(repo.note("checks")) - ran <= 1  # at most the base's


def mined_task(repo, agents, solution=SOLUTION):
    """A task whose base has old instructions, in a checkout that has new ones."""
    old = {"CLAUDE.md": "OLD-RULE", "sub/AGENTS.md": "OLD-NESTED", "package.json": "OLD-MANIFEST"}
    base = repo.commit(old)
    (repo.path / "sub/AGENTS.md").unlink()
    imports = "@docs/rules.md @package.json @notes.txt @secret.log"
    new = {"docs/rules.md": "NEW-RULE @more.md", "docs/more.md": "NEW-DEEP", "package.json": "NEW-MANIFEST"}
    repo.commit({"CLAUDE.md": imports, **new, "notes.txt": "NEW-ANSWER", "secret.log": "NEW-SECRET"})
    repo.write({"races/_fix.diff": solution + "--- a/notes.txt\n+++ b/notes.txt\n@@ -3 +3 @@\n-three\n+3\n"})
    repo.task(agents, base=base, solution="_fix.diff", **{"x-commit": base})


LOOKS = f"""echo $(grep -rhoE '(OLD|NEW)-[A-Z]+' --exclude-dir=.git . | sort) >> "$OUTSIDE/seen"; {FIX}"""


def test_a_mined_task_gets_todays_instructions_and_imports_but_no_answer_code_or_secret(repo):
    mined_task(repo, {"a": LOOKS})
    repo.pytest("races").assert_outcomes(passed=1)
    assert repo.note("seen") == ["NEW-DEEP NEW-RULE OLD-MANIFEST"]
    assert [file.path for file in repo.run.races[0].attempts[0].files] == ["answer"]
    repo.write({"docs/more.md": "NEW-EDITED"})
    result = repo.pytest("races", REUSE)
    result.stdout.fnmatch_lines(
        ["*no longer counts: mined tasks get today's docs/more.md, and it had another."]
    )
    assert repo.note("seen")[1:] == ["NEW-EDITED NEW-RULE OLD-MANIFEST"]


def test_the_file_under_test_brings_each_sides_own_imports(repo):
    mined_task(repo, {"a": LOOKS})
    repo.write({"docs/more.md": "NEW-EDITED"})
    assert repo.pairmark("compare", "a", "--file", "CLAUDE.md", "--against", "HEAD", "--yes").ret == 0
    assert sorted(repo.note("seen")) == ["NEW-DEEP NEW-RULE OLD-MANIFEST", "NEW-EDITED NEW-RULE OLD-MANIFEST"]


@pytest.mark.thorough
def test_the_real_clis_tell_for_free_the_model_that_they_then_ask_for(repo, isolated):
    config = "features.plugins = false\nfeatures.apps = false\nmodel_provider = 'mock'\n"
    config += "[model_providers.mock]\nname = 'mock'\nbase_url = '$MODEL_URL/v1'\nwire_api = 'responses'\n"
    config += "env_key = 'ANTHROPIC_API_KEY'\n"  # an invented one, which the server accepts
    repo.task(["claude:sonnet", "codex", "gemini", "opencode"])
    work = {cli: [FIX] for cli in ("claude", "codex", "gemini")}
    isolated(work, "pytest", "races", REUSE, home={".codex/config.toml": config})
    claude, codex, gemini, opencode = attempts = repo.run.races[0].attempts
    assert claude.user_setup.resolved_model == claude.asked_model != "sonnet"
    assert codex.user_setup.resolved_model == codex.asked_model is not None
    assert (gemini.model, opencode.model) == ("gemini-2.5-pro", "anthropic/claude-sonnet-4-5")
    assert [bool(each.cost_usd) for each in attempts] == [True] * 4
    assert [each.cost_estimated for each in attempts] == [False, True, True, False]
