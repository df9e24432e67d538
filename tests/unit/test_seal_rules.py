"""The decisions of a seal that need no process."""

import json

import pytest

from pytest_pairmark.ecosystems.copies import ProjectPackages
from pytest_pairmark.sandbox import Host
from pytest_pairmark.sandbox.bubblewrap.backend import diagnose
from pytest_pairmark.sandbox.logins import refreshed


@pytest.mark.parametrize(
    ("allowed", "asked", "expected"),
    [
        ("model.test", "model.test:443", True),
        ("model.test", "MODEL.test.:8080", True),
        ("model.test", "api.model.test:443", False),
        ("model.test", "http://model.test@other.test/", False),
        ("model.test:443", "model.test:22", False),
        ("https://model.test/v1", "model.test:443", True),
        ("*.model.test", "api.model.test:443", True),
        ("*.model.test", "badmodel.test:443", False),
        ("localhost:8000", "127.0.0.1:8000", True),
        ("127.0.0.1:8000", "127.0.0.1:8001", False),
        ("[::1]:8000", "http://[::1]:8000/", True),
    ],
)
def test_which_hosts_an_allowed_host_covers(allowed, asked, expected):
    assert Host.parse(allowed).covers(Host.parse(asked)) is expected


LOGIN = {"mode": "plan", "tokens": {"account_id": "me", "access_token": "a", "refresh_token": "r"}}


def login(**tokens):
    return LOGIN | {"tokens": LOGIN["tokens"] | tokens}


def test_a_refresh_changes_the_tokens_and_nothing_else():
    after = login(access_token="b", hook="x") | {"mode": "key", "plugin": {"token": "x"}}
    assert refreshed(LOGIN, LOGIN, after) == login(access_token="b")


@pytest.mark.parametrize(
    "after",
    [
        login(access_token="b", account_id="other"),
        login(access_token=""),
        login(access_token=None),
        login(access_token={"run": "x"}),
        login(access_token="x" * 20_000),
        {"tokens": []},
        {},
    ],
)
def test_another_account_a_logout_or_junk_is_no_refresh(after):
    assert refreshed(LOGIN, LOGIN, after) == LOGIN


def test_a_stale_copy_does_not_undo_another_seals_refresh():
    users = login(refresh_token="newer")
    assert refreshed(users, LOGIN, login(access_token="b")) == login(access_token="b", refresh_token="newer")


@pytest.mark.parametrize(
    ("said", "restricted", "contained", "fix"),
    [
        ("bwrap: setting up uid map: Permission denied", True, False, "unprivileged_userns=0"),
        ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", True, True, "unprivileged_userns=0"),
        ("bwrap: No permissions to create new namespace", True, True, "seccomp=unconfined"),
        ("bwrap: Can't mount proc on /newroot/proc", False, True, "systempaths=unconfined"),
        ("bwrap: No permissions to create new namespace", False, False, "max_user_namespaces"),
    ],
)
def test_each_failure_of_bubblewrap_has_its_fix(said, restricted, contained, fix):
    assert fix in diagnose(said, restricted=restricted, contained=contained)[1]


def test_a_projects_names_leave_out_fixtures_broken_files_and_what_it_depends_on():
    files = {
        "pyproject.toml": "[project]\nname = 'My.Calc'",
        "old/setup.py": "setup(name='old-calc')",
        "broken/pyproject.toml": "[project",
        "package.json": json.dumps({"name": "@my/calc", "devDependencies": {"debug": "^4"}}),
        "packages/debug/package.json": json.dumps({"name": "debug"}),
        "packages/odd/package.json": json.dumps({"name": "../.."}),
        "tests/fixtures/package.json": json.dumps({"name": "lodash"}),
        "Cargo.toml": "[package]\nname = 'calc'",
        "go.mod": "module calc.test/Calc\n",
    }
    project = ProjectPackages.of(files, lambda path: files.get(path, "").encode())
    names = {ecosystem.name: own for ecosystem, own in project.names.items()}
    assert names["python"] == {"my-calc", "old-calc"}
    assert (names["node"], names["rust"], names["go"]) == ({"@my/calc"}, {"calc"}, {"calc.test/Calc"})
