"""Racing until the answer is known, and `pairmark compare`."""

import os
import pty
import re
import subprocess
import sys

import pytest
import yaml
from sample import CHECK, FIX, WRONG, entries

DECIDE = "--pairmark-until-decided"
thorough = pytest.mark.thorough


def tasks(repo, agents, count):
    """Tasks that share their agents, each of which notes its calls under its own name."""
    noting = {name: f'echo x >> "$OUTSIDE/{name}"; {work}' for name, work in agents.items()}
    repo.write({"races/_defaults.yaml": yaml.safe_dump({"agents": entries(noting), "checks": CHECK})})
    repo.write({f"races/t{number:02}.yaml": f"prompt: Task {number}." for number in range(count)})


def raced(run):
    return [race.task for race in run.races if race.attempts]


@pytest.mark.parametrize("workers", [[], pytest.param(["-n", "3"], marks=thorough)])
@pytest.mark.thorough
def test_compare_stops_when_it_knows_and_asking_again_costs_nothing(repo, workers):
    tasks(repo, {"good": FIX, "bad": WRONG}, 24)
    result = repo.pairmark("compare", "good", "bad", "--yes", *workers)
    decision, first_calls = repo.run.standings.decision, len(repo.note("good"))
    assert (result.ret, decision.state, decision.agent) == (0, "better", "good")
    assert result.outlines[-1] == decision.reason
    assert decision.tasks <= first_calls < 24
    assert raced(repo.run) != sorted(raced(repo.run))
    assert repo.run.races[-1].message == f"the comparison is decided: {decision.reason}"

    again = repo.pairmark("compare", "good", "bad", "--yes", *workers)
    again.stdout.fnmatch_lines(
        [f"Forecast for 24 races: {2 * first_calls} attempts reused*", "*good*unknown*"]
    )
    assert (again.outlines[-1], len(repo.note("good"))) == (decision.reason, first_calls)


@thorough
def test_workers_count_evidence_in_the_order_of_the_seed_and_not_of_arrival(repo):
    slow_on_some = f"grep -q 'Task .*[13]\\.' && {{ sleep 1; {FIX}; }} || {WRONG}"
    tasks(repo, {"good": FIX, "bad": slow_on_some}, 30)

    def decision(*workers):
        repo.pytest("races", DECIDE, "--pairmark-seed=4", *workers)
        found = repo.run.standings.decision
        return found.state, found.agent, found.tasks, raced(repo.run)[: found.tasks]

    assert decision("-n3") == decision()


@thorough
def test_a_contestant_that_cannot_be_the_answer_is_dropped_and_a_resumed_run_goes_on_deciding(repo):
    spend = """echo '{"output_tokens": 1}' > $PAIRMARK_RESULT"""
    tasks(repo, {"one": f"{spend}; {FIX}", "two": f"{spend}; {FIX} #", "idle": spend}, 24)
    repo.pytest("races", DECIDE, "--pairmark-max-tokens=12").assert_outcomes(passed=4, skipped=20)
    repo.pytest("races", "--pairmark-resume=last", "--pairmark-max-tokens=99").assert_outcomes(passed=24)
    decision = repo.run.standings.decision
    assert (decision.state, decision.dropped) == ("undecided", ["idle"])
    assert len(repo.note("idle")) < len(repo.note("one")) == 24


def test_a_batch_ends_with_its_spend_and_its_answer(repo):
    tasks(repo, {"good": FIX, "bad": WRONG}, 2)
    *_, spent, answer, _ = repo.pytest("races", "--pairmark-csv=../attempts.csv").outlines
    assert (spent[:5], answer) == ("Spent", repo.run.standings.decision.reason)
    assert len(repo.read("../attempts.csv").splitlines()) == 1 + 4


@thorough
def test_a_lead_in_duels_that_solves_nothing_is_not_shown(repo):
    tasks(repo, {"busy": WRONG, "idle": "true"}, 7)
    repo.pytest("races").stdout.no_fnmatch_line("*leads*")
    assert (repo.run.standings.pairs[0].wins, repo.run.standings.decision.best_guess) == ([7, 0], None)


@pytest.mark.parametrize("workers", [[], pytest.param(["-n", "2"], marks=thorough)])
def test_only_the_tasks_that_are_selected_need_the_contestants(repo, workers):
    repo.task({"good": FIX, "bad": WRONG}, file="wanted")
    repo.task({"other": FIX}, file="another")
    refused = repo.pairmark("compare", "good", "bad", "--yes", *workers)
    assert (refused.ret, "another.yaml:1" in refused.text) == (2, True)
    assert not (repo.path / ".pairmark/runs").exists()
    assert repo.pairmark("compare", "good", "bad", "--dry-run", "-k", "wanted", *workers).ret == 0


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["good", "bad"], 2, "add --yes"),
        (["good", "bad", "--dry-run"], 0, "0 attempts reused, 4 to pay for"),
        (["good", "bda", "--yes"], 1, "did you mean `bad`?"),
        (["good", "--yes"], 1, "name two or more"),
        pytest.param(["good", "bad", "-n", "2"], 2, "add --yes", marks=thorough),
        pytest.param(["good", "bad", "--yes", "-k", "none"], 1, "no task in races matches", marks=thorough),
        pytest.param(["good", "bad", "--yes", "--margin", "10"], 4, "such as 0.1 or 10%", marks=thorough),
        pytest.param(["--resume", "last"], 1, "there is no run", marks=thorough),
        pytest.param(["good", "--file", "none.md"], 1, "there is no file none.md", marks=thorough),
        pytest.param(["good", "--file", "answer", "--against", "HEAD"], 1, "is the same", marks=thorough),
    ],
)
def test_compare_spends_nothing_unasked_or_on_bad_input(repo, args, code, message):
    tasks(repo, {"good": FIX, "bad": WRONG}, 2)
    result = repo.pairmark("compare", *args)
    assert (result.ret, message in result.text, repo.note("good")) == (code, True, [])
    assert not (repo.path / ".pairmark/runs").exists()


@thorough
@pytest.mark.parametrize(("reply", "code", "calls"), [(b"y\n", 0, 1), (b"\n", 2, 0)])
def test_compare_asks_on_a_terminal(repo, reply, code, calls):
    tasks(repo, {"good": FIX, "bad": WRONG}, 1)
    keyboard, stdin = pty.openpty()
    os.write(keyboard, reply)
    done = subprocess.run([sys.executable, "-m", "pytest_pairmark", "compare", "good", "bad"], stdin=stdin)
    os.close(keyboard)
    os.close(stdin)
    assert (done.returncode, len(repo.note("good"))) == (code, calls)


@thorough
@pytest.mark.parametrize(
    ("replies", "workers", "code", "calls"),
    [(b"y\nn\n", [], 2, 3), (b"y\nn\n", ["-n", "2"], 2, 3), (b"y\ny\n", ["-n", "2"], 0, 4)],
)
def test_with_no_known_cost_it_races_three_tasks_and_asks_again(repo, replies, workers, code, calls):
    spend = """echo '{"cost_usd": 1.5}' > $PAIRMARK_RESULT"""
    tasks(repo, {"good": f"{spend}; {FIX}", "bad": f"{spend}; {WRONG}"}, 4)
    repo.write({"races/green.yaml": "prompt: x\nchecks: 'true'"})
    keyboard, stdin = pty.openpty()
    os.write(keyboard, replies)
    command = [sys.executable, "-m", "pytest_pairmark", "compare", "good", "bad", *workers]
    done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, timeout=200)
    os.close(keyboard)
    os.close(stdin)
    assert (done.returncode, len(repo.note("good")), done.stdout.count("Go on?")) == (code, calls, 2)
    assert re.search(r"good +\d .*\$(1.50|3.00)", done.stdout.partition("After the first 3 tasks")[2])
    assert "3 tasks first" not in repo.pairmark("compare", "good", "bad", "--dry-run").text


@pytest.mark.parametrize(
    ("count", "said"),
    [(4, "Too few tasks for any answer"), (12, "Probably too few tasks"), (60, "from 60 tasks is about")],
)
def test_the_forecast_says_how_likely_an_answer_is(repo, count, said):
    tasks(repo, {"good": FIX, "bad": WRONG}, count)
    assert said in repo.pairmark("compare", "good", "bad", "--dry-run").text


@pytest.mark.thorough
def test_compare_pays_for_no_task_that_is_marked_for_review_or_passes_on_its_base(repo):
    tasks(repo, {"good": FIX, "bad": WRONG}, 0)
    repo.write(
        {"races/marked.yaml": "prompt: x\nmarks: review", "races/green.yaml": "prompt: x\nchecks: 'true'"}
    )
    result = repo.pairmark("compare", "good", "bad", "--yes")
    assert (result.ret, "no task has a check that fails" in result.text, repo.note("good")) == (1, True, [])


@pytest.mark.parametrize(
    ("against", "seen"), [([], "none"), pytest.param(["--against", "HEAD"], "old rules", marks=thorough)]
)
@pytest.mark.thorough
def test_compare_races_an_instruction_file_against_none_or_an_older_one(repo, against, seen):
    repo.commit({"RULES.md": "old rules\n"})
    repo.write({"RULES.md": "new rules\n"})
    tasks(repo, {"a": f'(cat RULES.md || echo none) >> "$OUTSIDE/seen"; grep new RULES.md && {FIX}'}, 1)
    assert repo.pairmark("compare", "a", "--file", "RULES.md", *against, "--yes").ret == 0
    assert sorted(repo.note("seen")) == ["new rules", seen]
    assert (repo.run.races[0].winner, [each.solved for each in repo.run.races[0].attempts]) == (
        "a+RULES.md",
        [True, False],
    )
    standings = ["standings", "a", "--file", "RULES.md", *against]
    assert repo.pairmark(*standings).outlines[-1] == repo.run.standings.decision.reason
    repo.write({"RULES.md": "newer rules\n"})
    assert "with the file as it is now" in repo.pairmark(*standings).text


@thorough
def test_after_a_cap_the_stored_tasks_do_not_decide_by_themselves(repo):
    paid = """echo '{"cost_usd": 1}' > $PAIRMARK_RESULT"""
    tasks(repo, {"good": f"{paid}; {FIX}", "bad": f"{paid}; {WRONG}"}, 20)
    repo.pairmark("compare", "good", "bad", "--yes", "-k", "t0")
    assert repo.run.standings.decision.agent == "good"
    repo.pairmark("compare", "good", "bad", "--yes", "--max-cost", "1")
    assert repo.run.standings.decision.state == "undecided"


@thorough
def test_a_worker_that_crashes_in_the_first_three_tasks_does_not_keep_the_question_from_coming(repo):
    tasks(repo, {"good": FIX, "bad": WRONG}, 8)
    repo.conftest(
        "import os, time\n"
        "def pytest_pairmark_prepare():\n"
        "    if os.environ['PYTEST_XDIST_WORKER'] == 'gw0':\n"
        "        os._exit(1)\n"
        "def pytest_collection():\n"
        "    # The replacement comes only when the others have been dealt their next tasks.\n"
        "    while os.environ.get('PYTEST_XDIST_WORKER') == 'gw3' and len(ended()) < 2:\n"
        "        time.sleep(0.1)\n"
        "def pytest_runtest_logfinish():\n"
        "    if 'PYTEST_XDIST_WORKER' in os.environ:\n"
        "        print('x', file=open(os.environ['OUTSIDE'] + '/ended', 'a'))\n"
        "def ended():\n"
        "    return list(open(os.environ['OUTSIDE'] + '/ended'))\n"
    )
    (repo.outside / "ended").touch()
    keyboard, stdin = pty.openpty()
    os.write(keyboard, b"y\nn\n")
    command = [sys.executable, "-m", "pytest_pairmark", "compare", "good", "bad", "-n", "3"]
    done = subprocess.run(command, stdin=stdin, capture_output=True, text=True, timeout=60)
    os.close(keyboard)
    os.close(stdin)
    assert (done.returncode, len(repo.note("good")), done.stdout.count("Go on?")) == (2, 3, 2)
