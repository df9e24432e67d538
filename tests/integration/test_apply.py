"""`pairmark apply`: the one command that writes to the checkout."""

import pytest
from sample import FIX, fingerprint

LINES = "".join(f"{number}\n" for number in range(1, 21))
EDIT_MIDDLE = "sed 's/^10$/agent/' lines > new && mv new lines"


@pytest.fixture(autouse=True)
def lines(repo):
    repo.commit({"lines": LINES})


def edited(**changes):
    rows = LINES.splitlines()
    for word, number in changes.items():
        rows[number - 1] = word
    return "".join(f"{row}\n" for row in rows)


@pytest.mark.thorough
def test_every_kind_of_change_is_staged_also_from_a_sub_folder(repo, monkeypatch):
    repo.commit({"sub/file": "", "folder/x": "x"})
    work = f"{FIX}; printf '\\0' > bin; chmod +x answer; mv lines moved; ln -s bin link;"
    work += "rm -r folder; touch folder"
    repo.race({"a": work})
    monkeypatch.chdir("sub")
    assert repo.pairmark("apply", "a").ret == 0
    assert repo.git("diff", "--cached", "--binary", "--full-index") == repo.stored(
        repo.run.races[0].attempts[0].patch
    )
    assert repo.git("diff") == ""
    assert "already has" in repo.pairmark("apply", "a").text


def test_on_the_dirty_checkout_the_users_staged_and_unstaged_edits_stay_as_they_were(repo):
    repo.write({"lines": edited(staged=1), "untracked": "mine\n"})
    repo.git("add", "lines")
    repo.write({"lines": edited(staged=1, unstaged=20)})
    repo.race({"a": f"{EDIT_MIDDLE}; echo agent >> untracked"})
    assert repo.pairmark("apply", "a").ret == 0
    assert repo.read("lines") == edited(staged=1, agent=10, unstaged=20)
    assert repo.git("show", ":lines") == edited(staged=1, agent=10)
    assert repo.git("show", ":untracked") == "mine\nagent\n"


def test_a_staged_version_is_never_replaced(repo):
    repo.write({"lines": edited(staged=10)})
    repo.git("add", "lines")
    repo.write({"lines": LINES})
    repo.race({"a": EDIT_MIDDLE})
    assert "Not staged: lines" in repo.pairmark("apply", "a").text
    assert (repo.read("lines"), repo.git("show", ":lines")) == (edited(agent=10), edited(staged=10))


def test_later_commits_near_the_patch_are_merged(repo):
    repo.race({"a": EDIT_MIDDLE})
    repo.commit({"lines": edited(later=8)})
    assert repo.pairmark("apply", "a").ret == 0
    assert repo.git("show", ":lines") == edited(later=8, agent=10)


@pytest.mark.thorough
def test_a_conflict_changes_nothing_until_markers_are_asked_for(repo):
    repo.race({"a": f"{EDIT_MIDDLE}; {FIX}"})
    repo.write({"lines": edited(mine=10)})
    before = fingerprint(repo.path)
    result = repo.pairmark("apply", "a")
    assert (result.ret, fingerprint(repo.path)) == (1, before)
    result.stderr.fnmatch_lines(
        ["*conflicts with your changes to lines. Nothing was changed*", "*--markers*"]
    )
    assert repo.pairmark("apply", "a", "--markers").ret == 1
    assert "<<<<<<< yours\nmine\n=======\nagent\n>>>>>>> a\n" in repo.read("lines")
    assert repo.git("diff", "--cached", "--name-only") == "answer\n"


@pytest.mark.parametrize(
    "mine", [{"new/x": "\0mine"}, {"new": "a file"}, {"new/x/y": "in a folder"}, {"lines": "edited"}]
)
def test_nothing_of_the_users_is_overwritten_or_deleted(repo, mine):
    repo.race({"a": "mkdir new; echo x > new/x; rm lines"})
    repo.write(mine)
    before = fingerprint(repo.path)
    assert (repo.pairmark("apply", "a", "--markers").ret, fingerprint(repo.path)) == (1, before)


def test_a_checkout_with_crlf_keeps_its_line_endings(repo):
    repo.git("config", "core.autocrlf", "true")
    (repo.path / "lines").unlink()
    repo.git("checkout", "lines")
    repo.race({"a": EDIT_MIDDLE})
    assert repo.pairmark("apply", "a").ret == 0
    assert (repo.read("lines"), repo.git("show", ":lines")) == (
        edited(agent=10).replace("\n", "\r\n"),
        edited(agent=10),
    )
