"""Traits of macOS and of users' machines, imitated where the tests run."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from sample import FIX

from pytest_pairmark import process
from pytest_pairmark.apply.journal import Places
from pytest_pairmark.apply.spelling import respell_folders
from pytest_pairmark.apply.transaction import Transaction
from pytest_pairmark.ecosystems import TOOLCHAIN
from pytest_pairmark.runners import stand_ins
from pytest_pairmark.workspace.relocate import PathHolders, Relocation

# It starts a shell in a session of its own, as the CLIs do, and notes its id.
DETACH = """
import subprocess, sys, time
shell = subprocess.Popen(["/bin/sh", "-c", "sleep 60; :"], cwd=sys.argv[1], start_new_session=True)
print(shell.pid)
time.sleep(float(sys.argv[2]))
"""


@pytest.fixture
def no_marks(monkeypatch):
    """There is no limit to mark a process with, no process shows its environment, and init adopts orphans."""
    monkeypatch.setattr("pytest_pairmark.process.marks.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(psutil.Process, "environ", lambda self: {})
    ppid, reapers = psutil.Process.ppid, {each.pid for each in psutil.Process().parents()}
    monkeypatch.setattr(psutil.Process, "ppid", lambda self: 1 if ppid(self) in reapers else ppid(self))


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.usefixtures("no_marks")
@pytest.mark.parametrize(("where", "seconds"), [(".", "0"), ("/", "2")], ids=["in the tree", "seen"])
def test_a_shell_that_a_step_left_running_is_ended_and_the_users_own_is_not(tmp_path, where, seconds):
    output = process.Tail()
    argv = [sys.executable, "-c", DETACH, where, seconds]
    with subprocess.Popen(["/bin/cat"], cwd=tmp_path, stdin=subprocess.PIPE) as users:
        process.Job(argv=argv, cwd=tmp_path, env={}, stdout=output, private_folders=[tmp_path]).run()
        assert users.poll() is None
    shell = int(str(output).split()[0])  # it may go on to report that its child was ended
    assert not is_alive(shell)


def test_no_error_of_psutil_loses_a_patch(repo, monkeypatch):
    def fail(self):
        raise SystemError("proc_environ")

    monkeypatch.setattr(psutil.Process, "environ", fail)
    with subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE):
        assert repo.race({"a": f"{FIX}; sleep 1.1"}).attempts[0].solved


def test_a_script_sets_the_loaders_variables_again_that_its_shell_was_not_given():
    argv = process.shell("echo $DYLD_LIBRARY_PATH", {"DYLD_LIBRARY_PATH": "/my lib's"})
    assert subprocess.check_output(argv, env={}, text=True) == "/my lib's\n"


def test_a_stand_in_hands_the_loaders_variables_past_the_shell(tmp_path, monkeypatch):
    monkeypatch.setattr(stand_ins, "_shell_drops_loader_variables", lambda: True)
    for name in ("bin", "pairmark_reporters"):
        (tmp_path / name).mkdir()
    shared = Path(stand_ins.__file__).with_name("reporters") / "shell.sh"
    (tmp_path / "added.sh").touch()
    launch = f'unset DYLD_X; . "{shared}"; echo "$program $DYLD_X $1"'
    (tmp_path / "pairmark_reporters/launch.sh").write_text(launch)
    stand_ins.write_stand_in(tmp_path, "node")
    said = subprocess.check_output([tmp_path / "bin/node", "a b"], env=os.environ | {"DYLD_X": "it's"})
    assert said == b"node it's a b\n"


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("#!{top}/link/app/.venv/bin/python\n", "#!/tree/.venv/bin/python\n"),
        ("exec '{top}/my app/.venv/bin/python' {top}/link/app -x", "exec '/tree/.venv/bin/python' /tree -x"),
        ('"file://{top}/link/app"', '"file:///tree"'),
        ("{top}/env/bin:{top}/link/other", "/tree/.venv/bin:{top}/link/other"),
        ("{top}/link/app-2 /usr/bin/env", "{top}/link/app-2 /usr/bin/env"),
    ],
)
def test_a_path_that_reaches_the_checkout_through_a_link_moves_to_the_tree(tmp_path, text, moved):
    for folder in ("app/.venv", "app-2", "other"):
        (tmp_path / "real" / folder).mkdir(parents=True)
    for link, target in {"link": "real", "my app": "real/app", "env": "real/app/.venv"}.items():
        (tmp_path / link).symlink_to(target)
    relocation = Relocation({tmp_path / "real/app": Path("/tree")}, PathHolders())
    assert relocation.text(text.format(top=tmp_path)) == moved.format(top=tmp_path)


@pytest.fixture
def case_blind(monkeypatch):
    """Paths find their files in any case, as on a Mac's disk."""

    def found(path):
        if not os.path.lexists(path) and (folder := found(path.parent)).is_dir():
            same = (each for each in folder.iterdir() if each.name.lower() == path.name.lower())
            return next(same, folder / path.name)
        return path

    def rename(old, new):
        os.rename(found(old), found(new.parent) / new.name)  # noqa: PTH104 (the method is replaced)

    monkeypatch.setattr(Path, "lstat", lambda path: os.lstat(found(path)))
    monkeypatch.setattr(Path, "rename", rename)


@pytest.mark.usefixtures("case_blind")
def test_apply_renames_a_file_and_a_folder_to_another_case(tmp_path):
    (tmp_path / "Notes.txt").write_text("old")
    (tmp_path / "Notes.txt").chmod(0o600)
    swap = Transaction(Places(tmp_path, None), recovered=False)
    swap.begin()
    swap.watch(["Notes.txt", "notes.txt"])
    (swap.drafts / "notes.txt").write_text("new")
    swap.replace_files(["notes.txt"], ["Notes.txt"], [])
    assert [(path.name, path.read_text()) for path in tmp_path.glob("*.txt")] == [("notes.txt", "new")]
    assert (tmp_path / "notes.txt").stat().st_mode & 0o777 == 0o600

    for name in ("Docs", "Kept"):
        (tmp_path / name).mkdir()
    respell_folders(tmp_path, ["Docs/a", "Kept/a"], ["docs/a", "kept/a", "Kept/b"])
    assert {"docs", "Kept"} <= {path.name for path in tmp_path.iterdir()}


def test_a_seal_gets_the_settings_and_browsers_that_tools_keep_in_the_library_folder(tmp_path):
    settings = tmp_path / "Library/Application Support/pip/pip.conf"
    browsers = tmp_path / "Library/Caches/ms-playwright"
    for folder in (settings.parent, browsers):
        folder.mkdir(parents=True)
    settings.write_text("[global]\n")
    assert list(TOOLCHAIN.files(tmp_path, registries=True, passwords=True)) == [settings]
    assert TOOLCHAIN.tool_folders(tmp_path) == [browsers]


def test_mise_trusts_the_tree_beside_what_the_user_trusts(repo, monkeypatch):
    monkeypatch.setenv("MISE_TRUSTED_CONFIG_PATHS", "/mine")
    agent = f'test "$MISE_TRUSTED_CONFIG_PATHS" = "$PWD:/mine" && {FIX}'
    assert repo.race({"a": agent}).attempts[0].solved
