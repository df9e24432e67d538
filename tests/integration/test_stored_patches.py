"""A stored patch gives back all that the patch gave when it was taken."""

import logging
import subprocess

import pytest
from sample import fingerprint

from pytest_pairmark.ecosystems import GENERATED
from pytest_pairmark.errors import PairmarkError
from pytest_pairmark.workspace.base import fix_base
from pytest_pairmark.workspace.dependencies import Dependencies
from pytest_pairmark.workspace.patch import Patch
from pytest_pairmark.workspace.snapshot import snapshot, untouched
from pytest_pairmark.workspace.template import RepoTemplate, TemplateSpec, build_template
from pytest_pairmark.workspace.workspace import Workspace

SETUP = "echo built > generated; echo kept > also-generated"
WORK = r"""
echo edited >> generated; mv notes.txt 'new näme.txt'; printf '\0\1\2' > binary; printf 'a \r\nB\r\n' > crlf
rm answer; mkdir answer; printf 'no newline' > answer/inner; rm -r folder; ln -s crlf folder
chmod +x script; touch empty; printf '\377' > "$(printf 'a\nb')"; echo '* binary' > .gitattributes
"""


@pytest.fixture
def template(repo):
    repo.commit({"crlf": "a \r\nb\r\n", "folder/file": "x\n", "script": "true\n"})
    run_folder, folder = repo.outside / "run", repo.outside / "template"
    base = fix_base(repo.path, None, [], repo.path, run_folder, GENERATED)
    build_template(folder, TemplateSpec(base=base, generated=GENERATED), repo.path, run_folder)
    return RepoTemplate(folder)


def test_a_stored_patch_is_the_patch_that_was_taken(repo, template):
    workspace, scratch = Workspace("alpha", repo.outside / "index"), repo.outside / "scratch"
    workspace.reset(template, Dependencies())
    subprocess.run(SETUP, shell=True, cwd=workspace.path, check=True)
    start = snapshot(workspace, template, scratch, "start")
    subprocess.run(WORK, shell=True, cwd=workspace.path, check=True)
    end = snapshot(workspace, template, scratch, "end")
    taken = Patch.between(start, end, repo.outside / "patch")
    start_patch = Patch.between(untouched(template, scratch), start, repo.outside / "start.diff")
    left = fingerprint(workspace.path)

    stored = Patch.stored(template, repo.outside / "later", taken.path, start_patch.path)

    assert (stored.files, stored.end.tree, stored.start.touched) == (taken.files, end.tree, start.touched)
    assert (stored.before("generated"), stored.after("generated")) == (b"built\n", b"built\nedited\n")
    workspace.reset(template, Dependencies())
    subprocess.run(SETUP, shell=True, cwd=workspace.path, check=True)
    stored.lay(workspace.path, stored.paths)
    assert fingerprint(workspace.path) | {".git/index": None} == left | {".git/index": None}


def test_an_empty_stored_patch_changes_nothing(repo, template):
    (path := repo.outside / "patch").touch()
    stored = Patch.stored(template, repo.outside / "later", path)
    assert (stored.files, stored.after("answer")) == ([], b"41\n")


def test_a_damaged_stored_patch_is_named(repo, template):
    (path := repo.outside / "patch").write_text("not a patch")
    with pytest.raises(PairmarkError, match=r"the stored patch .*patch does not apply"):
        Patch.stored(template, repo.outside / "later", path)


def test_each_git_call_is_logged(template, caplog):
    with caplog.at_level(logging.DEBUG, logger="pytest_pairmark.git"):
        template.git("rev-parse", "HEAD")
    assert caplog.messages == [f"git rev-parse HEAD (in {template.git_dir})"]


DIFF = "diff --git a/answer b/answer\n--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-41\n+42\n"
DAMAGED = {
    "line ends were changed": DIFF.replace("\n", "\r\n").encode(),
    "UTF-16": DIFF.encode("utf-16"),
    "colour codes": "".join(f"\x1b[1m{line}\x1b[m\n" for line in DIFF.splitlines()).encode(),
    "no-break spaces": DIFF.replace(" ", "\xa0").encode(),
    "spaces were added": DIFF.replace("\n", " \n").encode(),
    "lost its newline": DIFF.rstrip().encode(),
}


def test_a_patch_that_was_damaged_on_its_way_is_refused_with_the_cause(repo):
    for number, content in enumerate(DAMAGED.values()):
        repo.task({"a": "true"}, file=f"t{number}", solution=f"_{number}.diff")
        (repo.path / f"races/_{number}.diff").write_bytes(content)
    said = repo.pairmark("validate").text
    assert [cause for cause in DAMAGED if cause not in said] == []
    (attempt,) = repo.race({"a": {"patch": "_0.diff"}}, (), "-k", "task").attempts
    assert "line ends were changed" in attempt.detail
