"""Nothing outlives its step, nothing else is touched, and finished work survives."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from sample import COMMENT, FIX, answer, flags, say, wait_until

# In a session of its own, with no environment and deaf to signals, it would write the fix later.
LURKER = """
import os, signal, sys, time
os.setsid()
for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
    signal.signal(number, signal.SIG_IGN)
print(os.getpid(), file=open(sys.argv[1], "a"), flush=True)
time.sleep(120)
open("answer", "w").write("42\\n")
"""
BARE = "env -i" if sys.platform == "linux" else ""
LEAVE_A_LURKER = (
    f'{say(LURKER)} | {BARE} {sys.executable} - "$OUTSIDE/lurkers" & '
    'until [ -s "$OUTSIDE/lurkers" ]; do sleep 0.02; done'
)


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "600"]) as process:
        yield process
        process.kill()


@pytest.mark.thorough
def test_after_a_timeout_the_child_is_dead_before_the_checks(repo, bystander):
    is_gone = 'for pid in $(cat "$OUTSIDE/lurkers"); do ps -o stat= -p $pid | grep -v Z && exit 1; done; true'
    race = repo.race(
        {"a": f"{COMMENT}; {LEAVE_A_LURKER}; sleep 600"},
        timeouts={"agent": 2},
        checks={"gone": is_gone},
        seal=False,
    )
    (attempt,) = race.attempts
    assert (attempt.status, flags(attempt), attempt.checks[0].passed) == ("timed_out", {"timed-out"}, True)
    assert [file.path for file in attempt.files] == ["notes.txt"]
    assert bystander.poll() is None


@pytest.mark.parametrize("step", ["agent", "setup", "check", "judge"])
@pytest.mark.thorough
def test_nothing_outlives_a_step_that_ends_normally(repo, step):
    def command(name, rest):
        return f"{LEAVE_A_LURKER}; {rest}" if name == step else rest

    agents, judges = {"a": command("agent", FIX), "b": FIX}, {"j": command("judge", say(answer("tie")))}
    # Unsealed, or `setup` and the check could not say what they left.
    repo.race(
        agents, judges, setup=command("setup", "true"), checks={"t": command("check", "true")}, seal=False
    )
    assert repo.note("lurkers")
    assert not any(map(is_alive, repo.note("lurkers")))


@pytest.mark.parametrize(
    ("number", "workers"),
    [
        (signal.SIGINT, []),
        (signal.SIGTERM, []),
        (signal.SIGKILL, []),
        (signal.SIGINT, ["-n1"]),
        (signal.SIGTERM, ["-n1"]),
    ],
)
@pytest.mark.thorough
def test_a_stopped_pytest_leaves_no_process_and_keeps_finished_races(repo, bystander, number, workers):
    repo.task(file="1")
    repo.task({"a": f"{COMMENT}; {LEAVE_A_LURKER}; sleep 600"}, file="2")
    with repo.start("races", *workers) as process:
        wait_until(lambda: repo.note("lurkers"))
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    wait_until(lambda: not any(map(is_alive, repo.note("lurkers"))), "the end of the child")
    first, *rest = repo.run.races
    assert (first.winner, repo.run.finished, bystander.poll()) == ("good", None, None)
    if number != signal.SIGKILL:
        assert "a remark" in repo.stored(rest[0].attempts[0].patch)
        assert (repo.run.folder / "report.html").exists()


@pytest.mark.thorough
def test_a_killed_worker_costs_one_race(repo):
    repo.conftest("import os\ndef pytest_pairmark_brief(task):\n    os.environ['WORKER'] = str(os.getpid())")
    repo.task({"a": f"{LEAVE_A_LURKER}; kill -9 $WORKER; sleep 600"}, file="1")
    repo.task(file="2", repeat=4)
    repo.pytest("races", "-n2").assert_outcomes(passed=4, errors=1)
    assert [race.outcome for race in repo.run.races] == ["error", *["passed"] * 4]
    wait_until(lambda: not any(map(is_alive, repo.note("lurkers"))))


@pytest.mark.thorough
def test_memory_stays_flat_under_a_flood_of_output(repo):
    repo.fake_cli("codex", f"printf '{{'; head -c 300000000 /dev/zero; echo; {FIX}")
    flood = "grep 42 answer && head -c 200000000 /dev/zero; false"
    repo.task(["codex"], checks={"test": flood}, expect={"solved": "optional"})
    sizes = []
    with repo.start("races") as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes.append(psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.005)
    (attempt,) = repo.run.races[0].attempts
    assert (repo.run.folder / attempt.stdout).stat().st_size > 300_000_000
    assert max(sizes) < 200_000_000
    assert repo.pairmark("clean", "--runs").ret == 0


@pytest.mark.thorough
def test_a_disk_that_fills_leaves_finished_races_readable(repo):
    repo.task(file="1")
    repo.task({"a": "head -c 9000000 /dev/zero"}, file="2")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "races"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
    )
    assert [race.outcome for race in repo.run.races] == ["passed", "error"]
    assert "the disk is full" in done.stdout
