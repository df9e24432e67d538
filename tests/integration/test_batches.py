"""Repeats, standings, budgets and resuming."""

import signal

import pytest
from sample import FIX, WRONG, answer, prefers, say, wait_until

from pytest_pairmark.store import Store

EVERY_OTHER = f'echo x >> "$OUTSIDE/turns"; [ $(( $(wc -l < "$OUTSIDE/turns") % 2 )) = 1 ] && {FIX}; true'
PAID = """
def pytest_pairmark_agent(agent, tree):
    tree.run('echo x >> "$OUTSIDE/paid"; echo 42 > answer')
    return AgentResult(cost_usd=1, context_tokens=900, output_tokens=100)
"""


def counted(name, command):
    return f'echo x >> "$OUTSIDE/{name}"; {command}'


def timeless(standings):
    decision = standings.decision.but(reason="")  # it gives the times
    agents = [agent.but(seconds_per_solved=None) for agent in standings.agents]
    return standings.but(agents=agents, decision=decision)


@pytest.mark.thorough
def test_standings_count_tasks_and_not_races(repo):
    tasks = 3
    for number in range(tasks):
        repo.task(file=str(number), repeat=2 if number == 0 else 1)
    repo.task(file="green", checks={"test": "true"})
    result = repo.pytest("races")
    (good, bad), (pair,) = repo.run.standings.agents, repo.run.standings.pairs
    assert (good.tasks, good.solve_rate, bad.solve_rate) == (tasks, 1, 0)
    assert (pair.wins, pair.ties, pair.p_value, pair.leader) == ([tasks, 0], 1, None, None)
    result.stdout.fnmatch_lines(["good against bad in duels: 3 tasks to 0, 1 tie."])


@pytest.mark.thorough
def test_an_agent_raced_against_itself_is_not_called_better(repo):
    by_luck = f'[ "$(basename "$PWD")" = alpha ] && {FIX} || {WRONG}'
    for number in range(16):
        repo.task({"one": by_luck, "two": by_luck}, file=str(number))
    repo.pytest("races", "--pairmark-seed=3")
    (pair,) = repo.run.standings.pairs
    assert (sum(pair.wins), repo.run.standings.decision.state == "better") == (16, False)
    assert min(pair.wins) > 0


@pytest.mark.parametrize(("rate", "outcomes"), [(0.5, {"passed": 3}), ("75%", {"passed": 2, "failed": 1})])
def test_a_rate_judges_the_share_of_repeats(repo, rate, outcomes):
    repo.task({"a": EVERY_OTHER}, repeat=4, expect={"rate": rate})
    result = repo.pytest("races", "-v")
    result.assert_outcomes(xfailed=2, **outcomes)
    result.stdout.fnmatch_lines(["races/task.yaml::task[[]rate[]] *"])
    assert (result.ret, repo.run.standings.agents[0].solve_rate) == (outcomes.get("failed", 0), 0.5)


@pytest.mark.parametrize("cap", ["--pairmark-max-cost=3", "--pairmark-max-tokens=2500"])
def test_no_race_starts_once_the_budget_is_spent(repo, cap):
    repo.conftest(PAID)
    repo.task([{"name": "a"}], repeat=5)
    repo.pytest("races", cap).assert_outcomes(passed=3, skipped=2)


@pytest.mark.thorough
def test_the_budget_holds_across_workers(repo):
    repo.conftest(PAID)
    repo.task([{"name": "a"}], repeat=8)
    repo.pytest("races", "--pairmark-max-cost=3", "-n2")
    assert len(repo.note("paid")) in (3, 4)  # a race may be under way on the other worker


def test_judges_count_in_the_budget(repo):
    repo.fake_cli("codex")
    free = """echo '{"cost_usd": 0}' > "$PAIRMARK_RESULT" """
    repo.task({"good": f"{free}; {FIX}", "bad": f"{free}; {WRONG}"}, ["codex"], repeat=3)
    repo.pytest("races", "--pairmark-max-tokens=1500").assert_outcomes(passed=2, skipped=1)


@pytest.mark.parametrize("workers", [[], ["-n1"]])
@pytest.mark.thorough
def test_a_cost_cap_alone_is_refused_when_an_agent_reports_no_cost(repo, workers):
    repo.fake_cli("codex")
    repo.task(["codex"])
    result = repo.pytest("races", "--pairmark-max-cost=5", *workers)
    assert (result.ret, repo.note("codex")) == (pytest.ExitCode.USAGE_ERROR, [])
    result.stderr.fnmatch_lines(["*codex reports no cost: add --pairmark-max-tokens N*"])


@pytest.mark.thorough
def test_a_killed_batch_resumes_on_its_base_and_ends_like_an_unbroken_one(repo):
    stall = '[ -e "$OUTSIDE/stall" ] && echo x > "$OUTSIDE/stalled" && sleep 600; '
    for number in range(4):
        work = counted("calls", (stall if number == 2 else "") + f"grep dirty notes.txt && {FIX}")
        repo.task({"a": work, "b": FIX if number % 2 else WRONG}, {"j": prefers("42")}, file=str(number))
    repo.write({"notes.txt": "dirty", "../outside/stall": ""})
    with repo.start("races", "--pairmark-seed=5") as process:
        wait_until(lambda: repo.note("stalled"))
        process.send_signal(signal.SIGKILL)
    (repo.outside / "stall").unlink()
    repo.write({"notes.txt": "changed since"})
    repo.pytest("races", "--pairmark-resume=last").assert_outcomes(passed=4)
    resumed = repo.run
    assert (len(repo.note("calls")), len(Store(repo.path).ids())) == (5, 1)
    repo.write({"notes.txt": "dirty"})
    repo.pytest("races", "--pairmark-seed=5")
    assert timeless(resumed.standings) == timeless(repo.run.standings)


def test_resuming_repeats_only_what_changed_or_was_no_contest(repo):
    repo.task({"a": counted("lost", WRONG)}, file="lost")
    repo.task({"a": counted("changed", FIX)}, file="changed")
    repo.task({"b": counted("away", f'[ -e "$OUTSIDE/back" ] || exit 75; {FIX}')}, file="away")
    repo.pytest("races").assert_outcomes(passed=1, failed=1, errors=1)
    repo.task({"a": counted("changed", FIX)}, file="changed", prompt="Something else.")
    (repo.outside / "back").touch()
    repo.pytest("races", "--pairmark-resume=last").assert_outcomes(passed=2, failed=1)
    assert [len(repo.note(name)) for name in ("lost", "changed", "away")] == [1, 2, 2]


@pytest.mark.thorough
def test_resuming_loses_no_patch_and_pays_for_no_other_runs_tasks(repo):
    repo.race(file="one")
    repo.task(file="one", prompt="Something else.")
    repo.pytest("races", "--pairmark-resume=last", "--pairmark-max-tokens=0").assert_outcomes(skipped=1)
    assert repo.run.races[0].winner == "good"
    repo.task({"a": counted("calls", FIX)}, file="other")
    assert repo.pytest("races/other.yaml", "--pairmark-resume=last").ret == pytest.ExitCode.USAGE_ERROR
    repo.pairmark("run", "--pairmark-resume", "last", "--pairmark-max-tokens=1").assert_outcomes(passed=1)
    assert repo.note("calls") == []


@pytest.mark.thorough
def test_a_run_under_way_is_neither_resumed_nor_deleted(repo):
    repo.task({"a": counted("calls", f'until [ -e "$OUTSIDE/go" ]; do sleep 0.05; done; {FIX}')})
    with repo.start("races") as process:
        wait_until(lambda: repo.note("calls"))
        refusals = repo.pairmark("clean", "--runs"), repo.pairmark("run", "--pairmark-resume=last")
        (repo.outside / "go").touch()
    assert (process.returncode, all("still under way" in each.text for each in refusals)) == (0, True)


@pytest.mark.thorough
def test_last_failed_repeats_the_races_behind_a_failed_rate(repo):
    repo.task({"a": WRONG}, file="rated", repeat=2, expect={"rate": 0.5})
    repo.task(file="fine")
    repo.pytest("races")
    repo.pytest("races", "--lf")
    assert [race.name for race in repo.run.races] == ["rated[1]", "rated[2]"]


@pytest.mark.thorough
def test_rejudge_makes_a_new_run_and_calls_no_agent(repo):
    repo.write({"races/_defaults.yaml": "judges: [{name: keen, command: ./_keen}]"})
    repo.write({"races/_keen": f"#!/bin/sh\n{prefers('extra')}"})
    agents = {"a": counted("calls", FIX), "b": f"{FIX}; touch extra"}
    assert repo.race(agents, {"dull": say(answer("tie"))}).winner is None
    first = repo.run
    assert repo.pairmark("rejudge", "--judges", "keen").ret == 0
    assert (repo.run.races[0].winner, repo.run.rejudged_from, repo.note("calls")) == ("b", first.id, ["x"])
    assert Store(repo.path).load(first.id) == first
    assert repo.pairmark("apply", "b").ret == 0
