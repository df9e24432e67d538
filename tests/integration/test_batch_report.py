"""What the report, the receipt and the summary say of a run as a whole."""

import re
from html import unescape

import pytest
import stored_runs as stored
from stored_batches import FAILING, THE_TASKS_TEST, comparison, report

from pytest_pairmark.model import AgainstSolution, OwnTests, Standings
from pytest_pairmark.model.spending import Wait
from pytest_pairmark.report.html import fit
from pytest_pairmark.report.html.pages import write_standings
from pytest_pairmark.report.html.receipt import write_receipts
from pytest_pairmark.report.outputs import write_outputs
from pytest_pairmark.report.text.markdown import summary
from pytest_pairmark.stats.counted import counted
from pytest_pairmark.stats.standings import standings_of
from pytest_pairmark.stats.usage import usage


def text_of(path):
    markup = path.read_text(encoding="utf-8")
    return " ".join(unescape(re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]*>", " ", markup)).split())


def page(run):
    report(run)
    return text_of(run.folder / "report.html")


def receipt(run):
    write_receipts(run)
    return text_of(run.folder / "receipt.svg")


@pytest.fixture(scope="module")
def decided(tmp_path_factory):
    return comparison(tmp_path_factory.mktemp("run"), 14, {"codex": (0, 0.4), "claude": (1, 1.1)})


@pytest.mark.parametrize("output", [page, receipt, summary])
def test_whom_to_use_comes_first_and_then_why_and_how_sure_that_is(decided, output):
    text = output(decided)
    order = ["Use claude", "claude solves more", "at most 5%"]
    places = [text.index(each) for each in order]
    assert places == sorted(places)
    assert re.search(r"claude\b.{0,30}100%.{0,3}14 of 14", text)
    assert "e-value" not in text[: max(places)]


def test_an_agent_that_is_as_good_for_less_is_named_as_such(tmp_path):
    solves = stored.race(
        tmp_path, attempts={"dear": {"cost_usd": 2}, "thrifty": {"cost_usd": 1}}, opinions=[]
    )
    run = stored.run(tmp_path, [solves.but(id=str(n), task=str(n)) for n in range(80)])
    write_standings(run.standings, usage(run.races), 1, tmp_path / "standings.html")
    text = text_of(tmp_path / "standings.html")
    assert "thrifty is as good, for less" in text
    assert "thrifty is no more than 10 points behind dear" in text


def test_a_run_that_was_stored_without_a_decision_gets_one(decided):
    assert summary(decided.but(standings=Standings())) == summary(decided)


def test_the_page_of_standings_has_the_decision_and_the_numbers_of_both_plots(decided, tmp_path):
    write_standings(decided.standings, usage(decided.races), 3, tmp_path / "standings.html")
    text = text_of(tmp_path / "standings.html")
    assert f"Standings over 3 runs Use claude claude solves more {decided.standings.decision.reason}" in text
    assert re.search(r"Cost of one attempt claude 100% \d+% to 100% \$[\d.]+ \$[\d.]+ to \$", text)
    assert "Evidence (e-value) 1 +100" in text


@pytest.mark.parametrize(
    ("unreported", "measure"),
    [([], "cost"), (["cost_usd"], "tokens"), (["cost_usd", "output_tokens"], "time")],
)
def test_solving_is_plotted_against_the_best_measure_that_all_report(tmp_path, unreported, measure):
    attempts = {"claude": {}, "codex": {"cost_usd": 0.5} | dict.fromkeys(unreported)}
    races = [stored.race(tmp_path, task, attempts, []) for task in "ab"]
    assert f"Solve rate against {measure}" in page(stored.run(tmp_path, races))


@pytest.mark.parametrize("output", [page, summary])
def test_a_possibly_unfair_task_is_listed_with_its_test_and_prompt(tmp_path, output):
    stumped = dict.fromkeys(["claude", "codex"], FAILING["missed the task's tests"])
    races = [stored.race(tmp_path), stored.race(tmp_path, "riddle", stumped, prompt="Guess the name.")]
    listed = output(stored.run(tmp_path, races)).partition("Possibly unfair")[2][:300]
    assert re.search(f"riddle.*{THE_TASKS_TEST.id}.*Guess the name", listed)


@pytest.mark.parametrize("output", [page, summary])
def test_a_race_tells_of_own_tests_reuse_sealing_and_estimates(tmp_path, output):
    claude = {
        "own_tests": OwnTests(count=3, red_on_base=2, red_on={"codex": ["test_negative"]}),
        "sealed": True,
        "withheld": ["the host example.org was refused"],
        "cost_estimated": True,
    }
    race = stored.race(tmp_path, attempts={"claude": claude, "codex": {"reused_from": "an-old-run"}})
    text = output(stored.run(tmp_path, [race]))
    told = ["2 failing on the base", "1 failing on codex", "not sealed", "example.org was refused"]
    assert [each for each in [*told, "an-old-run", "1.20 (est.)"] if each not in text] == []


def test_a_summary_ends_with_all_that_this_run_paid_for(tmp_path):
    judged = stored.opinion("judge", "claude", ["claude", "codex"]).but(cost_usd=0.1)
    attempts = {"claude": {}, "codex": {"cost_usd": 50, "reused_from": "an-old-run"}}
    race = stored.race(tmp_path, attempts=attempts, opinions=[judged])
    race = race.but(retries=[race.attempts[0]])
    last_line = summary(stored.run(tmp_path, [race])).splitlines()[-1]
    assert last_line.startswith("Spent \\$2.50 and 1.1M tokens")
    assert last_line.endswith("Reused at no cost: 1 call.")


@pytest.mark.parametrize("output", [page, summary])
def test_an_interrupted_attempt_is_stopped_and_nothing_else(tmp_path, output):
    halted = {"interrupted": True, "status": "timed_out", "solved": False, "checks": []}
    race = stored.race(tmp_path, attempts={"claude": halted}, outcome="error", stop_reason="cut_short")
    text = output(stored.run(tmp_path, [race], finished=None))
    assert "0 of 1 race ended, 1 stopped under way" in text
    assert not re.search("(?i)timed out|not solved", text)


def test_a_steps_summary_is_appended_to_and_another_file_is_replaced(tmp_path, monkeypatch):
    run = stored.run(tmp_path, [stored.race(tmp_path)])
    step, other = tmp_path / "step", tmp_path / "other"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(step))
    for path in (step, other):
        path.write_text("Earlier")
        write_outputs(run, {"markdown": path})
    assert step.read_text(encoding="utf-8") == f"Earlier\n\n{summary(run)}"
    assert other.read_text(encoding="utf-8") == summary(run)


@pytest.mark.parametrize(
    "names",
    [
        ["x" * 30 + "-one", "x" * 30 + "-two"],
        ["x" * 30 + "1" + "y" * 30, "x" * 30 + "2" + "y" * 30],
        ["x" * 30, "x" * 31, "x" * 32],
        [f"{'x' * 30}{a}{'y' * 30}{b}" for a in "12" for b in "12"],
        ["制限" * 20 + "甲", "制限" * 20 + "乙"],
    ],
)
def test_shortened_names_fit_and_stay_apart(names):
    short = set(fit.distinct(names, 15).values())
    assert len(short) == len(names)
    assert max(map(fit.width, short)) <= 15


@pytest.mark.parametrize("output", [page, receipt, summary])
def test_a_run_says_how_many_races_ran_and_why_the_others_did_not(tmp_path, output):
    unpaid = {
        "outcome": "skipped",
        "stop_reason": "cap_reached",
        "message": "the cap of 5 dollars is reached",
    }
    races = [stored.race(tmp_path, f"t{n}") for n in range(6)]
    races += [stored.race(tmp_path, f"late{n}", {}, **unpaid) for n in range(14)]
    text = output(stored.run(tmp_path, races))
    assert "6 of 20 races ran" in text
    assert "14 races skipped: the cap of 5 dollars is reached" in text


@pytest.mark.parametrize("output", [page, summary])
def test_errors_of_one_outage_are_counted_under_one_reason(tmp_path, output):
    def lost(number):
        away = {
            "status": "unavailable",
            "cause": "usage_limit",
            "solved": None,
            "detail": f"request {number}",
        }
        return stored.race(tmp_path, f"t{number}", {"claude": {}, "codex": away}, outcome="error")

    text = output(stored.run(tmp_path, [lost(number) for number in range(24)]))
    assert "0 of 24 races ran to a result" in text
    assert "24 races had no contest, because codex met a usage limit" in text


@pytest.mark.parametrize("output", [page, summary])
def test_tasks_that_nobody_solved_are_not_shown_as_passed(tmp_path, output):
    run = comparison(tmp_path, 12, {"claude": (0, 1), "codex": (0, 1)})
    first_screen = output(run).partition("Why they fail")[0]
    assert "0 of 12" in first_screen
    assert "passed" not in first_screen
    assert "0 of 12 were solved by all, and 12 by none" in first_screen


@pytest.mark.parametrize("output", [page, summary])
def test_a_much_cheaper_agent_that_is_about_as_good_is_what_the_answer_is_about(tmp_path, output):
    text = output(comparison(tmp_path, 12, {"dear": (0.7, 3), "thrifty": (0.7, 1)}))
    assert re.search(r"thrifty saves \d+% of the cost of dear, but it may be up to \d+ points behind", text)
    assert "that thrifty is no more than 10 points behind dear" in text


def test_names_that_differ_in_two_places_keep_both():
    names = [
        f"claude-sonnet-4-5-{style}-{effort}" for style in ("terse", "wordy") for effort in ("high", "low")
    ]
    short = fit.distinct(names, 12)
    assert short["claude-sonnet-4-5-terse-high"] == "claude-…terse-high"
    assert len(set(short.values())) == 4


@pytest.mark.parametrize("output", [page, summary])
def test_a_batch_tells_of_waits_models_and_how_patches_compare_with_the_solutions(tmp_path, output):
    beside = AgainstSolution(size_ratio=2.4, extra_files=1, copied=0.9)
    copier = {"against_solution": beside, "copied_long_solution": True, "model": "opus", "version": "2.1"}
    races = [stored.race(tmp_path, task, {"claude": copier, "codex": {}}) for task in "ab"]
    moment = stored.STARTED
    wait = Wait(role="agent", name="codex", race="a", detail="", started=moment, until=moment, seconds=7200)
    text = output(stored.run(tmp_path, races, waits=[wait]))
    told = ["opus · CLI 2.1", "Waited 2h 00m for the usage limit of codex", "2.4× its size, 1 extra file"]
    assert [each for each in [*told, "claude wrote 2 long solutions"] if each not in text] == []


def test_a_margin_is_shown_as_it_was_given(tmp_path):
    run = comparison(tmp_path, 12, {"dear": (0.7, 3), "thrifty": (0.7, 1)})
    standings = standings_of([counted(race) for race in run.races], 0.075)
    text = summary(run.but(standings=standings))
    assert "The margin allows 7.5 points" in text
    assert "no more than 8 points" not in text


def test_a_passed_race_is_not_green_if_one_agent_failed_and_the_other_was_away(tmp_path):
    agents = {"claude": {"solved": False}, "codex": {"status": "unavailable", "solved": None}}
    races = [stored.race(tmp_path, name, agents, outcome="passed") for name in "ab"]
    assert "nobody solved" in summary(stored.run(tmp_path, races))
