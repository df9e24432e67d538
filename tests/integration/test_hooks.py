"""Any step can be replaced or wrapped in a conftest."""

import pytest
from sample import FIX, WRONG, answer, flags

EVERY_STEP = f"""
import os

def note(text):
    print(text, file=open(os.environ["OUTSIDE"] + "/hooks", "a"))

def pytest_pairmark_brief(task):
    return task.prompt.upper()

def pytest_pairmark_prepare(task, tree):
    (tree.path / "prepared").write_text("yes")

def pytest_pairmark_agent(agent, brief, tree):
    if agent.name == "mine":
        tree.run("cat > brief; cp prepared answer", input=brief)
        return AgentResult(summary="done", cost_usd=0.25)

def pytest_pairmark_checks(task, tree):
    return [Check("own", "unused")]

def pytest_pairmark_check(check, tree):
    return CheckResult("failed" if "41" in (tree.path / "answer").read_text() else "passed", log="looked")

def pytest_pairmark_flags(task, patch):
    return [Flag("wide", f"{{len(patch.files)}} files")] if len(patch.files) > 1 else []

def pytest_pairmark_judge(judge, ballot, tree):
    return {answer("A")} | {{"winner": "A" if "MAKE IT" in ballot.a.patch else "B"}}

def pytest_pairmark_expect(race):
    assert race.winner == "script", "not the one I hoped for"

def pytest_pairmark_event(config, event):
    note(event.kind)

def pytest_pairmark_report(config, run):
    note(f"report of {{len(run.races)}}")
"""


@pytest.mark.parametrize("args", [["races"], ["--pairmark", "-n1"]])
def test_every_step_can_be_a_hook(repo, args):
    repo.conftest(EVERY_STEP)
    repo.task([{"name": "mine"}, {"name": "script", "command": FIX}], [{"name": "own"}])
    repo.pytest(*args).assert_outcomes(failed=1)
    (race,) = repo.run.races
    mine = race.attempt("mine")
    assert (race.winner, race.duels[0].rule) == ("mine", 3)
    assert (mine.kind, mine.cost_usd, mine.solved, flags(mine)) == ("hook", 0.25, True, {"wide"})
    assert [file.path for file in mine.files] == ["answer", "brief"]
    assert "not the one I hoped for" in race.message
    heard = repo.note("hooks")
    assert (heard[0], heard[-2:]) == ("race_started", ["race_finished", "report of 1"])
    assert (repo.run.folder / "report.html").exists()


def test_the_nearest_conftest_serves_each_task(repo):
    for folder in ("one", "two"):
        repo.conftest(f"def pytest_pairmark_brief():\n    return {folder!r}", f"races/{folder}")
        repo.task({"a": FIX}, file=f"{folder}/task")
    repo.pytest("races")
    assert [repo.stored(race.brief) for race in repo.run.races] == ["one", "two"]


def test_the_report_says_that_a_hook_decided(repo):
    repo.conftest("def pytest_pairmark_verdict(duel):\n    return Verdict('win', 'bad', 'I like it')")
    (duel,) = repo.race().duels
    assert (duel.winner, duel.rule, duel.headline) == ("bad", None, "bad wins by a hook")
    assert "hook" in repo.stored("report.html")


@pytest.mark.parametrize(
    ("hook", "message"),
    [
        ("verdict(duel):\n    return Verdict('win', 'nobody')", "a win names good or bad"),
        ("check(check):\n    return True", "return a CheckResult"),
        ("flags(patch):\n    return 1 / 0", "ZeroDivisionError"),
    ],
)
@pytest.mark.thorough
def test_a_faulty_hook_is_an_error_that_loses_no_patch(repo, hook, message):
    repo.conftest(f"def pytest_pairmark_{hook}")
    race = repo.race()
    assert (race.outcome, message in race.message) == ("error", True)
    assert all(repo.stored(attempt.patch) for attempt in race.attempts)


def test_a_faulty_report_hook_costs_no_report(repo):
    repo.conftest("def pytest_pairmark_report(run):\n    raise ValueError('mine')")
    repo.race()
    assert repo.result.ret == 1
    assert (repo.run.folder / "report.html").exists()


@pytest.mark.thorough
def test_an_agent_hook_that_hangs_runs_out_of_time(repo):
    repo.conftest(
        "import time\ndef pytest_pairmark_agent(agent):\n    if agent.name == 'mine': time.sleep(30)"
    )
    race = repo.race([{"name": "mine"}, {"name": "other", "command": WRONG}], timeouts={"agent": 1})
    assert race.attempt("mine").status == "timed_out"


@pytest.mark.parametrize(
    "hook",
    [
        "@pytest.hookimpl(wrapper=True)\ndef pytest_pairmark_agent():\n    return (yield)",
        "def pytest_pairmark_agent(agent):\n    return AgentResult() if agent.name == 'acme' else None",
        "import time\ndef pytest_pairmark_agent():\n    time.sleep(1.5)",
    ],
    ids=["wrapper", "serves another", "slow to decline"],
)
def test_a_cli_that_no_hook_serves_is_refused_before_its_rival_starts(repo, hook):
    repo.conftest(hook)
    race = repo.race([{"name": "rival", "command": 'echo x > "$OUTSIDE/spent"'}, "codex"])
    assert (race.outcome, "codex does not start" in race.message, repo.note("spent")) == ("error", True, [])


def test_a_misspelt_field_in_an_agent_hook_is_an_error_and_not_the_agents_crash(repo):
    repo.conftest("def pytest_pairmark_agent():\n    return AgentResult(cost=1)")
    race = repo.race([{"name": "acme"}])
    assert (race.outcome, "did you mean `cost_usd`?" in race.message) == ("error", True)


def test_a_patch_is_still_readable_in_the_expect_hook(repo):
    repo.conftest(
        "KEPT = []\ndef pytest_pairmark_flags(patch):\n    KEPT.append(patch)\n"
        "def pytest_pairmark_expect():\n    assert KEPT[0].after('answer') == b'42\\n'"
    )
    assert repo.race({"a": FIX}).outcome == "passed"


def test_the_debug_log_shows_each_git_call_and_process(repo):
    repo.race({"a": FIX}, (), "--log-cli-level=DEBUG")
    repo.result.stdout.fnmatch_lines(["DEBUG*pytest_pairmark.git*", f"DEBUG*pytest_pairmark.process*{FIX}*"])
