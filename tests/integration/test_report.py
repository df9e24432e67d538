"""The report, the receipt and the Markdown summary, as files. test_browser.py opens them."""

import itertools
import os
import re
import subprocess
from html import unescape
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
import stored_runs as stored
from markdown_it import MarkdownIt

from pytest_pairmark.model import Citation, FileChange, Hearing
from pytest_pairmark.report.html import diff
from pytest_pairmark.report.html import pages as html
from pytest_pairmark.report.html.receipt import write_receipts
from pytest_pairmark.report.text.markdown import summary
from pytest_pairmark.text import plain


def page(run, path=None):
    path = path or run.folder / "report.html"
    html.write_report(run, path)
    return path.read_text(encoding="utf-8")


def words(markup):
    return " ".join(unescape(re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", "", markup, flags=re.S)).split())


def links(markup):
    return [unquote(unescape(address)) for address in re.findall(r'<a [^>]*href="([^"]*)"', markup)]


def receipt(run):
    write_receipts(run)
    drawing = ElementTree.parse(run.folder / run.races[0].folder / "receipt.svg").getroot()
    return " ".join(" ".join(drawing.itertext()).split())


def single(folder, **fields):
    return stored.run(folder, [stored.race(folder, **fields)])


def test_the_report_opens_with_the_verdict_its_rule_and_the_dissent(tmp_path):
    text = words(page(single(tmp_path)))
    order = ["claude wins Rule 2: Exactly one patch", "Dissent: judge codex picked codex", "Evidence"]
    places = [text.index(each) for each in order]
    assert places == sorted(places)
    assert re.search(r"Cost \$1.20 ?not reported", text)
    assert re.search("Check test ?base failed 11 passed, 1 failed ?passed 12 passed", text)


@pytest.mark.parametrize(
    ("shape", "said"),
    [
        ("tie", "Rule 4: All judges answered"),
        ("three", "codex looked outside its tree"),
        ("alone", "no duel and no winner"),
        ("absent", "Usage limit reached."),
        ("broken", "codex is not installed: install it"),
        ("unpaid", "the budget is spent"),
    ],
)
def test_each_shape_of_race_is_explained(tmp_path, shape, said):
    run = stored.run(tmp_path, [stored.mixed_races(tmp_path)[shape]])
    assert said in words(page(run))
    assert said in summary(run)


@pytest.mark.parametrize("output", [lambda run: words(page(run)), receipt, summary])
def test_a_scripted_winner_is_labelled_and_one_race_is_no_benchmark(tmp_path, output):
    text = output(single(tmp_path, attempts={"human": {"kind": "patch"}, "codex": {"solved": False}}))
    assert "human (stored patch) wins" in text
    assert "not a benchmark" in text


def test_a_name_that_was_scripted_in_one_race_is_labelled_in_the_standings(tmp_path):
    scripted = stored.race(tmp_path, "one", {"claude": {"kind": "command"}, "codex": {}})
    assert "| claude (command) | 2 |" in summary(stored.run(tmp_path, [scripted, stored.race(tmp_path)]))


def test_a_hook_verdict_a_cut_ballot_and_a_flip_are_told(tmp_path):
    race = stored.race(tmp_path)
    flipped = race.duels[0].opinions[0].but(flipped=True, swap=Hearing(pick="codex"))
    duel = race.duels[0].but(decided_by="hook", ballot_cut="Both end at 9 kB.", opinions=[flipped])
    text = words(page(stored.run(tmp_path, [race.but(duels=[duel])])))
    assert "A verdict hook decided" in text
    assert "Rule 2" not in text
    assert "Both end at 9 kB." in text
    assert "With the order swapped, it picked codex" in text


def test_unproven_work_suggests_hidden_tests(tmp_path):
    assert "Give the task hidden tests" in words(
        page(single(tmp_path, attempts={"claude": {"solved": None}}))
    )


def test_the_apply_command_is_quoted_for_a_shell(tmp_path):
    text = words(page(single(tmp_path, task="a; b", repeat=2, repeats=3)))
    assert "pairmark apply claude --run 20300517-093000-000abcd --race 'a; b[2]'" in text


def test_an_interrupted_run_says_so_even_with_no_race(tmp_path):
    run = stored.run(tmp_path, [], planned=["a", "b"], finished=None)
    assert "interrupted: 0 of 2 races ended" in words(page(run))
    assert "interrupted: 0 of 2 races ended" in summary(run)
    assert "interrupted" not in summary(single(tmp_path))


def test_a_batch_shows_its_standings_and_gate(tmp_path):
    run = stored.run(tmp_path, [stored.race(tmp_path, f"t{n}") for n in range(3)], gate=stored.gate())
    low, high = run.standings.agents[0].interval
    markup = page(run)
    assert f"--low:{round(low, 4)};--high:{round(high, 4)};--at:1.0" in markup
    for text in (words(markup), summary(run)):
        assert "44% to 100%" in text
        assert "cannot tell yet" in text.lower()
        assert "codex is worse than its baseline" in text


def test_exact_patches_and_raw_streams_are_linked_from_anywhere_but_never_shown(tmp_path):
    run = single(tmp_path / "run #1")
    elsewhere = tmp_path / "out" / "deep" / "page.html"
    markup = page(run, elsewhere)
    linked = {(elsewhere.parent / each).resolve() for each in links(markup) if not each.startswith("#")}
    attempt = run.races[0].attempts[0]
    assert {(run.folder / name).resolve() for name in (attempt.patch, attempt.stdout)} <= linked
    assert all(path.is_file() for path in linked)
    assert "a key in" not in markup


def test_files_that_are_gone_or_outside_the_run_are_neither_read_nor_linked(tmp_path):
    (tmp_path / "private").write_text("not part of the run")
    run = single(tmp_path / "run", brief="../private")
    for path in list(run.folder.rglob("*/*/*/*")):
        path.unlink()
    markup = page(run)
    assert "The stored diff is missing." in markup
    assert "not part of the run" not in markup
    assert all(link.startswith("#") for link in links(markup))


def test_citations_link_to_their_line_and_invented_ones_are_marked(tmp_path):
    cited = [
        Citation(file="src/login.py", quote="+    user = find(", found="patch"),
        Citation(file="src/login.py", quote="invented()", found="nowhere"),
    ]
    markup = page(single(tmp_path, opinions=[stored.opinion("j", "codex", ["claude", "codex"], "", cited)]))
    (anchor,) = re.findall(r'<a href="#([^"]+)">src/login.py', markup)
    assert anchor.startswith("r1-1-")
    assert words(re.search(f'<ins id="{anchor}".*?</ins>', markup)[0]) == "user = find(request.name.strip())"
    assert markup.count("not found in the patch or the base") == 1


def test_a_real_git_diff_is_read_with_odd_paths_line_ends_and_binaries(tmp_path):
    def git(*arguments):
        settings = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.check_output(["git", *arguments], cwd=tmp_path, env=os.environ | settings)

    git("init", "-q")
    (tmp_path / "old.txt").write_text("moved\n")
    (tmp_path / "a b.sql").write_bytes(b"one\n-- two\nthree\n")
    git("add", ".")
    before = git("write-tree").decode().strip()
    (tmp_path / "old.txt").rename(tmp_path / "новый.txt")
    (tmp_path / "a b.sql").write_bytes(b"one\ncaf\xe9\r\nthree")
    (tmp_path / 'é "q".png').write_bytes(b"\0\1")
    git("add", "-A")
    files = diff.parse(git("diff", "--cached", "-M", before).decode(errors="replace"), 10_000)
    assert set(files) == {"a b.sql", "новый.txt", 'é "q".png'}
    assert files["новый.txt"].notes == ["rename from old.txt"]
    assert files['é "q".png'].notes[0].startswith("Binary files")
    assert [line[1:] for line in files["a b.sql"].hunks[0].lines[:5]] == [
        (" ", 1, "one", False),
        ("-", 2, "-- two", False),
        ("-", 3, "three", False),
        ("+", 2, "caf\ufffd", True),
        ("+", 3, "three", False),
    ]


def test_a_huge_file_or_log_is_cut_with_a_link_and_hides_no_other_file(tmp_path):
    huge = "diff --git a/a.lock b/a.lock\n@@ -0,0 +1,300000 @@\n" + "+pinned 1.0\n" * 300_000
    fields = {
        "diff": huge + stored.DIFF,
        "files": [FileChange(path="a.lock", added=300_000, removed=0), FileChange(path="src/login.py")],
        "checks": [stored.check(tmp_path, "big", False, "noise\n" * 1_000_000 + "the last word")],
    }
    markup = page(single(tmp_path, attempts={"claude": fields}))
    assert len(markup) < 1_000_000
    text = words(markup)
    assert "The rest of this file is not shown. Open the whole diff" in text
    assert "return user.check(request.password)" in text
    assert "Open the whole log" in text
    assert "the last word" in text


def test_past_the_size_limit_races_are_linked_and_failures_keep_their_detail(tmp_path, monkeypatch):
    monkeypatch.setattr(html, "FULL_RACES_SIZE", 1)
    races = [stored.race(tmp_path, "fine"), stored.race(tmp_path, "red", outcome="failed")]
    overview, fine, red = page(stored.run(tmp_path, races)).split("<article")
    assert "linked, not shown, for 1 race" in overview
    assert "claude wins" in fine
    assert races[0].attempts[0].diff in [link.removeprefix("./") for link in links(fine)]
    assert ("TooManyRequests" in fine, "TooManyRequests" in red) == (False, True)


def test_only_races_with_attempts_get_a_receipt(tmp_path):
    races = stored.mixed_races(tmp_path)
    write_receipts(stored.run(tmp_path, list(races.values())))
    without = [name for name, race in races.items() if not (tmp_path / race.folder / "receipt.svg").exists()]
    assert without == ["broken", "unpaid"]


def test_the_receipt_says_when_judges_were_scripted(tmp_path):
    agents = ["claude", "codex"]
    opinions = [
        stored.opinion("sh", "codex", agents).but(kind="command"),
        stored.opinion("gemini", "claude", agents),
    ]
    assert "1 scripted judge · 1 dissent · judged by gemini" in receipt(single(tmp_path, opinions=opinions))


def test_a_crowded_receipt_keeps_the_winner(tmp_path):
    attempts = {name: {"solved": name == "last"} for name in ("a", "b", "c", "d", "last")}
    text = receipt(single(tmp_path, attempts=attempts))
    assert "last model-1 solved" in text
    assert "and 2 more" in text


@pytest.mark.parametrize("races", [1, 2])
def test_hostile_text_stays_text_in_markdown(tmp_path, races):
    text = summary(stored.hostile_run(tmp_path, races))
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    spans = [span for block in blocks for span in block.children or []]
    assert [span.content for span in spans if span.type == "html_inline"] == ["<sub>", "</sub>"]
    assert not {"html_block", "link_open", "image", "em_open"} & {each.type for each in blocks + spans}
    assert not re.search("@|://|\x1b|\u202e", "".join(span.content for span in spans if span.type == "text"))
    cells = [block for before, block in itertools.pairwise(blocks) if before.type == "td_open"]
    shown = ["".join(span.content for span in cell.children) for cell in cells]
    assert plain(stored.HOSTILE) in shown


def test_the_summary_of_a_large_batch_fits_a_comment_and_puts_failures_first(tmp_path):
    race = stored.race(tmp_path)
    races = [race.but(id=str(n), task=f"задача-{n}") for n in range(1000)]
    text = summary(stored.run(tmp_path, [*races, race.but(task="the-red-one", outcome="failed")]))
    assert len(text.encode()) < 65_536
    assert text.index("the-red-one") < text.index("задача-0")
    assert "Cut here" in text
