"""What a task file or a script may rely on in sealing. Lines are added here, and never changed."""

import pytest
from sample import FIX

pytestmark = pytest.mark.usefixtures("sandbox")
SOLUTION = "--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-41\n+42\n"


def test_a_sealed_command_reads_what_is_exposed_and_no_answer_and_writes_nothing_outside(repo, tmp_path):
    (tmp_path / "tool").write_text("exposed\n")
    repo.write({"races/_hidden/wanted": "the hidden answer\n", "races/_fix.diff": SOLUTION})
    look = f"cat {tmp_path}/tool {repo.path}/races/_hidden/wanted > seen; echo x > {repo.path}/notes.txt"
    agents = {"command": f"{look}; {FIX}", "patch": {"patch": "_fix.diff"}}
    race = repo.race(agents, seal=True, hidden="_hidden", expose=[str(tmp_path / "tool")])
    patch = repo.stored(race.attempt("command").patch)
    assert [attempt.sealed for attempt in race.attempts] == [True, False]
    assert ("+exposed" in patch, "the hidden answer" in patch) == (True, False)
    assert repo.read("notes.txt") == "one\ntwo\nthree\n"


@pytest.mark.parametrize(
    ("key", "args", "sealed"),
    [
        (False, [], False),
        ("auto", [], True),
        (False, ["--pairmark-seal=auto"], True),
        (True, ["--pairmark-seal=false"], False),
        (False, ["-o", "pairmark_seal=true"], True),
    ],
)
def test_the_key_the_flag_and_the_ini_option_say_whether_a_cli_is_sealed(repo, codex, key, args, sealed):
    (attempt,) = repo.race(["codex"], (), *args, seal=key).attempts
    assert (attempt.solved, attempt.sealed) == (True, sealed)


def test_compare_seals_a_cli_unless_it_is_told_not_to(repo, codex):
    def sealed(*args):
        assert repo.pairmark("compare", "codex:one", "codex:two", "--yes", *args).ret == 0
        return [attempt.sealed for attempt in repo.run.races[0].attempts]

    repo.task(["codex"])
    assert (sealed(), sealed("--seal=false")) == ([True, True], [False, False])


def test_the_checkout_cannot_be_exposed(repo):
    repo.task({"a": FIX}, seal=True, expose=[str(repo.path)])
    result = repo.pytest("races")
    assert result.ret != 0
    assert "expose" in result.stdout.str() + result.stderr.str()
    assert not list(repo.path.glob(".pairmark/runs/*/races/*/agents"))
