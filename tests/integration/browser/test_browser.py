"""The report, the receipt and the live page in headless Chromium."""

import itertools
import json
import re
import shlex
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import stored_runs as stored
from playwright.sync_api import expect
from stored_batches import report

from pytest_pairmark.model import Event
from pytest_pairmark.report.html.receipt import write_receipts
from pytest_pairmark.text import plain


def batch(folder):
    return stored.run(folder, list(stored.mixed_races(folder).values()), gate=stored.gate())


def assert_inert(page):
    assert page.evaluate("window.hacked") is None
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    text = page.locator("body").text_content()
    assert plain(stored.HOSTILE) in text
    assert not any(sign in text for sign in ("1337", "\x1b", "\u202e"))


@pytest.mark.thorough
def test_the_report_makes_no_request_and_saves_its_receipt_as_png(page, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    address = report(stored.run(tmp_path, [stored.race(tmp_path)]))
    page.goto(address)
    expect(page.locator("h1")).to_have_text("claude wins")
    assert requests == [address]
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as PNG").press("Enter")
    png = download.value.path().read_bytes()
    assert download.value.suggested_filename == "pairmark-login-limit.png"
    assert struct.unpack(">x3s12xII", png[:24]) == (b"PNG", 1200, 630)
    assert len(png) > 30_000  # a blank one is far smaller


def test_without_javascript_a_batch_leads_from_its_overview_to_a_cited_line(browser, tmp_path):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(report(batch(tmp_path)))
        expect(page.locator("h1:visible")).to_have_text("Cannot tell yet")
        page.get_by_role("link", name="Tie by rule 4").press("Enter")
        expect(page.locator("h1:visible")).to_have_text("Tie")
        page.get_by_role("link", name="src/login.py").first.press("Enter")
        expect(page.locator(":target")).to_contain_text("raise TooManyRequests(")
        expect(page.locator(":target")).to_be_in_viewport()
        page.get_by_role("link", name="All races").press("Enter")
        expect(page.locator("h1:visible")).to_have_text("Cannot tell yet")


def test_the_overview_is_filtered_by_words_and_outcome(page, tmp_path):
    page.goto(report(batch(tmp_path)))
    tasks = page.locator(".grid tbody th:visible")
    page.get_by_label("Outcome").select_option("error")
    expect(tasks).to_have_text(["absent", "broken"])
    page.get_by_role("searchbox").fill("CONTEST")
    expect(tasks).to_have_text(["absent"])


def test_no_view_is_wider_than_a_phone(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 700})
    races = [*stored.mixed_races(tmp_path).values(), *stored.hostile_run(tmp_path).races]
    address = report(stored.run(tmp_path, races))
    for anchor in ["overview", *(f"r{number + 1}" for number in range(len(races)))]:
        page.goto(f"{address}#{anchor}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, anchor


@pytest.mark.parametrize("races", [1, 2])
def test_hostile_text_stays_text_in_the_report_and_the_receipt(page, tmp_path, races):
    run = stored.hostile_run(tmp_path, races)
    page.goto(report(run))
    assert_inert(page)
    write_receipts(run)
    page.goto((tmp_path / run.races[0].folder / "receipt.svg").as_uri())
    tags = page.evaluate("[...document.querySelectorAll('*')].map(element => element.tagName)")
    assert set(tags) == {"svg", "title", "rect", "path", "text"}
    assert page.locator("text", has_text="</script></text>").count() > 0


@pytest.mark.thorough
def test_long_and_non_latin_text_fits_the_receipt(page, tmp_path):
    samples = [
        "W",
        "limit the rate ",
        "Ограничить частоту ",
        "ログインを制限する",
        "تحديد المعدل ",
        "दर सीमा ",
        "🚦",
    ]
    for sample in samples:
        long = sample * 150
        attempts = {
            f"{n}{long}": {"kind": "patch", "solved": not n, "model": long, "seconds": 9} for n in range(4)
        }
        run = stored.run(tmp_path, [stored.race(tmp_path, long, attempts, prompt=long)])
        write_receipts(run)
        page.goto((tmp_path / run.races[0].folder / "receipt.svg").as_uri())
        boxes = page.evaluate(
            """[...document.querySelectorAll('text')].map(text => {
                const {x, width} = text.getBBox();
                return [text.y.baseVal[0].value, x, x + width, text.textContent];
            })"""
        )
        assert sum("(stored patch)" in text for *_, text in boxes) >= 5
        assert any(text.endswith("wins all its duels") for *_, text in boxes)
        assert all(left >= 60 and right <= 1140 for _, left, right, _ in boxes), sample
        for one, other in itertools.pairwise(sorted(boxes)):
            assert one[0] != other[0] or one[2] < other[1], (one, other)


def test_the_live_page_shows_work_as_it_happens_and_catches_up_after_a_reload(page, live):
    page.goto(live.url)
    for race in ("one", "two"):
        live.publish(Event(kind="race_started", race=race))
        live.publish(Event(kind="agent_started", race=race, agent="a", text="a (command)"))
        live.publish(Event(kind="command", race=race, agent="a", text=f"make {race}"))
    live.publish(Event(kind="usage", race="one", agent="a", context_tokens=548_000))
    for _ in ("live", "reloaded"):
        expect(page.locator(".pane li")).to_have_text(["make one"])
        expect(page.locator(".pane")).to_contain_text("548K tokens read")
        expect(page.locator(".pane .badge")).to_have_text("working")
        page.reload()
    page.locator("nav button").nth(1).press("Enter")
    expect(page.locator(".pane li")).to_have_text(["make two"])


def test_hostile_text_stays_text_on_the_live_page(page, live):
    page.goto(live.url)
    for kind in ("race_started", "agent_started", "message", "check", "judge", "race_finished"):
        live.publish(Event(kind=kind, race="two", agent=stored.HOSTILE, text=stored.HOSTILE))
    expect(page.locator(".result")).to_have_text(plain(stored.HOSTILE))
    assert_inert(page)


def test_the_live_page_ends_on_the_report(page, live, tmp_path):
    report(stored.run(tmp_path, [stored.race(tmp_path)]))
    page.goto(live.url)
    expect(page.locator("#connection")).to_have_text("live")
    with ThreadPoolExecutor() as pool:
        pool.submit(live.finish, tmp_path / "report.html")
        expect(page.locator("h1")).to_have_text("claude wins")
    expect(page.locator("main")).to_contain_text(str(tmp_path / "report.html"))


@pytest.mark.parametrize("workers", ["0", "2"])
@pytest.mark.thorough
def test_a_real_race_is_seen_before_its_agent_ends_and_leads_to_its_report(page, pytester, tmp_path, workers):
    seen = tmp_path / "seen"
    patient = f"echo 'still at work'; until test -e {shlex.quote(str(seen))}; do sleep 0.1; done; touch fixed"
    task = {
        "prompt": "Make the file `fixed`.",
        "agents": [{"name": "patient", "command": patient}, {"name": "hasty", "command": "touch wrong"}],
        "judges": [],
        "checks": {"test": "test -e fixed"},
        "timeouts": {"agent": 60},
    }
    pytester.makefile(".txt", readme="A project.")
    pytester.mkdir("races").joinpath("fix.yaml").write_text(json.dumps(task))
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run(["git", *identity, *arguments], check=True)
    command = [sys.executable, "-u", "-m", "pytest", "races", "--pairmark-live", "-n", workers]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as session:
        try:
            page.goto(
                next(found[1] for line in session.stdout if (found := re.search(r"live page: (\S+)", line)))
            )
            pane = page.locator(".pane", has_text="patient (command)")
            expect(pane.locator("li")).to_have_text(["still at work"])
            expect(pane.locator(".badge")).to_have_text("working")
        finally:
            seen.touch()
        expect(page.locator("h1")).to_have_text("patient (command) wins")
        output, _ = session.communicate(timeout=60)
    assert session.returncode == 0, output
