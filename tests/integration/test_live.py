"""The live page's server. test_browser.py looks at the page itself."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from pytest_pairmark.model import Event
from pytest_pairmark.report.live import backlog
from pytest_pairmark.report.live import server as live


@pytest.fixture
def page():
    with closing(live.LivePage([("id", "login-limit")])) as page:
        yield page


def get(page, name="", *, path=None, host=None):
    address = urlsplit(page.url)
    connection = HTTPConnection(address.netloc, timeout=20)
    connection.request("GET", path or address.path + name, headers={"Host": host or address.netloc})
    return connection.getresponse()


def status(page, name="", **options):
    with get(page, name, **options) as response:
        return response.status


def events(stream):
    return [json.loads(line[6:]) for line in stream if line.startswith(b"data: {")]


def test_it_serves_on_loopback_until_it_is_closed(page):
    assert urlsplit(page.url).hostname == "127.0.0.1"
    assert b"login-limit" in get(page).read()
    page.close()
    with pytest.raises(ConnectionRefusedError):
        get(page)


@pytest.mark.parametrize("path", ["/", "/events", "/wrong/", "/wrong/events", "/%C3%A9/report"])
def test_nothing_is_served_without_the_token(page, path):
    assert status(page, path=path) == 403


@pytest.mark.parametrize("name", ["", "events"])
def test_another_host_name_is_refused_even_with_the_token(page, name):
    assert status(page, name, host=f"other.invalid:{urlsplit(page.url).port}") == 403


@pytest.mark.parametrize("name", ["report", "run.json", "../pyproject.toml", "live.js"])
def test_it_serves_nothing_else(page, name):
    assert status(page, name) == 404


def test_events_from_many_threads_arrive_once_and_in_order(page):
    def talk(agent):
        for number in range(100):
            page.publish(Event(kind="message", race="id", agent=agent, text=str(number)))

    with get(page, "events") as stream, ThreadPoolExecutor() as pool:
        list(pool.map(talk, "abcd"))
        page.finish(None)
        seen = events(stream)
    for agent in "abcd":
        assert [int(event["text"]) for event in seen if event["agent"] == agent] == list(range(100))


def test_a_page_that_does_not_read_holds_nobody_up_and_a_late_one_catches_up(page):
    page.publish(Event(kind="message", race="id", agent="quiet", text="hello"))
    with get(page, "events"):
        for number in range(5000):
            page.publish(Event(kind="message", race="id", agent="loud", text="x" * 5000))
            page.publish(Event(kind="usage", race="id", agent="loud", commands=number))
    page.finish(None)
    with get(page, "events") as stream:
        seen = events(stream)
    assert len(seen) == 1 + backlog.FEED_EVENTS + 1
    assert (seen[0]["text"], seen[-1]["commands"]) == ("hello", 4999)
    assert max(len(event["text"]) for event in seen) == backlog.MAX_TEXT


def test_old_races_keep_their_verdict_and_lose_their_feed():
    kept = backlog.Backlog()
    for number in range(100):
        kept.add(Event(kind="message", race=str(number), agent="a"))
        kept.add(Event(kind="race_finished", race=str(number)))
    kinds = [json.loads(entry)["kind"] for entry in kept.since(0)]
    assert (kinds.count("race_finished"), kinds.count("message")) == (100, backlog.FINISHED_FEEDS)


def test_finish_waits_until_an_open_page_has_the_report(page, tmp_path, monkeypatch):
    monkeypatch.setattr(live, "HANDOVER_SECONDS", 60)
    (tmp_path / "report.html").write_text("the verdict")
    with get(page, "events") as stream, ThreadPoolExecutor() as pool:
        finishing = pool.submit(page.finish, tmp_path / "report.html")
        assert stream.read().endswith(b"event: end\ndata: report\n\n")
        assert not finishing.done()
        assert get(page, "report").read() == b"the verdict"
        finishing.result(timeout=20)


def test_a_report_that_was_never_written_just_ends_the_page(page, tmp_path):
    with get(page, "events") as stream:
        page.finish(tmp_path / "report.html")
        assert stream.read().endswith(b"event: end\ndata: none\n\n")
