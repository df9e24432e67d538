"""What a reader sees and does in a report."""

import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import stored_runs as stored
from playwright.sync_api import expect
from sample import FIX, WRONG, answer, say, unless_missing
from stored_batches import ANOTHER_TEST, FAILING, comparison, report

from pytest_pairmark.model import Expect, FileChange, Gate
from pytest_pairmark.report.html.receipt import write_receipts

STRONG_AND_WEAK = {"codex": (0.3, 0.4), "claude": (0.9, 1.1)}
LONG_NAME = "claude-with-the-instructions-"


def one_race(folder, **fields):
    return stored.run(folder, [stored.race(folder, **fields)])


def report_of(repo):
    return (repo.run.folder / "report.html").as_uri()


def top(locator):
    return locator.bounding_box()["y"]


def test_a_batch_opens_with_the_decision_and_each_cause_leads_to_its_races(page, tmp_path):
    run = comparison(tmp_path, 24, STRONG_AND_WEAK)
    page.goto(report(run))
    expect(page.locator("h1:visible")).to_have_text("Use claude")
    expect(page.locator("#overview .rule").first).to_have_text(run.standings.decision.reason)
    expect(page.locator(".standings tbody th")).to_have_text(["claude", "codex"])
    claude, codex = (dot.bounding_box() for dot in page.locator(".plot .dot circle").all())
    assert claude["x"] > codex["x"], "claude costs more"
    assert claude["y"] < codex["y"], "claude solves more"

    timed_out = [race.name for race in run.races if race.attempt("codex").status == "timed_out"]
    page.locator(".causes tr", has_text="codex").locator("[data-topic='Timed out'] a").click()
    expect(page.locator(".cause-races:visible a")).to_have_text(timed_out)
    page.locator(".cause-races:visible a").first.click()
    expect(page.locator(".race:visible")).to_contain_text("codex timed out.")


@pytest.mark.thorough
def test_the_matrix_keeps_its_header_its_filter_and_the_readers_place(page, tmp_path):
    run = comparison(tmp_path, 24, STRONG_AND_WEAK)
    page.set_viewport_size({"width": 1000, "height": 400})
    page.goto(report(run))
    page.get_by_label("Solved by", exact=True).select_option(label="claude")
    page.get_by_label("Not solved by").select_option(label="codex")
    wanted = [r.task for r in run.races if r.attempt("claude").solved and not r.attempt("codex").solved]
    last_row = page.locator(".grid tbody tr:visible").last
    last_row.evaluate("row => row.scrollIntoView({block: 'end'})")
    place = top(last_row)
    assert top(page.locator(".grid thead")) == pytest.approx(0, abs=1)

    for go_back in (page.get_by_role("link", name="All races").click, page.go_back):
        last_row.locator(".mark").first.click()
        expect(page.locator(".race:visible .eyebrow")).to_contain_text(wanted[-1])
        go_back()
        expect(page.locator(".grid tbody th:visible")).to_have_text(wanted)
        expect(last_row).to_be_in_viewport()
        assert top(last_row) == pytest.approx(place, abs=1)


def test_a_failing_test_and_its_message_stand_before_a_noisy_log(page, tmp_path):
    noisy = stored.check(tmp_path, "noisy", False, "DeprecationWarning: noise\n" * 5000)
    attempts = {"claude": {"solved": False, "checks": [noisy.but(failures=[ANOTHER_TEST])]}}
    page.goto(report(one_race(tmp_path, attempts=attempts)))
    in_evidence, in_log = page.locator(".failures:visible").all()
    for failure in (in_evidence, in_log):
        expect(failure).to_have_text(f"{ANOTHER_TEST.id} broken by the patch{ANOTHER_TEST.message}")
    expect(in_evidence).to_be_in_viewport()
    assert top(in_log) < top(page.locator("details[open] .log"))


def test_without_per_test_results_the_logs_own_failure_lines_come_first(page, tmp_path):
    noise = "ERROR:root:retrying\n" * 5000
    log = f"{noise}FAIL: test_limit (tests.Login)\n{noise}AssertionError: 200 != 429\n{noise}"
    attempts = {"claude": {"solved": False, "checks": [stored.check(tmp_path, "noisy", False, log)]}}
    page.goto(report(one_race(tmp_path, attempts=attempts)))
    first = ["FAIL: test_limit (tests.Login)", "AssertionError: 200 != 429"]
    expect(page.locator(".evidence .failures li")).to_have_text(first)


@pytest.mark.thorough
def test_a_citation_leads_to_its_file_and_line_and_a_false_one_is_marked(page, repo):
    repo.commit({"utils.py": "", "pkg/utils.py": ""})
    work = "printf 'x = 1\\ny = 2\\nx = 1\\n' | tee utils.py > pkg/utils.py"
    cited = [("utils.py", "y = 2"), ("pkg/utils.py:3", "x = 1"), ("utils.py", "y = 3"), ("answer", "y = 2")]
    citations = [{"file": file, "quote": quote, "note": ""} for file, quote in cited]
    repo.race({"one": work, "two": work}, {"judge": say(answer("tie", citations=citations))})
    page.goto(report_of(repo))
    plain, numbered, false, misplaced = page.locator(".judge > .citation").all()
    for citation, path, line in ((plain, "utils.py", "2"), (numbered, "pkg/utils.py", "3")):
        citation.get_by_role("link").click()
        expect(page.locator(".file:has(:target) summary")).to_have_text(path)
        expect(page.locator(":target")).to_have_attribute("data-n", line)
    expect(false).to_contain_text("not found in the patch or the base")
    expect(misplaced).to_contain_text("not in answer, which the judge named")


@pytest.mark.thorough
def test_a_renamed_file_stands_beside_the_rivals_edit_of_it(page, tmp_path):
    rename = "a/src/login.py b/src/auth.py\nrename from src/login.py\nrename to src/auth.py"
    moved = {
        "diff": stored.DIFF.replace("a/src/login.py b/src/login.py", rename),
        "files": [FileChange(path="src/auth.py", old_path="src/login.py", change="renamed")],
    }
    page.goto(report(one_race(tmp_path, attempts={"claude": moved, "codex": {}})))
    expect(page.locator(".file summary")).to_have_text(["src/login.py"])
    expect(page.locator(".file")).to_contain_text("renamed to src/auth.py")
    left, right = page.locator(".file .code").all()
    assert top(left) == pytest.approx(top(right), abs=5)


@pytest.mark.thorough
def test_the_key_stands_beside_each_reason_that_says_patch_a(page, tmp_path):
    first = stored.opinion("gemini", "codex", ["codex", "claude"], "Patch A is safer.")
    swapped = stored.opinion("gemini", "codex", ["claude", "codex"], "Patch B is safer.")
    page.goto(report(one_race(tmp_path, opinions=[first.but(swap=swapped)])))
    expect(page.locator(".callout.warn")).to_contain_text("(A is codex, B is claude) Patch A is safer.")
    expect(page.locator(".key:has(+ .text)")).to_have_text(
        ["Patch A is codex Patch B is claude", "Patch A is claude Patch B is codex"]
    )


@pytest.mark.parametrize("solvers", [5, 9])
def test_a_receipt_shows_every_solver_under_a_name_of_its_own(page, tmp_path, solvers):
    run = one_race(tmp_path, attempts={f"{LONG_NAME}{n}": {} for n in range(solvers)}, opinions=[])
    write_receipts(run)
    page.goto((tmp_path / run.races[0].folder / "receipt.svg").as_uri())
    names = page.locator("text[font-weight]", has_text="claude-")
    assert [name[-1] for name in names.all_text_contents()] == [str(n) for n in range(solvers)]
    last = names.last.bounding_box()
    assert last["y"] + last["height"] < top(page.locator("rect[rx='10']"))


@pytest.mark.thorough
def test_five_contestants_are_all_readable_at_any_width(page, tmp_path):
    attempts = {f"{LONG_NAME}{n}": FAILING["broke other tests"] for n in range(5)}
    page.goto(report(one_race(tmp_path, attempts=attempts, opinions=[])))
    for width in (1280, 820, 360):
        page.set_viewport_size({"width": width, "height": 700})
        cells = page.locator(".evidence [data-who], .evidence thead th").evaluate_all(
            "all => all.map(c => [c.getBoundingClientRect().right, c.clientWidth, c.scrollWidth])"
        )
        assert all(right <= width and 100 < room >= content for right, room, content in cells), width


@pytest.mark.thorough
@pytest.mark.parametrize("contestants", [3, 8])
def test_no_card_of_the_overview_cuts_off_its_table(page, tmp_path, contestants):
    agents = {f"{LONG_NAME}{n}".replace("-", "_"): (0.5, 1) for n in range(contestants)}
    page.goto(report(comparison(tmp_path, 3, agents)))
    for width in (1280, 820, 360):
        page.set_viewport_size({"width": width, "height": 700})
        cut_off = page.locator("#overview .card > table").evaluate_all(
            "all => all.filter(t => t.scrollWidth > t.parentElement.clientWidth + 1).map(t => t.className)"
        )
        assert cut_off == [], width


@pytest.mark.thorough
def test_a_report_links_to_stored_files_only_while_it_is_beside_them(page, tmp_path):
    run = one_race(tmp_path / "run é")
    page.goto(report(run))
    to_files = page.locator("a:not([href^='#'])")
    addresses = to_files.evaluate_all("links => links.map(link => link.href)")
    assert all(Path(unquote(urlsplit(address).path)).is_file() for address in addresses)
    expect(page.get_by_role("link", name="exact patch").first).to_be_visible()

    page.goto((run.folder / "report.html").rename(tmp_path / "report.html").as_uri())
    expect(to_files).to_have_count(0)
    expect(page.locator("footer .away")).to_be_visible()


@pytest.mark.thorough
def test_the_apply_command_runs_where_pairmark_is_not_on_path(page, repo, monkeypatch):
    folders = {str(Path(shutil.which(name)).parent) for name in ("claude", "git", "sh", "grep")}
    monkeypatch.setenv("PATH", ":".join([str(repo.programs), *folders]))
    repo.race({"good": FIX, "bad": WRONG})
    page.goto(report_of(repo))
    subprocess.run(page.locator("p.command code").first.text_content(), shell=True, check=True)
    assert repo.read("answer") == "42\n"


def test_a_regression_is_a_red_banner_and_stands_by_the_agent_that_regressed(page, tmp_path):
    races = [stored.race(tmp_path, "fine"), stored.race(tmp_path, regressed=["codex"], outcome="failed")]
    as_released = Gate(mode="task", outcome="passed", message="no agent is worse as a whole")
    page.goto(report(stored.run(tmp_path, races, gate=as_released)))
    banner = page.get_by_role("alert")
    expect(banner).to_have_text("Gate failed: codex regressed on 1 task: login-limit")
    expect(banner).to_be_in_viewport()
    expect(banner).to_have_css("background-color", "rgb(185, 37, 44)")
    expect(page.locator("#gate h2 .badge")).to_have_text("failed")
    expect(page.locator("td:has(.regressed) .mark")).to_have_attribute("title", "codex: not solved")


def test_nobody_leads_by_duels_xfails_are_no_failures_and_skips_are_explained(page, tmp_path):
    attempts = {"idle": FAILING["changed nothing"], "busy": FAILING["missed the task's tests"]}
    missed = {"outcome": "failed", "expect": Expect(solved="any", rate=0.5)}
    races = [stored.race(tmp_path, f"t{n}", attempts, [], **missed) for n in range(8)]
    races.append(stored.race(tmp_path, "late", {}, outcome="skipped", message="the cap of $5 is reached"))
    run = stored.run(tmp_path, races)
    assert max(run.standings.pairs[0].wins) > 5
    page.goto(report(run))
    overview = page.locator("#overview")
    expect(overview.locator("h1")).to_have_text("Cannot tell yet")
    expect(overview).not_to_contain_text("leads")
    expect(overview.locator(".tally .badge")).to_have_text(["8 xfailed", "1 skipped"])
    expect(overview.locator(".lost")).to_have_text("1 race skipped: the cap of $5 is reached")


@pytest.mark.thorough
def test_firefox_draws_the_report(tmp_path):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox") or unless_missing("no firefox on PATH")
    address = report(comparison(tmp_path, 24, STRONG_AND_WEAK))
    profile, picture = tmp_path / "profile", tmp_path / "firefox.png"
    profile.mkdir()
    command = [firefox, "--headless", "--offline", "--profile", profile, "--screenshot", picture, address]
    subprocess.run(command, check=True, env={"HOME": tmp_path, "PATH": "/usr/bin:/bin"})
    height = int.from_bytes(picture.read_bytes()[20:24])
    assert 2000 < height < 5000, "the overview is drawn, and the races are hidden"
