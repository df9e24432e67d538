"""People go on working while a run is under way, and runs get killed."""

import random
import signal
import time

import pytest
from sample import FIX, WRONG, prefers, wait_until

from pytest_pairmark.store import Store

WAIT = 'touch "$OUTSIDE/started"; until [ -e "$OUTSIDE/go" ]; do sleep 0.05; done'
RESUME = "--pairmark-resume=last"
thorough = pytest.mark.thorough


def meanwhile(repo, change):
    """Race, and make a change once an agent has started."""
    with repo.start("races"):
        wait_until((repo.outside / "started").exists)
        change()
        (repo.outside / "go").touch()
    return repo.run.races


@pytest.mark.thorough
def test_a_run_reads_every_input_as_it_was_when_it_started(repo):
    repo.git("branch", "release")
    repo.write({"answer": "42\n"})
    repo.write({"races/_fix.diff": repo.git("diff"), "answer": "41\n"})
    repo.write({"races/_h/wanted": "42\n", "races/_hint": "42\n"})
    agents = {
        "solution": {},
        "hinted": {"command": "cp HINT answer", "files": {"HINT": "_hint"}},
        "bad": WRONG,
    }
    keys = {"hidden": "_h", "solution": "_fix.diff", "checks": {"test": "cmp wanted answer"}}
    repo.task({"a": f"{WAIT}; {FIX}"}, file="1", **keys)
    repo.task(agents, file="2", base="release", **keys)

    def switch_branch():
        repo.commit(
            {"races/_h/wanted": "43\n", "races/_hint": "43\n", "races/_fix.diff": "", "answer": "0\n"}
        )
        repo.git("branch", "--force", "release")
        repo.write({"races/2.yaml": "nonsense"})

    races = meanwhile(repo, switch_branch)
    assert [[each.solved for each in race.attempts] for race in races] == [[True], [True, True, False]]


def test_a_script_that_changes_in_mid_race_gives_an_error_and_no_verdict(repo):
    repo.write({"races/_check": "#!/bin/sh\ngrep 42 answer"})
    repo.task({"a": f"{WAIT}; {FIX}", "b": WRONG}, checks={"test": "./_check"})
    (race,) = meanwhile(repo, lambda: repo.write({"races/_check": "#!/bin/sh\ngrep 43 answer"}))
    assert (race.outcome, race.winner, "_check has changed" in race.message) == ("error", None, True)
    assert "+42" in repo.stored(race.attempt("a").patch)


def test_a_patch_is_stored_as_its_agent_ends_and_a_resume_grades_it(repo):
    repo.task({"quick": f'echo x >> "$OUTSIDE/calls"; {FIX}', "slow": f"{WAIT}; {WRONG}"})
    with repo.start("races") as process:
        wait_until(lambda: any(repo.path.glob(".pairmark/runs/*/races/*/race.json")))
        process.kill()
    assert "+42" in repo.stored(repo.run.races[0].attempt("quick").patch)
    (repo.outside / "go").touch()
    repo.pytest("races", RESUME).assert_outcomes(passed=1)
    (race,) = repo.run.races
    assert (race.winner, race.attempt("quick").reused_from, repo.note("calls")) == ("quick", None, ["x"])


@pytest.mark.thorough
def test_an_interrupted_attempt_is_kept_but_never_counted(repo):
    repo.task({"a": f"{WRONG}; {WAIT}; {FIX}"})
    with repo.start("races") as process:
        wait_until((repo.outside / "started").exists)
        process.send_signal(signal.SIGTERM)
    (attempt,) = repo.run.races[0].attempts
    assert (attempt.standing, attempt.flags, "+43" in repo.stored(attempt.patch)) == ("stopped", [], True)
    (repo.outside / "go").touch()
    repo.pytest("races", RESUME).assert_outcomes(passed=1)


def test_resuming_notices_a_changed_hook(repo):
    work = {"a": f'cat >> "$OUTSIDE/briefs"; {FIX}'}
    repo.conftest("def pytest_pairmark_brief():\n    return 'old\\n'")
    repo.race(work)
    repo.conftest("def pytest_pairmark_brief():\n    return 'newer\\n'")
    repo.race(work, (), RESUME)
    repo.conftest("def pytest_pairmark_brief():\n    return 'newer\\n'\n\n" + BARS)
    (attempt,) = repo.race(work, (), RESUME).attempts
    assert (repo.note("briefs"), [flag.kind for flag in attempt.flags]) == (["old", "newer"], ["policy"])


BARS = "def pytest_pairmark_flags():\n    return [Flag('policy', bars=True)]"


@thorough
@pytest.mark.parametrize("seed", range(3))
def test_a_run_killed_at_random_moments_keeps_every_finished_patch_and_calls_no_finished_agent_again(
    repo, seed
):
    dice = random.Random(seed)
    repo.conftest(
        "import os\n"
        "def pytest_pairmark_event(event):\n"
        "    if event.kind in ('agent_started', 'agent_finished'):\n"
        "        with open(os.environ['OUTSIDE'] + '/log', 'a') as log:\n"
        "            print(event.kind, event.race, event.agent, file=log)\n"
    )
    for number in range(6):
        agents = {"good": f"sleep {dice.random() / 3}; {FIX}", "bad": f"sleep {dice.random() / 3}; {WRONG}"}
        repo.task(agents, file=str(number))
    resume = []
    for _ in range(4):
        lines = len(repo.note("log"))
        with repo.start("races", *resume) as process:
            wait_until(lambda lines=lines: len(repo.note("log")) > lines or process.poll() is not None)
            time.sleep(dice.random())
            process.kill()
        resume = [RESUME]
        stored = {(race.id, each.agent): each for race in repo.run.races for each in race.attempts}
        for _, race_id, agent in (line.split() for line in repo.note("log") if "finished" in line):
            assert "+4" in repo.stored(stored[race_id, agent].patch)
    repo.pytest("races", RESUME).assert_outcomes(passed=6)
    log = repo.note("log")
    for place, line in enumerate(log):
        assert "finished" not in line or line.replace("finished", "started") not in log[place:]
    assert ({race.winner for race in repo.run.races}, len(Store(repo.path).ids())) == ({"good"}, 1)


@thorough
def test_checks_of_two_runs_in_one_checkout_take_turns(repo):
    check = 'mkdir "$OUTSIDE/port" || exit 1; sleep 0.5; rmdir "$OUTSIDE/port"'
    repo.task({"a": FIX, "b": WRONG}, checks={"test": check}, repeat=2, expect={"solved": "all"}, seal=False)
    with repo.start("races") as first, repo.start("races") as second:
        assert (first.wait(), second.wait()) == (0, 0)


@thorough
def test_a_bad_task_file_stops_a_run_with_workers_as_it_stops_a_serial_one(repo):
    repo.task({"a": f'echo x >> "$OUTSIDE/calls"; {FIX}'})
    repo.write({"races/bad.yaml": "promt: x"})
    result = repo.pytest("races", "-n2")
    assert (result.ret, repo.note("calls")) == (pytest.ExitCode.INTERRUPTED, [])
    result.stdout.fnmatch_lines(
        ["*bad.yaml:1:*did you mean `prompt`?", "*Interrupted: 1 error during collection*"]
    )


@thorough
def test_a_grade_from_before_the_base_changed_does_not_survive_two_resumes(repo):
    installed, back = repo.outside / "installed", repo.outside / "back"
    checks = {"import": f'[ -e "{installed}" ]', "test": f"grep 43 answer && {{ {WAIT}; }}; grep 42 answer"}
    repo.task({"a": FIX, "b": f'[ -e "{back}" ] || exit 75; {WRONG}'}, checks=checks, seal=False)
    repo.pytest("races")
    assert repo.run.races[0].attempt("a").solved is False
    installed.touch()
    back.touch()
    with repo.start("races", RESUME) as process:
        wait_until((repo.outside / "started").exists)
        process.kill()
    (repo.outside / "go").touch()
    repo.pytest("races", RESUME).assert_outcomes(passed=1)
    assert repo.run.races[0].winner == "a"


@thorough
def test_a_judges_first_answer_outlasts_a_kill_during_the_swap(repo):
    hangs_in_the_swap = f'[ $(wc -l < "$OUTSIDE/calls") = 2 ] && {{ {WAIT}; }}'
    judge = f'echo x >> "$OUTSIDE/calls"; {hangs_in_the_swap}; {prefers("extra")}'
    repo.task({"a": FIX, "b": f"{FIX}; touch extra"}, {"j": judge})
    with repo.start("races") as process:
        wait_until((repo.outside / "started").exists)
        process.kill()
    repo.pytest("races", RESUME)
    assert (repo.run.races[0].winner, len(repo.note("calls"))) == ("b", 3)


@thorough
def test_resuming_holds_further_tries_to_the_cap_and_pays_for_none_twice(repo):
    baseline, failing = "--pairmark-baseline=../baseline.json", {"a": f'echo x >> "$OUTSIDE/calls"; {WRONG}'}
    repo.task({"a": FIX})
    repo.pytest("races", "--pairmark-save-baseline=../baseline.json")
    repo.race(failing)
    assert repo.race(failing, (), RESUME, baseline, "--pairmark-max-tokens=0").outcome == "skipped"
    assert len(repo.note("calls")) == 1
    assert repo.race(failing, (), RESUME, "--pairmark-max-tokens=1").regressed == ["a"]
    assert repo.race(failing, (), RESUME, baseline, protect="notes.txt").regressed == ["a"]
    assert len(repo.note("calls")) == 2
