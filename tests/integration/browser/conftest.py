import shutil
from contextlib import closing

import pytest
import stored_runs as stored
from playwright.sync_api import expect, sync_playwright
from sample import unless_missing

from pytest_pairmark.report.live.server import LivePage

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        unless_missing("no chromium, chromium-browser or google-chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """A page on which any error in the console fails the test."""
    errors = []
    with browser.new_page() as page:
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        yield page
    assert errors == []


@pytest.fixture
def live():
    with closing(LivePage([("one", "first task"), ("two", stored.HOSTILE)])) as live:
        yield live
