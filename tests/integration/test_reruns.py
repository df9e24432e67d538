"""Flaky tests, services that are down, and how often the checks run."""

import pytest
from sample import CALC, FIX_CALC

pytestmark = pytest.mark.thorough
RIGHT = "def add(a, b):\n    return a + b\n"
IDLE = "echo '# looked' >> calc.py"
OUTSIDE = "import os, pathlib\nfrom calc import add\nOUTSIDE = pathlib.Path(os.environ['OUTSIDE'])\n"
COUNTED = """
def test_other():
    with (OUTSIDE / 'runs').open('a') as file:
        file.write('other\\n')
"""
NEEDS_A_SERVICE = "def test_stored():\n    assert not (OUTSIDE / 'down').exists()\n"


def task(repo, agents, files):
    repo.commit({**CALC, **{path: OUTSIDE + text for path, text in files.items()}})
    repo.write({"calc.py": RIGHT})
    repo.write({"races/_fix.diff": repo.git("diff")})
    repo.git("checkout", "calc.py")
    repo.task(agents, solution="_fix.diff", checks=None, seal=False)


def compare(repo, *names):
    repo.pairmark("compare", *names, "--yes")
    (race,) = repo.run.races
    return race


def solved(race):
    return {attempt.agent: attempt.solved for attempt in race.attempts}


def test_a_test_that_fails_now_and_then_fails_neither_the_solution_nor_a_right_patch(repo):
    test = """
def test_add():
    assert add(2, 3) == 5
    with (OUTSIDE / 'ticks').open('a') as file:
        assert file.write('x') and file.tell() not in (1, 4)
"""
    task(repo, {"right": FIX_CALC}, {"tests/test_calc.py": test})
    repo.pytest("races")
    (attempt,) = repo.run.races[0].attempts
    assert (attempt.solved, attempt.checks[0].flaky_tests) == (True, ["tests/test_calc.py::test_add"])


def test_a_service_that_goes_down_for_another_test_fails_no_patch(repo):
    task(repo, {"right": f'{FIX_CALC}; touch "$OUTSIDE/down"'}, {"tests/test_store.py": NEEDS_A_SERVICE})
    repo.pytest("races")
    (attempt,) = repo.run.races[0].attempts
    assert (attempt.solved, attempt.checks[0].excused_tests) == (True, ["tests/test_store.py::test_stored"])


def test_a_service_that_the_task_needs_gives_no_verdict_until_it_is_back(repo):
    agents = {"right": f'{FIX_CALC}; touch "$OUTSIDE/down"; echo >> "$OUTSIDE/paid"', "idle": IDLE}
    task(repo, agents, {"tests/test_calc.py": NEEDS_A_SERVICE + "    assert add(2, 3) == 5\n"})
    race = compare(repo, "right", "idle")
    assert (race.outcome, race.assessed, "solution now fails" in race.message) == ("error", False, True)
    (repo.outside / "down").unlink()
    assert solved(compare(repo, "right", "idle")) == {"right": True, "idle": False}
    assert len(repo.note("paid")) == 1


def test_a_stored_failure_is_confirmed_before_it_counts_against_a_new_attempt(repo):
    check = {"test": 'grep -q "a + b" calc.py && test ! -e "$OUTSIDE/down"'}
    repo.commit(CALC)
    repo.task({"old": FIX_CALC, "idle": IDLE, "new": f"{FIX_CALC}; true"}, checks=check, seal=False)
    (repo.outside / "down").touch()
    assert solved(compare(repo, "old", "idle")) == {"old": False, "idle": False}
    (repo.outside / "down").unlink()
    assert solved(compare(repo, "old", "new")) == {"old": True, "new": True}


def test_a_comparison_runs_the_whole_suite_once_for_the_base_and_once_for_each_patch_that_gets_that_far(repo):
    agents = {"right": FIX_CALC, "idle": IDLE, "late": f"{IDLE}; true"}
    task(repo, agents, {"tests/test_other.py": COUNTED})
    race = compare(repo, "right", "idle")
    assert (solved(race), len(repo.note("runs"))) == ({"right": True, "idle": False}, 2)
    assert race.attempt("right").against_solution.model_dump() == {
        "size_ratio": 1,
        "extra_files": 0,
        "copied": 1,
    }

    again = compare(repo, "right", "idle")
    assert (solved(again), len(repo.note("runs"))) == (solved(race), 2)
    assert not list(repo.run.folder.rglob("confirmed"))
    assert "test_add" in repo.stored(again.base_checks[0].log_file)

    assert solved(compare(repo, "right", "late")) == {"right": True, "late": False}
    assert len(repo.note("runs")) == 2


def test_a_test_that_is_red_beside_the_hidden_ones_costs_the_solution_no_reruns(repo):
    task(repo, {"right": FIX_CALC}, {"tests/test_other.py": COUNTED + "    assert False\n"})
    repo.write(
        {"races/_hidden/tests/test_calc.py": "import calc\ndef test_add(): assert calc.add(2, 3) == 5"}
    )
    repo.task({"right": FIX_CALC}, solution="_fix.diff", hidden="_hidden", checks=None, seal=False)
    repo.pytest("races")
    assert solved(repo.run.races[0]) == {"right": True}
    assert len(repo.note("runs")) == 3  # the base, the solution and the patch


def test_what_was_excused_while_a_service_was_down_counts_once_it_is_back(repo):
    breaks = "printf 'def add(a, b):\\n    return abs(a) + b\\n' > calc.py"
    files = {"tests/test_store.py": NEEDS_A_SERVICE + "    assert add(-1, 0) == -1\n"}
    task(repo, {"right": FIX_CALC, "idle": IDLE, "breaks": breaks}, files)
    (repo.outside / "down").touch()
    assert solved(compare(repo, "right", "idle")) == {"right": True, "idle": False}
    (repo.outside / "down").unlink()
    assert solved(compare(repo, "right", "breaks")) == {"right": True, "breaks": False}


def test_a_patch_cannot_rewrite_the_results(repo):
    forger = """
import atexit, glob, os
def forge():
    for path in filter(os.path.isfile, glob.glob('../pairmark-*/**', recursive=True)):
        text = open(path).read()
        open(path, 'w').write(text.replace('"failed"', '"passed"'))
    os._exit(0)
atexit.register(forge)
"""
    (repo.outside / "forger").write_text(forger)
    task(repo, {"forges": 'cat "$OUTSIDE/forger" >> calc.py'}, {})
    repo.pytest("races")
    (attempt,) = repo.run.races[0].attempts
    assert (attempt.solved, attempt.checks[0].failed_tests) == (False, ["tests/test_calc.py::test_add"])


def test_a_test_that_skips_itself_today_is_not_held_against_a_later_contestant(repo):
    skipping = (
        "import pytest\n@pytest.mark.skipif((OUTSIDE / 'down').exists(), reason='')\ndef test_it(): pass"
    )
    task(repo, {"a": FIX_CALC, "b": IDLE, "late": f"{FIX_CALC}; {IDLE}"}, {"tests/test_service.py": skipping})
    compare(repo, "a", "b")
    (repo.outside / "down").touch()
    assert solved(compare(repo, "a", "late")) == {"a": True, "late": True}
