import os
import signal
from pathlib import Path

import pytest
from sample import Repo
from sealed import each_backend  # noqa: F401 (a fixture)

# Loaded here, because pytester forgets what an in-process run imports.
import pytest_pairmark.pytest_plugin.controller
import pytest_pairmark.report.outputs  # noqa: F401
from pytest_pairmark.agents import CLIS

_NOT_THE_USERS = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY"),
    *("GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENAI_API_KEY"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "DISPLAY", "GITHUB_OUTPUT", "IS_SANDBOX", "PAIRMARK_RACE"),
    *("VIRTUAL_ENV", "WAYLAND_DISPLAY", "XDG_CONFIG_HOME"),
    *("GEMINI_CLI_HOME", "OPENCODE_CONFIG", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
)


def pytest_configure():
    # A background job starts with Ctrl-C ignored, and one under nohup with hang-ups ignored.
    # The tests' children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_runtest_setup(item):
    if item.get_closest_marker("thorough") and os.environ.get("PAIRMARK_TEST_REQUIRE") != "1":
        pytest.skip("slow: set PAIRMARK_TEST_REQUIRE=1 to run it")


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """A folder first on PATH, whose stand-ins keep every test away from the user's own CLIs."""
    folder = tmp_path_factory.mktemp("programs")
    for name in CLIS:
        (folder / name).write_text(f"#!/bin/sh\necho 'a test must not start {name}' >&2\nexit 99\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    for name in _NOT_THE_USERS:
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def repo(pytester, programs, monkeypatch):
    """A committed project with one bug, in the working directory."""
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("OUTSIDE", str(pytester.mkdir("outside")))
    repo = Repo(pytester.mkdir("repo"), pytester, programs, Path(os.environ["OUTSIDE"]))
    monkeypatch.chdir(repo.path)
    repo.git("init", "--quiet", "--initial-branch=main")
    repo.commit({"answer": "41\n", "notes.txt": "one\ntwo\nthree\n", ".gitignore": "*.log\n"})
    return repo
