"""The live page over a long run: it follows the work, and says what a stop left unfinished."""

import re
import shlex
import signal
import sys
from contextlib import closing, contextmanager

import pytest
from playwright.sync_api import expect
from remote import socket_worker
from sample import FIX, wait_until

from pytest_pairmark.model import Event
from pytest_pairmark.report.live.server import LivePage

pytestmark = pytest.mark.thorough
UNTIL_GO = 'until test -e "$OUTSIDE/go"; do sleep 0.1; done'


@pytest.fixture
def many(page):
    """The open live page of sixty races, whose ids are their numbers."""
    with closing(LivePage([(str(number), f"task-{number}") for number in range(60)])) as live:
        page.goto(live.url)
        yield live


@contextmanager
def watched(page, repo, *args):
    """pytest in the background, with its live page open."""

    def address():
        return re.search(r"live page: (\S+)\n", (repo.outside / "pytest.log").read_text())

    with repo.start("--pairmark", "--pairmark-live", *args) as session:
        try:
            wait_until(address, "the live page")
            page.goto(address()[1])
            yield session
        finally:
            (repo.outside / "go").touch()


def test_a_pane_follows_unless_the_reader_scrolled_up(page, many):
    def say(numbers):
        for number in numbers:
            many.publish(Event(kind="message", race="0", agent="a", text=f"line {number}\nand more"))
        return page.get_by_text(f"line {numbers[-1]}\nand more")

    for start in range(0, 900, 150):
        expect(say(range(start, start + 150))).to_be_in_viewport()

    page.locator(".feed").evaluate("feed => feed.scrollTop = 0")
    first = page.locator(".feed li").first
    being_read = first.text_content()
    expect(say(range(900, 1050))).to_be_attached()
    expect(first).to_have_text(being_read)
    expect(first).to_be_in_viewport()

    page.get_by_role("button", name="Follow").click()
    expect(say(range(1050, 1100))).to_be_in_viewport()


def test_the_race_list_follows_unless_the_reader_scrolled_it(page, many):
    def move_on(ended, started):
        many.publish(Event(kind="race_finished", race=ended, status="passed"))
        many.publish(Event(kind="race_started", race=started))
        expect(page.locator("h1")).to_have_text(f"task-{started}")

    current = page.locator("nav [aria-current]")
    move_on("0", "40")
    expect(current).to_be_in_viewport()
    page.locator("nav").evaluate("list => list.scrollTop = 0")
    move_on("40", "50")
    expect(current).not_to_be_in_viewport()


def test_a_stop_is_told_apart_from_an_end(page, many):
    many.publish(Event(kind="race_finished", race="0", status="passed", text="a wins"))
    many.publish(Event(kind="race_started", race="1"))
    many.publish(Event(kind="agent_started", race="1", agent="a"))
    many.publish(Event(kind="check", race="1", agent="a", text="test"))
    expect(page.locator(".pane")).to_contain_text("working")
    many.close()
    expect(page.locator("#connection")).to_have_text("stopped")
    expect(page.locator("#tally")).to_have_text("1 of 60 races ended, 1 stopped")
    expect(page.locator(".pane .badge")).to_have_text(["stopped", "test: stopped"])
    assert page.locator("nav small").all_text_contents()[:3] == ["passed: a wins", "stopped", "not started"]


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_ctrl_c_leads_to_a_report_that_says_what_ended_and_what_was_stopped(page, repo, workers):
    repo.task({"a": FIX}, file="quick")
    repo.task({"a": f"{FIX}; echo waiting; {UNTIL_GO}"}, file="slow")
    with watched(page, repo, workers) as session:
        expect(page.locator("#tally")).to_have_text("1 of 2 races ended")
        expect(page.locator(".feed li")).to_have_text(["waiting"])
        session.send_signal(signal.SIGINT)
        expect(page.locator("main > .warn")).to_contain_text("1 of 2 races ended, 1 stopped under way.")
    expect(page.locator("main > .warn")).to_contain_text("Ended: quick.")
    expect(page.locator(".tally .badge")).to_have_text(["1 stopped"])
    page.get_by_title("a (command): stopped").click()
    expect(page.locator("h1:visible")).to_have_text("Stopped")
    expect(page.locator(".race:visible")).not_to_contain_text("timed out")


def test_a_commands_lines_come_whole_and_while_it_runs(page, repo):
    wait = "import os, time\nwhile not os.path.exists(os.environ['OUTSIDE'] + '/go'): time.sleep(0.1)"
    unflushed = shlex.join([sys.executable, "-c", f"print('not flushed')\n{wait}"])
    by_words = "for word in word by word; do printf '%s ' $word; sleep 0.05; done; echo"
    repo.task({"a": f"{by_words}; sleep 0.2; echo 'on stderr' >&2; sleep 0.2; {unflushed}"})
    with watched(page, repo):
        expect(page.locator(".feed li")).to_have_text(["word by word", "on stderr", "not flushed"])
        expect(page.locator(".pane .badge")).to_have_text("working")


def test_a_remote_worker_feeds_the_page(page, repo):
    repo.task({"far": f"echo 'from afar'; {UNTIL_GO}; {FIX}"})
    repo.commit()
    clone = repo.outside / "clone"
    repo.git("clone", "--quiet", ".", clone)
    with socket_worker(clone) as worker, watched(page, repo, "-d", worker):
        expect(page.locator(".feed li")).to_have_text(["from afar"])
        (repo.outside / "go").touch()
        expect(page.locator("h1")).to_have_text("far (command): solved")


def test_a_flood_shows_its_last_lines_a_batch_its_score_and_an_agent_keeps_its_colour(page, repo):
    def colour(where):
        return page.locator(where, has_text="zed").first.evaluate("name => getComputedStyle(name).color")

    flood = "seq -f 'this is line number %g of the flood' 300"
    repo.task({"zed": FIX, "abe": "true"}, file="quick")
    repo.task({"zed": f"{flood}; {FIX}; {UNTIL_GO}", "abe": "true"}, file="slow")
    with watched(page, repo):
        expect(page.locator(".feed li").last).to_contain_text("line number 300 of")
        expect(page.locator("#score")).to_contain_text("zed (command) 1")
        on_the_live_page = colour(".pane .who")
        (repo.outside / "go").touch()
        expect(page.locator(".score")).to_be_visible()
    assert colour(".score .who") == on_the_live_page
