"""A reused tree cannot be told from a new one."""

import os
import random
import shutil
import subprocess
from contextlib import suppress

import pytest
from sample import IDENTITY, fingerprint

from pytest_pairmark.ecosystems import GENERATED
from pytest_pairmark.workspace.base import fix_base
from pytest_pairmark.workspace.dependencies import Dependencies
from pytest_pairmark.workspace.paths import remove
from pytest_pairmark.workspace.template import RepoTemplate, TemplateSpec, build_template
from pytest_pairmark.workspace.workspace import Workspace


def overwrite_unnoticed(path):
    """The same size and modification time, which fools rsync and git."""
    before = path.stat()
    path.write_bytes(b"?" * before.st_size)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace_with(make):
    def damage(path):
        remove(path)
        make(path)

    return damage


def git(*args):
    def damage(path):
        top = next(folder for folder in (path, *path.parents) if folder.name == "alpha")
        subprocess.run(["git", "--git-dir=.git", *IDENTITY, *args], cwd=top, capture_output=True)

    return damage


DAMAGES = [
    remove,
    overwrite_unnoticed,
    lambda path: path.write_text("edited"),
    lambda path: path.chmod(0o755 if path.is_file() else 0o500),
    lambda path: path.chmod(0),
    lambda path: path.rename(path.with_name("renamed")),
    lambda path: (path / "new folder").mkdir(),
    lambda path: path.with_name("new.log").write_text("ignored"),
    lambda path: path.with_name("linked").hardlink_to(path),
    replace_with(lambda path: path.mkdir()),
    replace_with(lambda path: path.write_text("a file now")),
    lambda path: ".git" in path.parts or os.mkfifo(path.with_name("pipe")),
    replace_with(lambda path: path.symlink_to(os.environ["OUTSIDE"])),
    git("commit", "--allow-empty", "-am", "secret"),
    git("stash", "--all"),
    git("config", "core.pager", "evil"),
    git("gc", "--prune=now"),
    git("update-index", "--assume-unchanged", "answer"),
]


def described(workspace):
    files = fingerprint(workspace.root)
    del files["alpha/.git/index"]  # it holds file times; git's view of it is compared instead
    queries = (["ls-files", "--stage", "-v"], ["--no-optional-locks", "status", "--short", "--ignored"])
    return files, [subprocess.check_output(["git", *query], cwd=workspace.path) for query in queries]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.thorough
def test_random_damage_leaves_no_trace(repo, seed):
    dice, outside = random.Random(seed), repo.outside
    (repo.path / "link").symlink_to("answer")
    first = repo.commit({"src/a/b.py": "b", "src/c.py": "c", "run": "#!/bin/sh", "flips/x": "x"})
    shutil.rmtree(repo.path / "flips")
    second = repo.commit({"src/a/b.py": "B", "flips": "a file", "src/new/d.py": "d"})
    repo.write(
        {"node_modules/dep/index.js": "1", "node_modules/dep/lib/x.js": "2", "../outside/precious": "3"}
    )
    templates = []
    for commit in (first, second):
        spec = TemplateSpec(
            base=fix_base(repo.path, commit, [], repo.path, repo.path.parent / "run", GENERATED),
            history=9,
            generated=GENERATED,
        )
        build_template(repo.path.parent / commit, spec, repo.path, repo.path.parent / "run")
        templates.append(RepoTemplate(repo.path.parent / commit))
    dependencies = Dependencies({"node_modules": repo.path / "node_modules"}, {repo.path: "."})
    pristine = {}
    for number, each in enumerate(templates):
        fresh = Workspace("alpha", repo.path.parent / f"index{number}")
        fresh.reset(each, dependencies)
        pristine[each] = described(fresh)
    workspace, users = (
        Workspace("alpha", repo.path.parent / "index"),
        (fingerprint(repo.path), fingerprint(outside)),
    )
    for _ in range(30):
        workspace.reset(current := dice.choice(templates), dependencies)
        assert described(workspace) == pristine[current]
        for path in dice.sample([workspace.path, *sorted(workspace.path.rglob("*"))], 6):
            # Only what really lies in the tree: an earlier damage may have put a link on the way.
            with suppress(OSError):
                if path.resolve() == path and (path.is_file() or path.is_dir()):
                    dice.choice(DAMAGES)(path)
    assert (fingerprint(repo.path), fingerprint(outside)) == users


def test_a_tree_knows_whether_its_git_was_written_to(repo):
    commit, run = repo.commit({"src/a.py": "a"}), repo.path.parent / "run"
    base = fix_base(repo.path, commit, [], repo.path, run, GENERATED)
    folder = repo.path.parent / "template"
    build_template(folder, TemplateSpec(base=base, history=9, generated=GENERATED), repo.path, run)
    template, workspace = RepoTemplate(folder), Workspace("alpha", repo.path.parent / "index")
    for write in (git("add", "new"), git("branch", "other"), lambda tree: remove(tree / ".git")):
        workspace.reset(template, Dependencies())
        (workspace.path / "new").write_text("new")
        assert not workspace.changes().wrote_to_git
        write(workspace.path)
        assert workspace.changes().wrote_to_git
