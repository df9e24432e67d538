"""`pairmark apply` is all or nothing, whatever fails and whenever it is stopped."""

import json
import subprocess
import sys
from pathlib import Path

import failing_apply
import pytest
from sample import FIX, fingerprint

from pytest_pairmark.apply.journal import Journal, Places, settle, stamp

thorough = pytest.mark.thorough
LINES = "".join(f"{number}\n" for number in range(1, 21))


@pytest.fixture
def tries(repo):
    """A patch with every kind of change, and a checkout with staged and unstaged work in one of its files."""
    repo.commit({"lines": LINES, "folder/x": "x", "gone/y": "y"})
    work = f"{FIX}; echo agent >> lines; rm -r folder gone notes.txt; touch folder"
    repo.race({"a": f"{work}; mkdir -p notes.txt/deep; ln -s answer notes.txt/deep/link"})
    repo.write({"lines": f"staged\n{LINES}"})
    repo.git("add", "lines")
    repo.write({"lines": f"unstaged\nstaged\n{LINES}"})

    def run(fault, stride=1):
        command = [sys.executable, failing_apply.__file__, fault, str(stride)]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        return [json.loads(line) for line in output.splitlines()]

    return run


@pytest.mark.parametrize("stride", [13, pytest.param(1, marks=thorough)])
@pytest.mark.thorough
def test_each_write_fails_in_turn_and_checkout_and_index_are_byte_for_byte_as_before(tries, stride):
    results = tries("ENOSPC", stride)
    assert len(results) > 50 / stride
    for result in results:
        assert (result["code"], result["found"]) in [(1, "before"), (0, "after")], result
        if result["code"]:
            assert "No space left on device" in result["said"]
            assert "Nothing was changed" in result["said"]


@thorough
def test_a_signal_at_any_step_undoes_it_or_comes_too_late(tries):
    outcomes = {(result["code"], result["found"]) for result in tries("SIGHUP", 3)}
    assert outcomes == {(130, "before"), (0, "after")}


@pytest.mark.parametrize("stride", [17, pytest.param(3, marks=thorough)])
@pytest.mark.thorough
def test_a_kill_at_any_step_leaves_all_or_nothing(tries, stride):
    found = [result["found"] for result in tries("SIGKILL", stride)]
    assert "before" in found
    assert "between" not in found


@thorough
def test_after_a_power_cut_at_any_step_the_next_apply_puts_it_right(tries):
    results = tries("power", 7)
    assert {(result["code"], result["found"]) for result in results} == {(0, "after")}
    assert any("An earlier apply was killed halfway" in result["said"] for result in results)


def test_undoing_spares_a_file_that_was_edited_since_and_keeps_the_old_one(tmp_path):
    places = Places(tmp_path, None)
    places.old.mkdir(parents=True)
    places.new.mkdir()
    for name in ("edited", "left"):
        (places.old / name).write_text("old")
        (tmp_path / name).write_text("patched")
    moved_in = {name: stamp(tmp_path / name) for name in ("edited", "left")}
    places.journal.write_text(json.dumps(Journal(["edited", "left"], [], moved_in)._asdict()))
    places.pending.touch()
    (tmp_path / "edited").write_text("patched, and edited since")
    assert settle(places) == ["edited"]
    contents = [path.read_text() for path in (tmp_path / "left", tmp_path / "edited", places.old / "edited")]
    assert contents == ["old", "patched, and edited since", "old"]


def test_a_file_that_is_saved_during_the_merge_is_not_replaced(repo):
    repo.commit({"lines": LINES, ".gitattributes": "lines merge=slow\n"})
    repo.race({"a": f"{FIX}; echo agent >> lines"})
    repo.write({"lines": f"mine\n{LINES}"})
    repo.git("config", "merge.slow.driver", f"echo saved > '{repo.path}/answer'; git merge-file %A %O %B")
    assert "answer was edited while the patch was merged" in repo.pairmark("apply", "a").text
    assert (repo.read("answer"), repo.read("lines")) == ("saved\n", f"mine\n{LINES}")


def test_the_lock_of_another_git_is_respected(repo):
    repo.race({"a": FIX})
    Path(".git/index.lock").touch()
    before = fingerprint(repo.path)
    assert "another git is at work" in repo.pairmark("apply", "a").text
    assert fingerprint(repo.path) == before
