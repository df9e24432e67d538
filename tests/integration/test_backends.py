"""Which back end seals, the proof that it gives first, and what is particular to the one without mounts."""

import os
import shlex

import nono_py
import pytest
from sample import FIX, RECORDINGS
from sealed import break_bubblewrap, under

from pytest_pairmark import sandbox
from pytest_pairmark.sandbox.bubblewrap.backend import probe as probe_bubblewrap
from pytest_pairmark.sandbox.nono import seatbelt
from pytest_pairmark.sandbox.nono.backend import Nono
from pytest_pairmark.sandbox.nono.rules import Rules
from pytest_pairmark.sandbox.proof import flaw_of


@pytest.fixture
def no_sandbox(programs, monkeypatch):
    break_bubblewrap(programs)
    monkeypatch.setattr(sandbox, "_PROBES", (probe_bubblewrap, lambda: Nono(cause="Landlock is off")))


def test_checks_start_from_what_a_base_has_compiled_and_agents_from_nothing(repo, each_backend):
    check = 'mkdir -p "$GOCACHE"; ls "$GOCACHE"; touch "$GOCACHE/$(cat who || echo base)"; false'
    look = "$(find .. ~ -name base)"
    agents = {name: f"echo {name} {look} > who" for name in ("one", "two")}
    race = repo.race(agents, checks={"test": f"cat who; {check}"}, seal=True)
    logs = [attempt.checks[0].log.split() for attempt in race.attempts]
    assert logs == [["one", "base"], ["two", "base"]]


def test_doctor_names_the_back_end_and_its_proof(repo, each_backend):
    said = repo.pairmark("doctor").stdout.str()
    assert f"works ({each_backend}" in said
    assert "could not read a planted secret" in " ".join(said.split())


@under("bubblewrap")
def test_a_bwrap_that_starts_and_seals_nothing_is_passed_over(each_backend, programs):
    real = sandbox.backend().program
    # It runs the real one, and shares the machine's files after all.
    opened = 'for word; do shift; [ "$word" = --chdir ] && set -- "$@" --bind / /; set -- "$@" "$word"; done'
    (programs / "bwrap").write_text(f'#!/bin/sh\n{opened}\nexec {real} "$@"\n')
    (programs / "bwrap").chmod(0o755)
    leaky, chosen = sandbox.backends()
    assert leaky.cause.startswith("bubblewrap failed its proof")
    assert (chosen.name, chosen.works) == ("nono", True)


@under("nono")
@pytest.mark.parametrize(
    ("fault", "flaw"),
    [
        ({"hidden": []}, "a sealed program read a planted secret"),
        ({"read_only": []}, "a sealed program wrote outside its tree"),
        ({"hosts": None}, "a sealed program reached a local listener"),
        ({"tools": [sandbox.PYTHON.parents[1]]}, "a sealed program could not work"),
    ],
)
def test_the_proof_finds_each_kind_of_flaw(each_backend, monkeypatch, fault, flaw):
    backend = sandbox.backend()
    monkeypatch.setattr("pytest_pairmark.sandbox.proof.Policy", lambda **keys: sandbox.Policy(**keys | fault))
    assert flaw_of(backend).startswith(flaw)


@pytest.mark.usefixtures("no_sandbox")
@pytest.mark.parametrize("seal", [None, True])
def test_without_a_sandbox_no_cli_is_started_and_the_error_gives_both_ways_out(repo, seal):
    repo.fake_cli("codex", sealable=True)
    repo.task([{"name": "codex"}, {"name": "rival", "command": "echo ran >> $OUTSIDE/note"}], seal=seal)
    result = repo.pytest("races")
    said = result.stdout.str() + result.stderr.str()
    assert result.ret != 0
    assert "apparmor_restrict_unprivileged_userns=0" in said
    assert "`seal: false`" in said
    assert (repo.note("codex"), repo.note("note")) == ([], [])
    assert not list(repo.path.glob(".pairmark/runs/*/run.json"))


@pytest.mark.usefixtures("no_sandbox")
def test_without_a_sandbox_commands_race_unsealed_and_the_race_says_so(repo):
    race = repo.race()
    assert [(attempt.solved, attempt.sealed) for attempt in race.attempts] == [(True, False), (False, False)]
    assert any("run unsealed" in note and "Landlock is off" in note for note in race.notes)


def test_a_command_adds_to_a_home_that_holds_the_checkout(repo, each_backend):
    home = repo.pytester.path
    repo.write({"../.settings": "old\n"})
    work = "mkdir ~/.tool && echo new > ~/.tool/state && echo new > ~/draft && mv ~/draft ~/.settings"
    (attempt,) = repo.race({"a": f"{work} && ls ~ && touch $(mktemp) && {FIX}; rm -r ~/repo"}).attempts
    assert (attempt.solved, attempt.sealed) == (True, True)
    assert [(home / name).read_text() for name in (".tool/state", ".settings")] == ["new\n", "new\n"]
    assert repo.read("answer") == "41\n"


def test_a_command_imports_from_a_folder_that_also_holds_hidden_tests(repo, each_backend):
    repo.write({"races/_h/test": "", "races/helper.py": "print(42)\n"})
    agent = f"PYTHONPATH=$PAIRMARK_TASK_DIR {shlex.quote(str(sandbox.PYTHON))} -Bc 'import helper' > answer"
    assert repo.race({"a": agent}, hidden="_h").attempts[0].solved


@under("nono")
def test_a_check_that_must_write_to_tmp_itself_stops_the_race_and_says_why(repo, each_backend):
    path = f"/tmp/pairmark-test-{os.getpid()}"
    race = repo.race({"a": FIX}, checks={"test": f"touch {path} && grep -qx 42 answer"})
    assert race.outcome == "error"
    assert f"{path} cannot be made in this seal: use $TMPDIR" in race.message


@under("nono")
def test_a_socket_and_a_semaphore_fit_in_a_seal_with_a_long_path(repo, each_backend, tmp_path, monkeypatch):
    (long := tmp_path / ("x" * 60)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(long))
    program = (
        "import multiprocessing as m, multiprocessing.connection as c; m.Lock(); c.Listener(); print(42)"
    )
    agent = f"{shlex.quote(str(sandbox.PYTHON))} -c '{program}' > answer"
    assert repo.race({"a": agent}, seal=True).attempts[0].solved


@under("nono")
def test_the_sandbox_in_claudes_own_settings_is_off_where_it_cannot_nest(repo, each_backend, monkeypatch):
    monkeypatch.setenv("IS_SANDBOX", "1")
    repo.commit({".claude/settings.json": '{"sandbox": {"enabled": true}}'})
    repo.fake_cli("claude", f'echo "$*" >&2; {FIX}', sealable=True)
    (attempt,) = repo.race(["claude"], expose=[str(RECORDINGS)]).attempts
    assert '--settings {"sandbox": {"enabled": false}}' in repo.stored(attempt.stderr)


def test_seatbelt_gets_each_exception_after_the_grant_around_it(tmp_path):
    checkout = tmp_path / 'my "repo"'
    for folder in (checkout / "races/_h", tmp_path / "trees/tree"):
        folder.mkdir(parents=True)
    policy = sandbox.Policy(
        root=tmp_path / "trees/tree",
        state=tmp_path / "trees/state",
        keeps_machine=True,
        hidden=[checkout, tmp_path / "trees"],
        exposed=[checkout / "races"],
        answers=[checkout / "races/_h"],
    )
    rules = {str(path): access for path, access in Rules(policy, None, []).by_path.items()}
    lines = [line.replace(str(tmp_path), "") for line in seatbelt.exceptions(rules)]
    assert [line for line in lines if "file-read-data" in line] == [
        r'(deny file-read-data (subpath "/my \"repo\""))',
        '(deny file-read-data (subpath "/trees"))',
        r'(allow file-read-data (subpath "/my \"repo\"/races"))',
        '(allow file-read-data (subpath "/trees/tree"))',
        r'(deny file-read-data (subpath "/my \"repo\"/races/_h"))',
    ]
    granted = nono_py.CapabilitySet()
    for line in seatbelt.exceptions(rules):
        granted.platform_rule(line)  # it refuses a malformed one
