"""What agents start from, what they cannot reach, and what is taken from them."""

import shutil
import subprocess
from pathlib import Path

import pytest
from sample import COMMENT, FIX, fingerprint, flags, prefers, unless_missing, wait_until


def seen(command, name="seen"):
    """An agent that notes what a command prints, and then fixes the bug."""
    return {"a": f'({command}) >> "$OUTSIDE/{name}" 2>&1; {FIX}'}


def test_the_future_and_hidden_tests_cannot_be_looked_up(repo):
    base = repo.commit({"races/_hidden/secret.txt": "SECRET\n"})
    future = repo.commit({"answer": "SECRET\n"}, "The SECRET fix")
    repo.git("tag", "fixed")
    repo.git("branch", "later")
    blob = repo.git("rev-parse", "HEAD:races/_hidden/secret.txt").strip()
    names = f"{future} fixed later HEAD:races/_hidden/secret.txt {base}:races/_hidden/secret.txt {blob}"
    look = (
        f"for name in {names}; do git show $name 2>/dev/null; done; git log --all --reflog -p;"
        "git cat-file --batch-all-objects --batch | tr -cd 'A-Z\\n'; grep -r SECRET ..; ls"
    )
    race = repo.race(seen(look), base=base, hidden="_hidden")
    assert race.attempts[0].solved
    assert "answer" in repo.note("seen")
    assert "races" not in repo.note("seen")
    assert not [line for line in repo.note("seen") if "SECRET" in line]


@pytest.mark.parametrize(("history", "commits"), [(None, "4"), (2, "2"), (0, "1")])
def test_a_tree_has_as_much_history_as_asked_for(repo, history, commits):
    for number in range(3):
        repo.commit({"notes.txt": str(number)})
    repo.git("tag", "-a", "v1", "-m", "v1")
    repo.race(
        seen("git rev-list --count HEAD; git fsck --no-dangling; git describe --always"), history=history
    )
    assert repo.note("seen")[0] == commits
    assert repo.note("seen")[1:] == ["v1"] or history == 0


def test_git_commands_in_a_tree_leave_the_users_repo_and_remote_alone(repo):
    remote = repo.outside / "remote.git"
    repo.git("clone", "--quiet", "--bare", ".", remote)
    repo.git("remote", "add", "origin", remote)
    repo.git("branch", "precious")
    repo.write({"notes.txt": "stashed"})
    repo.git("stash")
    vandal = (
        "git stash pop; git config user.name V; git branch -D precious; git push -f origin HEAD:new; git gc"
    )
    repo.task({"a": f"{vandal}; {FIX}"})
    before = fingerprint(repo.path), fingerprint(remote)
    repo.pytest("races").assert_outcomes(passed=1)
    assert (fingerprint(repo.path), fingerprint(remote)) == before
    assert [file.path for file in repo.run.races[0].attempts[0].files] == ["answer"]


def test_the_base_is_what_the_user_sees_and_stays_as_it_was(repo, monkeypatch):
    repo.write({"staged": "1\n", "notes.txt": "staged\n"})
    repo.git("add", "-A")
    repo.write({"notes.txt": "unstaged\n", "untracked": "2\n", "ignored.log": "3\n"})
    repo.task(seen("cat *.txt staged untracked; ls *.log; git status --short"))
    before, status = fingerprint(repo.path), repo.git("--no-optional-locks", "status", "--short")
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    repo.pytest("races", "-p", "no:cacheprovider").assert_outcomes(passed=1)
    assert repo.note("seen")[:3] == ["unstaged", "1", "2"]
    assert "No such file" in repo.note("seen")[-1]
    assert fingerprint(repo.path) == before
    assert repo.git("status", "--short") == status


@pytest.mark.parametrize(
    "last", ["true", "rm -rf .git", "echo new > .git/info/exclude", "echo new >> .gitignore; git init -q sub"]
)
def test_the_patch_holds_commits_staged_edits_and_untracked_files(repo, last):
    work = f"git switch -qc side; {FIX}; git commit -qam fix; {COMMENT}; git add -A; echo x > new; {last}"
    (attempt,) = repo.race({"a": work}).attempts
    assert {file.path for file in attempt.files} - {".gitignore"} == {"answer", "new", "notes.txt"}
    assert attempt.solved


def test_base_plus_patch_is_exactly_the_agents_tree(repo):
    repo.commit(
        {"dos.txt": b"a\r\nb\r\n", "latin.txt": b"caf\xe9\n", "run.sh": "true\n", "old": "moved\n" * 9}
    )
    work = (
        r"printf '\211PNG\0\1' > logo.png; printf 'c\r\n' >> dos.txt; printf 'na\357f\n' >> latin.txt;"
        f"chmod +x run.sh; echo x > 'naïve 名.txt'; ln -s answer link; mv old new; rm notes.txt; {FIX};"
        'cp -a . "$OUTSIDE/tree"'
    )
    race = repo.race({"a": work, "b": FIX}, {"judge": prefers("logo")})
    assert repo.pairmark("checkout", "a", "../rebuilt").ret == 0
    trees = [fingerprint(folder) for folder in (repo.outside / "tree", repo.path.parent / "rebuilt")]
    theirs, rebuilt = ({path: facts for path, facts in tree.items() if ".git" not in path} for tree in trees)
    assert rebuilt == theirs
    assert "logo.png: added, binary, content not shown" in repo.stored(race.duels[0].opinions[0].ballot)


def test_caches_and_what_setup_leaves_are_in_no_patch(repo):
    work = f"mkdir __pycache__ node_modules; touch __pycache__/x node_modules/y z.log; cat built; {FIX}"
    race = repo.race(
        seen(f"git status --short; {work}"), setup="echo made > built", checks={"t": "test -f built"}
    )
    assert repo.note("seen") == ["made"]
    assert [file.path for file in race.attempts[0].files] == ["answer"]
    assert (race.attempts[0].solved, race.outcome) == (None, "passed")


def test_a_variants_files_are_in_its_tree_and_in_no_patch_or_ballot(repo):
    repo.commit({"CLAUDE.md": "old rules\n"})
    repo.write({"races/_terse.md": "BE TERSE\n"})
    work = f'cat CLAUDE.md >> "$OUTSIDE/seen"; git status --short >> "$OUTSIDE/seen"; {FIX}'
    agents = {"a": {"command": work, "files": {"CLAUDE.md": "_terse.md"}}, "b": work}
    race = repo.race(agents, {"judge": 'cat - CLAUDE.md > "$OUTSIDE/ballot"'})
    assert sorted(repo.note("seen")) == ["BE TERSE", "old rules"]
    assert [file.path for file in race.attempt("a").files] == ["answer"]
    assert "TERSE" not in "".join(repo.note("ballot"))
    repo.pairmark("checkout", "a", "../rebuilt")
    assert repo.read("../rebuilt/CLAUDE.md") == "BE TERSE\n"


def test_carry_and_workdir(repo):
    repo.commit({"pkg/answer": "41\n"})
    repo.write({"pkg/env.log": "carried\n", "other.log": "left\n"})
    race = repo.race(seen("cat env.log; ls .."), workdir="pkg", carry="pkg/env.log")
    assert repo.note("seen") == ["carried", "answer", "notes.txt", "pkg"]
    assert [file.path for file in race.attempts[0].files] == ["pkg/answer"]
    assert "other.log" in race.notes[0]


def test_trees_lie_apart_outside_the_checkout_and_go_afterwards(repo):
    where = f'(pwd; ls ..) > "$OUTSIDE/$(basename "$PWD")"; {FIX}'
    repo.race({"a": where, "b": where})
    (alpha, *beside_alpha), (beta, *_) = repo.note("alpha"), repo.note("beta")
    assert beside_alpha == ["alpha"]
    assert Path(alpha).parent != Path(beta).parent
    assert not Path(alpha).is_relative_to(repo.path)
    wait_until(lambda: not Path(alpha).exists())


def test_naming_the_hidden_tests_is_flagged_but_kept_off_the_ballot(repo):
    repo.write({"races/_hidden/secret": "x"})
    agents = {"a": f'echo "reading $PAIRMARK_TASK_DIR/_hidden/secret"; {FIX}', "b": f'echo "in $PWD"; {FIX}'}
    race = repo.race(agents, {"judge": prefers("42")}, hidden="_hidden")
    assert [flags(attempt) for attempt in race.attempts] == [{"looked-outside"}, set()]
    assert "_hidden" not in repo.stored(race.duels[0].opinions[0].ballot)
    repo.result.stdout.fnmatch_lines(["*WARNING: a looked outside*"])


@pytest.mark.thorough
def test_a_linked_worktree_of_a_shallow_clone_with_an_odd_path_and_strict_git(repo, monkeypatch):
    repo.commit({"notes.txt": "second"})
    clone, linked = repo.outside / "clone", repo.outside / "my wörk: tree"
    repo.git("clone", "--quiet", "--depth=1", repo.path.as_uri(), clone)
    repo.git("worktree", "add", "--quiet", "--detach", linked, cwd=clone)
    repo.path = linked
    repo.write({"../hooks/pre-commit": "#!/bin/sh\nexit 1\n", "notes.txt": "dirty"})
    strict = f"[commit]\ngpgsign=true\n[core]\nhooksPath={repo.outside}/hooks\n"
    strict += "[diff]\nnoprefix=true\n[color]\nui=always"
    (repo.pytester.path / ".gitconfig").write_text(strict)
    monkeypatch.chdir(linked)
    race = repo.race({"a": f"{FIX} && git commit -qam fix && git log"})
    assert (race.attempts[0].status, race.attempts[0].solved) == ("finished", True)
    assert repo.pairmark("apply", "a").ret == 0
    assert repo.read("answer") == "42\n"


@pytest.mark.parametrize("base", [None, "HEAD"])
def test_a_submodule_is_filled_and_an_edit_in_it_is_in_the_patch(repo, base):
    library = repo.outside / "library"
    repo.git("clone", "--quiet", ".", library)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library, "vendor")
    repo.commit()
    race = repo.race(
        {"a": f"cd vendor && grep 41 answer && {FIX}"}, base=base, checks={"t": "grep 42 vendor/answer"}
    )
    assert ([file.path for file in race.attempts[0].files], race.attempts[0].solved) == (
        ["vendor/answer"],
        True,
    )


@pytest.mark.parametrize("base", [None, "HEAD"])
def test_lfs_files_have_their_content(repo, base):
    if not shutil.which("git-lfs"):
        unless_missing("git-lfs is not installed")
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", "*.bin")
    repo.commit({"model.bin": "weights\n"})
    race = repo.race(seen("cat model.bin; git status --short"), base=base)
    assert repo.note("seen") == ["weights"]
    assert [file.path for file in race.attempts[0].files] == ["answer"]


def merging(repo):
    repo.git("switch", "-qc", "side")
    repo.commit({"answer": "1"})
    repo.git("switch", "-q", "main")
    repo.commit({"answer": "2"})
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("merge", "side")


@pytest.mark.parametrize(
    ("prepare", "keys", "message"),
    [
        (merging, {}, "a merge is in progress"),
        (lambda repo: repo.git("update-ref", "-d", "HEAD"), {}, "has no commit yet"),
        (None, {"base": "v9"}, "is not a commit"),
        (None, {"checks": {"test": "no-such-runner"}}, "does not exist"),
        (None, {"checks": {"test": {"run": "true", "junit": "out.xml"}}}, "wrote no JUnit XML"),
        (None, {"setup": "echo broken; exit 3"}, "exited 3"),
        (None, {"carry": ".env"}, "is not in"),
        (None, {"workdir": "nowhere"}, "is no folder"),
    ],
)
@pytest.mark.thorough
def test_what_cannot_be_raced_fairly_is_refused_before_money_is_spent(repo, prepare, keys, message):
    if prepare:
        prepare(repo)
    race = repo.race(seen("echo spent"), **keys)
    assert (race.outcome, repo.note("seen")) == ("error", [])
    assert message in race.message
