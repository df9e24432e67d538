"""A run keeps its caps and its gate when it goes on, counts all that it paid, and pays once."""

import json
import shlex
import signal
import subprocess
import sys

import pytest
import yaml
from sample import CHECK, FIX, WRONG, entries, wait_until

from pytest_pairmark.store import Store

RESUME = "--pairmark-resume=last"
thorough = pytest.mark.thorough
WORKERS = [pytest.param([], id="serial"), pytest.param(["-n", "1"], id="xdist", marks=thorough)]
COUNT = 'echo x >> "$OUTSIDE/calls"'
DOLLAR = """echo '{"cost_usd": 1}' > "$PAIRMARK_RESULT" """
HANG_ONCE = '[ -e "$OUTSIDE/held" ] || { echo x > "$OUTSIDE/held"; sleep 600; }'
UNTIL_GO = 'echo x > "$OUTSIDE/held"; until [ -e "$OUTSIDE/go" ]; do sleep 0.05; done'
PAID = f"{COUNT}; {DOLLAR}; {FIX}"


def tasks(repo, agents, count, **keys):
    defaults = {"agents": entries(agents), "checks": CHECK, "judges": [], **keys}
    repo.write({"races/_defaults.yaml": yaml.safe_dump(defaults)})
    repo.write({f"races/t{number}.yaml": f"prompt: Task {number}." for number in range(count)})


def start(repo, module, *args, log="log"):
    with (repo.outside / log).open("wb") as file:
        return subprocess.Popen([sys.executable, "-m", module, *args], stdout=file, stderr=file)


def stop_when_held(repo, module, *args, how=signal.SIGTERM):
    """Return the command that it printed, if any."""
    with start(repo, module, *args) as process:
        wait_until(lambda: repo.note("held"))
        process.send_signal(how)
    hints = [line for line in repo.note("log") if line.startswith("To finish this run: ")]
    return shlex.split(hints[0].partition(": ")[2]) if hints else None


@pytest.mark.parametrize("workers", WORKERS)
def test_the_printed_command_keeps_the_cap_and_the_selection_and_counts_the_stopped_call(repo, workers):
    tasks(repo, {"a": f"{COUNT}; {DOLLAR}; {HANG_ONCE}; {FIX}"}, 6)
    hint = stop_when_held(repo, "pytest", "races", "-k", "not t0", "--pairmark-max-cost=3", *workers)
    repo.pytester.run(*hint).assert_outcomes(passed=2, skipped=3)
    assert (len(repo.note("calls")), repo.run.cost_usd) == (3, 3)
    assert "$3.00" in repo.pairmark("runs").text
    assert "Spent $3.00" in repo.stored("report.html")


def test_a_resumed_run_keeps_its_options_against_the_projects_until_they_are_typed_anew(repo):
    tasks(repo, {"a": PAID, "b": PAID}, 3)
    repo.pytest(
        "races", "-k", "not t0", "--pairmark-agents=a", "--pairmark-repeat=2", "--pairmark-max-cost=1"
    )
    repo.write(
        {"pytest.ini": "[pytest]\naddopts = --pairmark-max-cost 50\npairmark_agents = b\npairmark_repeat = 5"}
    )
    repo.pytest("races", RESUME).assert_outcomes(passed=1, skipped=3)
    repo.pytest("races", RESUME, "--pairmark-max-cost=3").assert_outcomes(passed=3, skipped=1)
    assert [call.name for call in repo.run.ledger] == ["a"] * 3


@thorough
@pytest.mark.parametrize("again", ["printed", "typed"])
@pytest.mark.parametrize("workers", WORKERS)
def test_a_stopped_comparison_keeps_its_cap(repo, again, workers):
    after_b = 'until [ -e "$OUTSIDE/b" ]; do sleep 0.05; done'
    first, second = f"{COUNT}; {DOLLAR}; {after_b}; {HANG_ONCE}; {FIX}", f'{PAID}; touch "$OUTSIDE/b"'
    tasks(repo, {"a": first, "b": second}, 6)
    hint = stop_when_held(repo, "pytest_pairmark", "compare", "a", "b", "--max-cost", "4", "--yes", *workers)
    assert hint[1] == "compare"
    result = repo.pairmark(*hint[1:]) if again == "printed" else repo.pairmark("compare", "a", "b", "--yes")
    assert result.ret == 0
    assert len(repo.note("calls")) in (4, 5), result.text
    assert f"${len(repo.note('calls'))}.00" in result.text


@thorough
def test_the_printed_command_finds_tasks_in_a_folder_that_was_named_by_a_flag(repo):
    tasks(repo, {"a": f"{HANG_ONCE}; {FIX}"}, 2)
    (repo.path / "races").rename(repo.path / "my races")
    hint = stop_when_held(repo, "pytest_pairmark", "run", "-o", "pairmark_dirs='my races'")
    repo.pytester.run(*hint).assert_outcomes(passed=2)


@thorough
def test_a_call_that_was_lost_with_its_run_counts_as_the_dearest(repo):
    tasks(repo, {"a": f"{COUNT}; {HANG_ONCE}; {DOLLAR}; {FIX}"}, 5)
    stop_when_held(repo, "pytest", "races", "--pairmark-max-cost=3", how=signal.SIGKILL)
    repo.pytest("races", RESUME).assert_outcomes(passed=2, skipped=3)
    assert [call.status for call in repo.run.ledger] == ["lost", "finished", "finished"]


@pytest.mark.parametrize("workers", WORKERS)
@pytest.mark.parametrize("cap", ["cost", "tokens"])
def test_a_cap_stops_the_run_when_nothing_says_what_a_crashed_call_used(repo, cap, workers):
    tasks(repo, {"a": f"{COUNT}; exit 1"}, 3, expect={"solved": "optional"})
    result = repo.pytest("races", f"--pairmark-max-{cap}=5", *workers)
    result.stdout.fnmatch_lines([f"2 races skipped: *a crashed and reported no {cap}*"])
    repo.pytest("races", RESUME).assert_outcomes(passed=1, skipped=2)
    repo.pytest("races", RESUME, f"--pairmark-max-{cap}=6").assert_outcomes(passed=2, skipped=1)


def test_a_call_that_ran_out_of_time_counts_at_its_entrys_rate(repo):
    work = f"{COUNT}; grep -q 'Task 1' && sleep 600; {DOLLAR}; {FIX}"
    tasks(repo, {"a": work}, 3, timeouts={"agent": 2}, expect={"solved": "optional"})
    result = repo.pytest("races", "--pairmark-max-cost=2.5")
    result.stdout.fnmatch_lines(["1 race skipped: the budget is spent: *an estimate for 1 call*"])
    assert repo.run.cost_usd == 1


def test_a_failed_gate_stays_failed_when_its_baseline_is_gone(repo):
    tasks(repo, {"a": f'[ -e "$OUTSIDE/worse" ] && {WRONG} || {FIX}'}, 1)
    repo.pytest("races", "--pairmark-repeat=8", "--pairmark-save-baseline=../baseline.json")
    (repo.outside / "worse").touch()
    assert repo.pytest("races", "--pairmark-baseline=../baseline.json", "--pairmark-gate=exact").ret == 1
    (repo.path.parent / "baseline.json").unlink()
    assert (repo.pytest("races", RESUME).ret, repo.run.gate.mode) == (1, "exact")

    stored = json.loads(repo.stored("run.json"))
    del stored["options"]
    (repo.run.folder / "run.json").write_text(json.dumps(stored))
    repo.pytest("races", RESUME).stderr.fnmatch_lines(
        ["*did not store its baseline: add --pairmark-baseline*"]
    )


@thorough
def test_a_second_comparison_waits_and_clean_spares_what_is_reused(repo):
    tasks(repo, {"a": PAID, "b": PAID, "c": f"{UNTIL_GO}; {PAID}"}, 2)
    repo.pairmark("compare", "a", "b", "--yes")
    command = ("pytest_pairmark", "compare", "a", "c", "--yes")
    with start(repo, *command) as first:
        wait_until(lambda: repo.note("held"))
        with start(repo, *command, log="second") as second:
            try:
                wait_until(lambda: "Waiting for it" in "".join(repo.note("second")))
                cleaned = repo.pairmark("clean", "--runs")
            finally:
                (repo.outside / "go").touch()
    assert (first.returncode, second.returncode, len(repo.note("calls"))) == (0, 0, 6)
    assert ("still under way" in cleaned.text, len(Store(repo.path).ids())) == (True, 3)


@thorough
def test_a_killed_comparison_holds_up_no_other(repo):
    tasks(repo, {"a": f"{HANG_ONCE}; {FIX}", "b": FIX}, 1)
    stop_when_held(repo, "pytest_pairmark", "compare", "a", "b", "--yes", how=signal.SIGKILL)
    assert repo.pairmark("compare", "a", "b", "--yes").ret == 0
