"""`pairmark apply` follows git's attributes, filters, renames and sparse rules, and doubts a stored patch."""

import hashlib
import shutil

import pytest
from sample import FIX, fingerprint, unless_missing

from pytest_pairmark.apply import ConflictError, StoredPatch, apply_patch
from pytest_pairmark.errors import PairmarkError

LINES = "".join(f"{number}\n" for number in range(1, 21))
ROT13 = "tr a-z n-za-m"


def stored(repo, **changes):
    race = repo.run.races[0]
    return StoredPatch(repo.run.folder, race.base, race.attempts[0].but(**changes))


def apply(repo, markers=False, **changes):
    return apply_patch(stored(repo, **changes), repo.path, "a", markers=markers, before_commit=lambda: None)


def race(repo, work):
    repo.race({"a": work}, checks={"t": "true"})


def status(repo):
    return repo.git("status", "--short", "--untracked-files=no").splitlines()


def test_attributes_and_line_endings(repo):
    attributes = "*.ps1 text working-tree-encoding=UTF-16\nnews merge=union\n*.bat eol=crlf\n"
    files = {"a.ps1": LINES.encode("utf-16"), "news": "old\n", "pasted": LINES, "secret": "1\n"}
    repo.commit({"unnormalised": LINES.replace("\n", "\r\n")})
    repo.commit({".gitattributes": attributes, **files})
    repo.write({".gitattributes": f"{attributes}unnormalised text\n"})
    repo.git("commit", "-qm", "Attributes", ".gitattributes")
    work = "(seq 20; echo agent) | iconv -t UTF-16 > a.ps1; echo 'late.* eol=crlf' >> .gitattributes;"
    work += "for f in news pasted secret unnormalised new.bat late.txt; do echo agent >> $f; done"
    race(repo, work)
    pasted = f"pasted\r\n50%\r100%\n{LINES}"
    repo.write({"a.ps1": f"mine\n{LINES}".encode("utf-16"), "news": "old\nmine\n", "pasted": pasted})
    (repo.path / "secret").chmod(0o600)

    assert apply(repo).unstaged == {}
    assert (repo.path / "a.ps1").read_text("utf-16") == f"mine\n{LINES}agent\n"
    assert repo.git("show", ":a.ps1") == f"{LINES}agent\n"
    assert (repo.read("news"), repo.git("show", ":news")) == ("old\nmine\nagent\n", "old\nagent\n")
    assert repo.read("pasted") == f"{pasted}agent\n"
    assert repo.read("unnormalised") == f"{LINES}agent\n"
    assert repo.read("new.bat") == repo.read("late.txt") == "agent\r\n"
    assert (repo.path / "secret").stat().st_mode & 0o777 == 0o600


def test_a_filtered_file_is_merged_by_its_content_and_staged_through_its_filter(repo):
    repo.git("config", "filter.rot.clean", ROT13)
    repo.git("config", "filter.rot.smudge", ROT13)
    repo.commit({".gitattributes": "*.secret filter=rot\n", "a.secret": f"a\n{LINES}", "b.secret": "b\n"})
    race(repo, "for f in a b c; do echo agent >> $f.secret; done; for n in $(seq 101); do echo $n > $n; done")
    repo.write({"a.secret": f"mine\na\n{LINES}"})
    apply(repo)
    assert [repo.read(f"{name}.secret") for name in "abc"] == [
        f"mine\na\n{LINES}agent\n",
        "b\nagent\n",
        "agent\n",
    ]
    staged = [repo.git("show", f":{name}.secret") for name in "abc"]
    assert staged == [f"n\n{LINES}ntrag\n", "o\nntrag\n", "ntrag\n"]
    every_object = repo.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    assert repo.git("rev-parse", ":101").strip() in every_object
    assert repo.git("hash-object", "--no-filters", "c.secret").strip() not in every_object


@pytest.mark.thorough
def test_an_lfs_file_is_staged_as_a_pointer(repo):
    if not shutil.which("git-lfs"):
        unless_missing("git-lfs is not installed")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    repo.commit({"model.bin": "weights\n"})
    race(repo, "echo better > model.bin")
    apply(repo)
    assert repo.read("model.bin") == "better\n"
    assert hashlib.sha256(b"better\n").hexdigest() in repo.git("show", ":model.bin")


def test_edits_follow_a_rename_on_either_side(repo):
    other = LINES.replace("\n", " other\n")
    repo.commit({"theirs": LINES, "ours": other})
    race(repo, "mv theirs moved; echo agent >> ours")
    repo.git("mv", "ours", "renamed")
    repo.commit()
    repo.write({"theirs": f"mine\n{LINES}"})
    apply(repo)
    assert (repo.read("moved"), repo.git("show", ":moved")) == (f"mine\n{LINES}", LINES)
    assert repo.read("renamed") == f"{other}agent\n"
    assert status(repo) == ["RM theirs -> moved", "M  renamed"]


def test_files_that_git_overlooks_are_staged_without_the_users_edits_or_named(repo):
    repo.commit(dict.fromkeys(("assumed", "skipped", "local"), LINES))
    repo.git("update-index", "--assume-unchanged", "assumed")
    repo.git("update-index", "--skip-worktree", "skipped", "local")
    repo.write({"skipped": f"password\n{LINES}", "local": f"{LINES}password\n"})
    race(repo, "for f in assumed skipped local; do echo agent >> $f; done")
    assert list(apply(repo).unstaged) == ["local"]
    assert repo.git("show", ":assumed") == repo.git("show", ":skipped") == f"{LINES}agent\n"
    assert (repo.read("local"), repo.git("show", ":local")) == (f"{LINES}password\nagent\n", LINES)
    assert repo.git("ls-files", "-v", "assumed", "skipped") == "h assumed\nS skipped\n"


@pytest.mark.parametrize(
    "index", ["--no-sparse-index", pytest.param("--sparse-index", marks=pytest.mark.thorough)]
)
def test_a_file_outside_a_sparse_checkout_is_staged_and_stays_out(repo, index):
    repo.commit({"far/edited": "a\n", "far/removed": "b\n"})
    repo.git("sparse-checkout", "set", "--cone", index, "races")
    race(repo, f"{FIX}; echo agent >> far/edited; rm far/removed")
    assert apply(repo).sparse == ["far/edited", "far/removed"]
    assert status(repo) == ["M  answer", "M  far/edited", "D  far/removed"]
    assert not (repo.path / "far").exists()


@pytest.mark.thorough
def test_a_mode_is_staged_where_the_disk_has_none(repo):
    repo.git("config", "core.fileMode", "false")
    race(repo, "chmod +x answer")
    apply(repo)
    assert repo.git("ls-files", "--stage", "answer").startswith("100755")


@pytest.mark.thorough
def test_a_submodule_is_written_in_only_once_it_is_checked_out(repo):
    library = repo.outside / "library"
    repo.git("clone", "--quiet", ".", library)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    repo.commit()
    repo.git("submodule", "deinit", "lib")
    race(repo, "echo agent > lib/new")
    with pytest.raises(PairmarkError, match="git submodule update --init lib"):
        apply(repo)
    repo.git("submodule", "update", "--init", "lib")
    assert apply(repo).unstaged == {"lib/new": "it lies in a submodule"}
    assert (repo.read("lib/new"), repo.git("diff", "--cached")) == ("agent\n", "")


@pytest.mark.thorough
def test_text_that_looks_like_a_marker_is_no_conflict_and_a_binary_one_gets_no_markers(repo):
    repo.commit({"doc": f">>>>>>> a\n{LINES}", "image": b"\0old"})
    race(repo, r"echo agent >> doc; printf '\0agent' > image")
    repo.write({"doc": f"mine\n>>>>>>> a\n{LINES}", "image": b"\0mine"})
    with pytest.raises(ConflictError, match=r"your changes to image$"):
        apply(repo, markers=True)


@pytest.mark.thorough
def test_a_patch_applies_though_its_base_is_gone(repo):
    repo.commit({"old": LINES})
    race(repo, f"{FIX}; mv old new; echo agent > added")
    patch = stored(repo)
    lost = StoredPatch(patch.run_folder, patch.base.but(tree="1" * 40), patch.attempt)
    apply_patch(lost, repo.path, "a", markers=False, before_commit=lambda: None)
    assert status(repo) == ["A  added", "M  answer", "R  old -> new"]


def test_a_patch_that_was_cut_short_anywhere_is_refused(repo):
    repo.commit({"lines": LINES, "link": "a file\n"})
    race(repo, r"(echo a; seq 20; echo z) > lines; ln -sf answer link; printf '\0' > bin; echo x > z.txt")
    path = repo.run.folder / stored(repo).attempt.patch
    whole, before = path.read_bytes(), fingerprint(repo.path)
    digest = hashlib.sha256(whole).hexdigest()
    without_digest = stored(repo, patch_digest=None)
    without_digest.verify()
    lines = whole.splitlines(keepends=True)
    for kept in range(len(lines)):
        path.write_bytes(b"".join(lines[:kept]))
        with pytest.raises(PairmarkError, match="cut short or edited"):
            without_digest.verify()
    path.write_bytes(whole.replace(b"+x\n", b"+y\n"))
    with pytest.raises(PairmarkError, match="cut short or edited"):
        apply(repo, patch_digest=digest)
    path.unlink()
    with pytest.raises(PairmarkError, match="is gone"):
        apply(repo)
    assert fingerprint(repo.path) == before
