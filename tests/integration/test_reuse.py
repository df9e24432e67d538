"""What is paid for once is not paid for again, and nothing else passes for it."""

import json
import shutil

import pytest
from sample import FIX, WRONG, prefers

REUSE = "--pairmark-reuse"
thorough = pytest.mark.thorough


def paid(command):
    return f'echo x >> "$OUTSIDE/calls"; {command}'


def calls(repo):
    """How many were made since the last look."""
    count = len(repo.note("calls"))
    (repo.outside / "calls").unlink(missing_ok=True)
    return count


@pytest.mark.parametrize("workers", [[], pytest.param(["-n2"], marks=thorough)])
def test_attempts_and_answers_are_reused_under_any_name_and_outlast_their_run(repo, workers):
    judges = {"j": paid(prefers("extra"))}
    repo.race({"a": paid(FIX), "b": paid(f"{FIX}; touch extra")}, judges)
    first = repo.run
    assert calls(repo) == 4
    repo.commit()  # a new commit of the same files
    race = repo.race({"one": paid(FIX), "two": paid(f"{FIX}; touch extra")}, judges, REUSE, *workers)
    assert (calls(repo), race.winner, race.duels[0].rule) == (0, "two", 3)
    assert {call.reused_from for call in race.calls} == {first.id}
    repo.result.stdout.fnmatch_lines(["*2 attempts reused (*minute* old), 0 to pay for", "Spent nothing.*"])
    shutil.rmtree(first.folder)
    repo.pytest("races", REUSE)
    assert (calls(repo), repo.run.races[0].attempts[0].reused_from) == (0, first.id)
    assert "extra" in repo.stored(repo.run.races[0].duels[0].opinions[0].ballot)
    assert repo.pairmark("apply", "two").ret == 0


def test_only_a_new_contestant_is_paid_for_and_failures_are_reused_too(repo):
    repo.race({"a": paid(FIX), "b": paid(WRONG)})
    calls(repo)
    race = repo.race({"a": paid(FIX), "b": paid(WRONG), "c": paid("true")}, (), REUSE)
    assert calls(repo) == 1
    assert [(each.solved, bool(each.reused_from)) for each in race.attempts] == [
        (True, True),
        (False, True),
        (False, False),
    ]


def test_a_changed_grader_grades_the_stored_patch_again(repo):
    repo.write({"../repo/tests-kept-apart/wanted": "42\n"})
    keys = {"hidden": "../tests-kept-apart", "checks": {"test": "cmp wanted answer"}}
    assert repo.race({"a": paid(FIX), "b": paid(WRONG)}, **keys).winner == "a"
    repo.write({"tests-kept-apart/wanted": "43\n"})
    assert repo.race({"a": paid(FIX), "b": paid(WRONG)}, (), REUSE, **keys).winner == "b"
    assert calls(repo) == 2


SCRIPT = f"#!/bin/sh\n{paid(FIX)}\n"
CHANGES = {
    "prompt": lambda repo: {"prompt": "Something else."},
    "version": lambda repo: {"entry": {"version": "2"}},
    "script": lambda repo: repo.write({"races/_agent": f"{SCRIPT}# edited\n"}),
    "base": lambda repo: repo.write({"notes.txt": "edited"}),
    "model": lambda repo: {"entry": {"model": "other"}},
    "env": lambda repo: {"entry": {"env": {"MODE": "fast"}}},
    "files": lambda repo: repo.write({"races/_rules": "edited"}),
    "carried file": lambda repo: repo.write({"env.log": "edited"}),
    "setup": lambda repo: {"setup": "true"},
    "time limit": lambda repo: {"timeouts": {"agent": "5m"}},
    "mode": lambda repo: {"sandboxed": True},
    "brief hook": lambda repo: repo.conftest("def pytest_pairmark_brief():\n    return 'other'"),
    "prepare hook": lambda repo: repo.conftest("def pytest_pairmark_prepare():\n    pass"),
}


@pytest.mark.parametrize(
    "change", [pytest.param(name, marks=[thorough] * (number > 2)) for number, name in enumerate(CHANGES)]
)
@pytest.mark.thorough
def test_an_attempt_that_was_given_something_else_is_not_reused(repo, change):
    def race(*args, entry=None, **keys):
        agent = {"command": "./_agent", "files": {"RULES": "_rules"}, **(entry or {})}
        return repo.race({"a": agent}, (), *args, carry="env.log", **keys)

    repo.write({"races/_agent": SCRIPT, "races/_rules": "rules", "env.log": "carried"})
    race()
    (attempt,) = race(REUSE, **(CHANGES[change](repo) or {})).attempts
    assert (calls(repo), attempt.reused_from) == (2, None)


def test_a_new_secret_or_a_new_version_of_the_cli_is_the_same_contestant(repo):
    def race(key):
        env = {"CODEX_API_KEY": key}
        agents = [{"cli": "codex", "env": env}, {"name": "pinned", "cli": "codex", "model": "m", "env": env}]
        return [bool(each.reused_from) for each in repo.race(agents, (), REUSE).attempts]

    repo.fake_cli("codex")
    race("invented-key-one")
    assert race("invented-key-two") == [True, True]
    cli = repo.programs / "codex"
    cli.write_text(cli.read_text().replace("1.2.3", "1.3.0"))
    assert race("invented-key-three") == [True, True]


def test_what_says_nothing_of_an_agent_and_a_hook_with_no_version_are_never_reused(repo):
    hook = f"    if not agent.command:\n        tree.run({paid(FIX)!r})\n        return AgentResult()"
    repo.conftest(f"def pytest_pairmark_agent(agent, tree):\n{hook}")
    agents = {"hook": {}, "versioned": {"version": "1"}, "away": paid("exit 75")}
    repo.race(agents)
    assert [bool(each.reused_from) for each in repo.race(agents, (), REUSE).attempts] == [False, True, False]


def test_one_stored_attempt_is_never_two_pieces_of_evidence(repo):
    repo.race({"a": paid(FIX)}, file="one")
    repo.task({"a": paid(FIX), "twin": paid(FIX)}, file="one")
    repo.task({"a": paid(FIX)}, file="two")
    repo.pytest("races", REUSE)
    assert calls(repo) == 1 + 2


def test_a_task_keeps_its_own_attempt_when_an_earlier_twin_is_not_selected(repo):
    for name in ("first", "second"):
        repo.task({"a": FIX}, file=name)
    repo.pytest("races")
    own = repo.run.races[1].attempts[0].made
    repo.pytest("races", "-k", "second", REUSE)
    assert repo.run.races[0].attempts[0].made == own


def test_reused_work_counts_against_no_cap_and_keeps_its_figures(repo):
    work = paid(
        f"""echo '{json.dumps({"context_tokens": 10**6, "output_tokens": 10**5})}' > $PAIRMARK_RESULT"""
    )
    agents = {"a": {"command": f"{work}; {FIX}", "price": {"input": 1, "output": 10}}}
    repo.task(agents, repeat=3)
    repo.pytest("races", "--pairmark-max-cost=3").assert_outcomes(passed=2, skipped=1)
    assert [(a.cost_usd, a.cost_estimated) for a in repo.run.races[0].attempts] == [(2, True)]
    repo.pytest("races", REUSE, "--pairmark-max-cost=0").assert_outcomes(passed=2, skipped=1)
    assert (calls(repo), repo.run.cost_usd, repo.run.standings.agents[0].cost_per_solved) == (2, None, 2)


def test_a_damaged_patch_or_run_is_not_reused(repo):
    race = repo.race({"a": paid(FIX)})
    (repo.run.folder / race.attempts[0].patch).write_text("")
    repo.write({".pairmark/runs/20200101-000000-0000000/run.json": "{"})
    assert repo.race({"a": paid(FIX)}, (), REUSE).attempts[0].solved
    assert calls(repo) == 2
    repo.result.stdout.fnmatch_lines(["pairmark: warning: *20200101*"])


@pytest.mark.parametrize("flag", [REUSE, "--pairmark-until-decided"])
def test_a_run_that_reads_a_baseline_races_everything_anew(repo, flag):
    repo.task()
    repo.write({"../baseline.json": '{"format": 1, "tasks": {}}'})
    assert (
        repo.pytest("races", flag, "--pairmark-baseline=../baseline.json").ret == pytest.ExitCode.USAGE_ERROR
    )


def test_two_contestants_under_one_name_get_a_warning_that_names_both(repo):
    repo.task({"mine": FIX}, file="one")
    repo.task({"mine": WRONG}, file="two")
    warning = "*`mine` is 2 different contestants*echo 42 > answer) in one*echo 43 > answer) in two*"
    repo.pytest("races").stdout.fnmatch_lines([warning])


def test_a_cli_with_a_model_can_be_named_in_a_flag(repo):
    repo.fake_cli("codex")
    race = repo.race(None, (), "--pairmark-agents=codex:big/one,codex:small")
    assert [(each.agent, each.model) for each in race.attempts] == [
        ("codex:big/one", "big/one"),
        ("codex:small", "small"),
    ]
    assert repo.pairmark("apply", "codex:big/one").ret == 0
