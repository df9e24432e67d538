"""What the terminal says at the end of a run, and what a run that is killed leaves."""

import json

from sample import FIX, WRONG, wait_until

COSTS = 'echo \'{"cost_usd": 1}\' > "$PAIRMARK_RESULT"'


def section(result):
    """The lines below the heading `pairmark`."""
    start = next(number for number, line in enumerate(result.outlines) if "= pairmark =" in line)
    return result.outlines[start + 1 :]


def test_a_run_that_measures_ends_with_solved_counts(repo):
    repo.task({"a": FIX}, file="easy")
    repo.task({"a": WRONG}, file="hard")
    result = repo.pytest("races", "--pairmark-save-baseline=baseline.json", "--pairmark-repeat=1")
    assert "2 passed, 1 unsolved in" in result.outlines[-2]
    assert result.outlines[-1] == "Tasks solved: a (command) 1 of 2. Nobody solved 1 task."


def test_the_results_lead_with_the_decision_and_say_why_races_did_not_run(repo):
    down = json.dumps({"status": "unavailable", "cause": "outage", "detail": "503 at @", "cost_usd": 0})
    for name in "12345":
        fails = f"echo '{down.replace('@', name)}' > $PAIRMARK_RESULT"
        repo.task({"a": fails if name in "23" else COSTS, "b": f"{COSTS}; {FIX}"}, file=name)
    result = repo.pytest("races", "--pairmark-max-cost=5")
    assert section(result)[:4] == [
        repo.run.standings.decision.reason,
        "2 of 5 races ran to a result.",
        "2 races had no contest, because a had an outage: 503 at 2",
        "1 race skipped: the budget is spent: $6.00 of $5.00",
    ]


def test_a_job_that_is_killed_leaves_its_report_and_its_summary_once(repo, monkeypatch):
    report, summary = repo.outside / "report.html", repo.outside / "summary"
    summary.write_text("From another command.")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    repo.task({"a": FIX}, file="1-quick")
    repo.task({"a": f'[ -e "$OUTSIDE/go" ] || sleep 60; {FIX}'}, file="2-slow")
    child = repo.start("races", f"--pairmark-html={report}", f"--pairmark-markdown={summary}")
    wait_until(lambda: "1-quick" in summary.read_text(), "the early summary")
    child.kill()
    child.wait()
    assert "1-quick" in report.read_text()
    (repo.outside / "go").touch()
    repo.pytest("races", "--pairmark-resume=last").assert_outcomes(passed=2)
    assert summary.read_text().startswith("From another command.\n\n")
    assert "interrupted" not in summary.read_text()
