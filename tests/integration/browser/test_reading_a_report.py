"""What a newcomer must be able to see in a report: the answer, the fix, the failure and the names."""

import shutil

import pytest
import stored_runs as stored
from playwright.sync_api import expect
from stored_batches import ANOTHER_TEST, THE_TASKS_TEST, comparison, report

from pytest_pairmark.model import FileChange
from pytest_pairmark.report.html.pages import write_report
from pytest_pairmark.report.html.receipt import write_receipts

STYLES = ["terse-high", "terse-low", "verbose-high", "verbose-low", "default-high"]
RUFF = "F401 [*] `os` imported but unused\n --> src/login.py:1:8\n  |\n1 | import os\n\nFound 1 error.\n"
# The words of the given elements that lie on two lines.
BROKEN_WORDS = """all => all.flatMap(element => {
    const broken = [];
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        for (const word of walker.currentNode.data.matchAll(/[a-z]+/gi)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
})"""


def one_race(folder, **fields):
    return stored.run(folder, [stored.race(folder, **fields)])


def test_the_first_screen_has_the_answer_and_its_figures_and_the_statistics_are_folded(page, tmp_path):
    page.goto(report(comparison(tmp_path, 24, {"codex": (0.3, 0.4), "claude": (0.9, 1.1)})))
    for part in ("#overview h1", ".score", ".advice"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    expect(page.locator(".score tbody th").first).to_have_text("claudemodel-1")
    assert "e-value" not in page.locator("main").inner_text()
    page.get_by_text("The statistics behind the answer").click()
    expect(page.locator(".sureness")).to_contain_text("e-value")


def test_the_fix_comes_before_a_crowd_of_generated_files(page, tmp_path):
    paths = [f"generated/{number}.js" for number in range(130)]
    generated = "".join(f"diff --git a/{path} b/{path}\n@@ -0,0 +1 @@\n+x\n" for path in paths)
    files = [*(FileChange(path=path, change="added") for path in paths), FileChange(path="src/login.py")]
    page.goto(
        report(one_race(tmp_path, attempts={"claude": {"diff": generated + stored.DIFF, "files": files}}))
    )
    expect(page.locator(".file").first).to_contain_text("TooManyRequests")
    expect(page.locator(".cut")).to_contain_text("31 more files")


def test_a_broken_test_is_marked_ahead_of_missed_ones_and_a_linter_shows_its_lines(page, tmp_path):
    missed = [THE_TASKS_TEST.but(id=f"hidden_{number}") for number in range(5)]
    tests = stored.check(tmp_path, "t", False).but(failures=[*missed, ANOTHER_TEST], tests={"failed": 13})
    lint = stored.check(tmp_path, "l", False, RUFF, name="lint").but(tests=None)
    page.goto(report(one_race(tmp_path, attempts={"claude": {"solved": False, "checks": [tests, lint]}})))
    of_tests, of_lint = page.locator(".evidence td:has(.failures)").all()
    expect(of_tests.locator("li").first).to_contain_text(f"{ANOTHER_TEST.id} broken by the patch")
    expect(of_tests).to_contain_text("and 11 more")
    expect(of_lint).to_contain_text("`os` imported but unused --> src/login.py:1:8")


def test_a_printed_page_has_no_controls(page, tmp_path):
    address = report(comparison(tmp_path, 3, {"a": (1, 1), "b": (0, 1)}))
    page.emulate_media(media="print")
    for anchor in ("overview", "r1"):
        page.goto(f"{address}#{anchor}")
        expect(page.locator("nav:visible, button:visible, .filter:visible, .back:visible")).to_have_count(0)
        expect(page.locator("h1:visible")).to_have_count(1)


def test_a_copy_in_another_folder_of_the_same_name_has_no_dead_link(page, tmp_path):
    written, saved = tmp_path / "mine é/Downloads/report.html", tmp_path / "yours/Downloads/report.html"
    write_report(one_race(tmp_path / "run"), written)
    shutil.copytree(written.parent, saved.parent)
    page.goto(written.as_uri())
    expect(page.get_by_role("link", name="exact patch").first).to_be_visible()
    page.goto(saved.as_uri())
    expect(page.locator("a:not([href^='#'])")).to_have_count(0)


def test_a_filtered_task_leads_to_the_repeat_that_fits_the_filter(page, tmp_path):
    results = [(True, True), (False, False), (True, False)]
    races = [
        stored.race(tmp_path, attempts={"a": {"solved": a}, "b": {"solved": b}}, repeat=number, repeats=3)
        for number, (a, b) in enumerate(results, 1)
    ]
    page.goto(report(stored.run(tmp_path, races)))
    page.get_by_label("Solved by", exact=True).select_option(label="a")
    page.get_by_label("Not solved by").select_option(label="b")
    page.locator(".grid tbody th a").click()
    expect(page.locator(".race:visible .eyebrow")).to_contain_text("login-limit[3]")


def test_a_receipt_names_the_winner_in_full_among_look_alikes(page, tmp_path):
    attempts = {f"claude-sonnet-4-5-{style}": {"solved": style == "terse-high"} for style in STYLES}
    run = one_race(tmp_path, attempts=attempts, opinions=[])
    write_receipts(run)
    page.goto((tmp_path / run.races[0].folder / "receipt.svg").as_uri())
    expect(page.locator("text", has_text="wins")).to_have_text(
        "claude-sonnet-4-5-terse-high wins all its duels"
    )


@pytest.mark.parametrize("count", [2, 3, 7])
def test_no_header_breaks_inside_a_word_and_no_name_lies_on_the_plot(page, tmp_path, count):
    names = [f"claude-{style}" for style in (*STYLES, "instructions", "experimental")][-count:]
    page.goto(report(comparison(tmp_path, 4, dict.fromkeys(names, (0.5, 1)))))
    assert sorted(text.split()[1] for text in page.locator(".legend span").all_inner_texts()) == sorted(names)
    assert page.locator(".plot .dot text").all_text_contents() == [str(n + 1) for n in range(count)]
    for width in (1280, 820, 360):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.locator("#overview th").evaluate_all(BROKEN_WORDS) == [], width
