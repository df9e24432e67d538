"""A user who works on during a race, contestants that leave odd files, and awkward repos."""

import errno
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from sample import CHECK, COMMENT, FIX, wait_until

from pytest_pairmark.ecosystems import REWRITTEN
from pytest_pairmark.errors import PairmarkError
from pytest_pairmark.race import attempt as attempt_module
from pytest_pairmark.workspace import originals, snapshot
from pytest_pairmark.workspace.dependencies import Dependencies, Installed
from pytest_pairmark.workspace.git import Git, GitError, version_problem
from pytest_pairmark.workspace.originals import LiveOriginal

NEEDS_DEPENDENCY = {"test": f"grep -x old node_modules/dep/value && {CHECK['test']}"}
TOUCHES_DEPENDENCY = f"touch node_modules/dep/value; {FIX}"


@pytest.fixture
def large_dependencies(monkeypatch):
    """Every folder counts as too large to be copied at once."""
    monkeypatch.setattr(originals, "_SMALL_COUNT", 0)
    monkeypatch.setattr(originals, "_BACKGROUND_DELAY", 3600)


def changed_paths(attempt):
    return [file.path for file in attempt.files]


def test_a_reinstall_in_mid_race_reaches_no_tree(repo):
    repo.write({"node_modules/dep/value": "old\n"})
    agents = {"touches": f"rm -r '{repo.path}/node_modules'; {TOUCHES_DEPENDENCY}", "leaves": FIX}
    repo.task(agents, checks=NEEDS_DEPENDENCY, repeat=2)
    repo.pytest("races")
    assert [attempt.solved for race in repo.run.races for attempt in race.attempts] == [True] * 4


@pytest.mark.usefixtures("large_dependencies")
@pytest.mark.parametrize("user", ["rm -r node_modules", "echo new > node_modules/dep/value"])
def test_a_reinstall_before_there_is_a_private_copy_is_an_error_and_no_verdict(repo, user):
    repo.write({"node_modules/dep/value": "old\n"})
    agents = {"touches": f"(cd '{repo.path}'; {user}); {TOUCHES_DEPENDENCY}", "leaves": FIX}
    race = repo.race(agents, checks=NEEDS_DEPENDENCY, seal=False)
    assert (race.outcome, race.winner) == ("error", None)
    assert "node_modules/dep/value changed after the run had started" in race.message
    assert [changed_paths(attempt) for attempt in race.attempts] == [["answer"], ["answer"]]


@pytest.mark.usefixtures("large_dependencies")
def test_a_new_package_or_a_changed_cache_of_the_user_is_no_error(repo):
    repo.write({"node_modules/dep/value": "old\n", "node_modules/.cache/result": "1\n"})
    user = f"(cd '{repo.path}/node_modules'; mkdir added; touch added/x; rm .cache/result)"
    checks = {"test": f"test ! -e node_modules/added && {NEEDS_DEPENDENCY['test']}"}
    race = repo.race(
        {"deletes": f"{user}; rm -r node_modules; {FIX}", "leaves": FIX}, checks=checks, seal=False
    )
    assert [attempt.solved for attempt in race.attempts] == [True, True]


def test_a_large_folder_gets_its_private_copy_in_the_background(repo, monkeypatch):
    monkeypatch.setattr(originals, "_BACKGROUND_DELAY", 0)
    repo.write({"node_modules/dep/value": "old\n"})
    original = LiveOriginal(repo.path / "node_modules", repo.outside, REWRITTEN)
    original.keep_copy_soon()
    wait_until(lambda: original.source != original.origin)
    shutil.rmtree(repo.path / "node_modules")
    original.refuse_changed()
    original.copy_to(repo.outside / "copy", "/dep")
    assert repo.read("../outside/copy/value") == "old\n"


def test_a_folder_that_is_read_in_place_must_not_change(repo):
    repo.write({"node_modules/dep/value": "old\n"})
    original = LiveOriginal(repo.path / "node_modules", repo.outside, REWRITTEN)
    repo.write({"node_modules/.vite/results": "1"})
    original.refuse_changed()
    repo.write({"node_modules/added": "1"})
    with pytest.raises(PairmarkError, match="node_modules/added changed"):
        original.refuse_changed()


def test_an_install_into_a_borrowed_python_is_an_error(repo):
    python = Installed(borrowed_packages=[str(repo.outside)], package_record="*.dist-info")
    dependencies = Dependencies(installed=[python], borrowed_packages=python.list_borrowed())
    dependencies.refuse_changed()
    (repo.outside / "new-1.0.dist-info").mkdir()
    with pytest.raises(PairmarkError, match=r"new-1\.0\.dist-info was installed or removed"):
        dependencies.refuse_changed()


def test_carried_files_are_those_of_the_start_of_the_run(repo):
    repo.commit({"data/.gitkeep": ""})
    repo.write({"one.log": "old\n", "data/two.log": "old\n"})
    repo.task({"user": f"cd '{repo.path}'; echo new > one.log; rm data/two.log"}, file="a")
    check = f'[ "$(cat one.log data/two.log | uniq -c | tr -d " ")" = 2old ] && {CHECK["test"]}'
    repo.task({"a": FIX}, file="b", carry=["*.log", "data"], checks={"test": check})
    repo.pytest("races")
    assert repo.run.races[1].attempts[0].solved


def test_odd_files_are_their_contestants_loss_alone(repo, monkeypatch):
    monkeypatch.setattr(snapshot, "LARGEST_CHANGE", 100_000)
    repo.commit({".gitattributes": "*.ps1 text working-tree-encoding=UTF-16\n"})

    def nest(name, depth):
        program = (
            f"import os\nfor _ in range({depth}): os.mkdir('{name}'); os.chdir('{name}')\nopen('f', 'w')"
        )
        return f'{COMMENT}; {sys.executable} -S -c "{program}"'

    agents = {
        "encoding": r"echo plain > bad.ps1; printf '\377\376h\0\n\0' > good.ps1",
        "deep": nest("d", 1100),
        "long": nest("d" * 200, 30),
        "large": f"{COMMENT}; head -c 200000 /dev/zero > large",
        "worktree": f"git worktree add --quiet .agent/copy; {COMMENT}",
        "locks-itself-in": f"{COMMENT}; chmod 0 . ..",
        "fixes": FIX,
    }
    race = repo.race(agents)
    assert race.winner == "fixes"
    assert changed_paths(race.attempts[0]) == ["bad.ps1", "good.ps1"]
    assert "+h\n" in repo.stored(race.attempts[0].patch)
    assert [changed_paths(attempt) for attempt in race.attempts[1:-1]] == [["notes.txt"]] * 5
    assert [note.split()[0] for note in sorted(race.notes) if "too deep or too large" in note] == [
        "deep",
        "large",
        "long",
    ]


def refuse_writes(monkeypatch, is_full):
    """Make each snapshot of an agent's work fail as on a full disk, where `is_full` says so of its folder."""

    def take(workspace, template, folder, name, **options):
        if name == "end" and is_full(folder):
            refused.append(folder)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return snapshot.snapshot(workspace, template, folder, name, **options)

    refused = []
    monkeypatch.setattr(attempt_module, "snapshot", take)
    return refused


def test_a_patch_is_stored_although_the_temporary_folder_is_full(repo, monkeypatch):
    refused = refuse_writes(monkeypatch, lambda folder: not folder.is_relative_to(repo.path))
    race = repo.race({"a": f"echo edited >> built; {FIX}"}, setup="echo made > built")
    assert (len(refused), race.attempts[0].solved) == (1, True)
    assert " made\n+edited\n" in repo.stored(race.attempts[0].patch)


def test_a_tree_is_kept_where_its_patch_cannot_be_stored_at_all(repo, monkeypatch):
    refuse_writes(monkeypatch, lambda folder: True)
    race = repo.race({"a": FIX})
    kept = Path(re.search(r"Its work is kept in (\S+)", race.message)[1])
    assert (race.outcome, (kept / "answer").read_text()) == ("error", "42\n")
    shutil.rmtree(kept.parent)


def test_what_a_cli_writes_for_itself_is_in_no_patch(repo):
    repo.fake_cli(
        "claude", f"mkdir .claude; echo {{}} | tee .claude/settings.local.json > .claude/mine; {FIX}"
    )
    (attempt,) = repo.race(["claude"], sandboxed=True).attempts
    assert changed_paths(attempt) == [".claude/mine", "answer"]


def test_a_named_base_has_its_files_as_a_checkout_would(repo):
    for key in ("clean", "smudge"):
        repo.git("config", f"filter.rot.{key}", "tr a-z n-za-m")
    base = repo.commit({".gitattributes": "secret filter=rot\n", "secret": "hello\n"})
    repo.commit({".gitattributes": "", "secret": "later\n"})
    race = repo.race({"a": FIX}, base=base, checks={"test": f"grep hello secret && {CHECK['test']}"})
    assert race.attempts[0].solved

    repo.git("config", "filter.rot.smudge", "false")
    assert "the git filter `rot` cannot check out" in repo.race({"a": FIX}, base=base).message


@pytest.mark.parametrize("commits", [0, 25])
@pytest.mark.thorough
def test_a_base_outlasts_a_force_push_and_gc(repo, commits):
    for _ in range(commits):
        repo.git("commit", "--quiet", "--allow-empty", "--message", "Earlier")
    repo.commit({"pushed": "1\n"})
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    race = repo.race({"a": FIX})
    assert (race.base.anchor is not None) == bool(commits)
    repo.write({"pushed": "2\n"})
    repo.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--quiet", "--prune=now")
    assert repo.pairmark("checkout", "a", "../rebuilt").ret == 0
    assert (repo.read("../rebuilt/pushed"), repo.read("../rebuilt/answer")) == ("1\n", "42\n")


def fake_git(programs, script):
    (programs / "git").write_text(f"#!/bin/sh\n{script}\n")
    (programs / "git").chmod(0o755)


@pytest.mark.parametrize(
    ("end", "cause"),
    [
        ("kill -XFSZ $$", "ulimit -f"),
        ("kill -KILL $$", "memory"),
        ("kill -TERM $$", "signal 15"),
        ("exit 3", "exited 3"),
    ],
)
def test_a_git_that_dies_in_silence_has_its_cause_named(programs, end, cause):
    fake_git(programs, end)
    with pytest.raises(GitError, match=cause):
        Git(programs)("diff-tree")


def test_a_git_that_is_too_old_is_refused(repo, programs):
    assert version_problem() is None
    real = shutil.which("git", path=os.environ["PATH"])
    fake_git(programs, f'[ "$1" = --version ] && exec echo git version 2.25.1\nexec {real} "$@"')
    assert "git version 2.25.1 is too old: install git 2.32 or newer" in repo.race({"a": FIX}).message
