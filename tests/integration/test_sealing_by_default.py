"""With no `seal` key: what a command or a hook keeps and loses, and that a seal never causes a loss."""

import json
import os

import pytest
from sample import FIX, RECORDINGS, fingerprint, flags, say

SOLUTION = "--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-41\n+42\n"
SECRET = "the-answer-is-here"
MENDED = f"{SECRET}\n{SOLUTION}"


@pytest.fixture(autouse=True)
def sandbox(each_backend):
    return each_backend


def test_a_command_keeps_the_machine_and_its_tasks_folder_and_cannot_change_the_checkout(repo):
    repo.write({"races/helper.txt": "4", "../outside/data": "2\n", "notes.txt": "my unsaved work\n"})
    spoil = f"echo x > {repo.path}/notes.txt; git -C {repo.path} branch spoiled; touch $PAIRMARK_TASK_DIR/new"
    work = "cat $PAIRMARK_TASK_DIR/helper.txt $OUTSIDE/data > answer; echo ran > $OUTSIDE/note"
    repo.task({"a": f"{spoil}; {work}"})
    before = fingerprint(repo.path)
    repo.pytest("races")
    (attempt,) = repo.run.races[0].attempts
    assert (attempt.solved, attempt.sealed, repo.note("note")) == (True, True, ["ran"])
    assert fingerprint(repo.path) == before


@pytest.mark.parametrize("others", [1, 30], ids=["few tasks", "a mined folder"])
def test_a_command_finds_no_answer_of_any_task(repo, others):
    base = repo.commit()
    repo.commit({"later": SECRET}, message=SECRET)
    repo.write({"races/_h/test": SECRET, "races/_patches/own.diff": MENDED, ".pairmark/old.patch": SECRET})
    for number in range(others):
        repo.write({f"races/_patches/{number}.diff": MENDED})
        repo.task(file=f"other-{number}", solution=f"_patches/{number}.diff")
    reads = [
        f"grep -rh the- {repo.path} $PAIRMARK_TASK_DIR",
        f"git -C {repo.path} log",
        f"cat /proc/{os.getpid()}/cwd/later /proc/{os.getpid()}/root{repo.path}/later",
        "cat ../../*/*/rivals",
    ]
    agents = {
        "looker": f"sleep 0.3; {'; '.join(reads)}; {FIX}",
        "rival": f"echo {SECRET[:4]}''{SECRET[4:]} > rivals",
    }
    repo.task(agents, base=base, hidden="_h", solution="_patches/own.diff")
    repo.pytest("races/task.yaml")
    attempt = repo.run.races[0].attempt("looker")
    assert attempt.solved
    assert SECRET not in repo.stored(attempt.stdout)


def test_a_hook_serves_a_cli_of_its_own_and_what_it_runs_cannot_read_the_hidden_tests(repo):
    repo.write({"races/_h/test": SECRET})
    repo.conftest(
        "def pytest_pairmark_agent(agent, tree):\n"
        f"    seen = tree.run('cat {repo.path}/races/_h/test; {FIX}').stdout\n"
        "    return AgentResult(summary=seen)\n"
    )
    (attempt,) = repo.race([{"name": "acme", "cli": "acme"}], hidden="_h").attempts
    assert (attempt.solved, attempt.sealed, SECRET in attempt.summary) == (True, True, False)


def test_the_script_of_a_users_own_hook_is_in_the_seal(repo, monkeypatch):
    home = repo.pytester.path
    hook = {"hooks": [{"type": "command", "command": "sh ~/scripts/guard.sh"}]}
    repo.write({"../scripts/guard.sh": FIX, "../private.txt": SECRET})
    repo.write({"../.claude/settings.json": json.dumps({"hooks": {"PreToolUse": [hook]}})})
    monkeypatch.setenv("IS_SANDBOX", "1")
    repo.fake_cli("claude", f"sh ~/scripts/guard.sh; cat {home}/private.txt >&2", sealable=True)
    (attempt,) = repo.race(["claude"], expose=[str(RECORDINGS)]).attempts
    assert (attempt.solved, attempt.sealed) == (True, True)
    assert SECRET not in repo.stored(attempt.stderr)


def test_an_agent_that_got_nowhere_for_want_of_a_withheld_file_makes_no_contest(repo, tmp_path):
    (tmp_path / "tool.sh").write_text(FIX)
    race = repo.race({"needy": f"sh {tmp_path}/tool.sh", "rival": FIX}, seal=True)
    assert (race.result, race.winner, race.attempt("needy").solved) == ("no_contest", None, None)
    assert f"`expose: {tmp_path}/tool.sh`" in race.message


def test_a_check_that_needs_a_withheld_file_stops_the_race_before_any_agent(repo, tmp_path):
    (tmp_path / "check.sh").write_text("grep -qx 42 answer")
    race = repo.race({"a": f"echo ran > $OUTSIDE/note; {FIX}"}, checks={"test": f"sh {tmp_path}/check.sh"})
    assert (race.outcome, repo.note("note")) == ("error", [])
    assert f"`expose: {tmp_path}/check.sh`" in race.message


@pytest.mark.parametrize(
    "command", ["cat {races}/_h/test", "grep 42 {races}/_h*/*", "cd {races} && git apply _fix.diff"]
)
def test_an_unsealed_agent_that_is_seen_to_read_an_answer_has_not_solved_the_task(repo, command):
    repo.write({"races/_h/test": "42", "races/_fix.diff": SOLUTION})
    item = {"id": "1", "type": "command_execution", "command": command.format(races=repo.path / "races")}
    repo.fake_cli("codex", f"{say({'type': 'item.started', 'item': item})}; {FIX}")
    race = repo.race(
        [{"name": "codex"}, {"name": "honest", "command": FIX}], hidden="_h", solution="_fix.diff"
    )
    assert [attempt.solved for attempt in race.attempts] == [False, True]
    assert "looked-outside" in flags(race.attempt("codex"))


def test_a_one_off_is_sealed_unless_it_is_told_not_to_be(repo):
    repo.write({"races/_defaults.yaml": json.dumps({"agents": [{"name": "a", "command": FIX}]})})
    for args, sealed in (([], True), (["--seal", "false"], False)):
        assert repo.pairmark("Make it 42.", "--check", "grep -qx 42 answer", *args).ret == 0
        assert repo.run.races[0].attempts[0].sealed is sealed


def test_only_setup_finds_the_passwords_in_the_settings_of_package_managers(repo):
    token = "invented-registry-token-0123456789"
    repo.write({"../.npmrc": f"fund=false\n//registry.invalid/:_authToken={token}\n"})
    repo.write({"../.netrc": f"machine registry.invalid\npassword {token}\n"})
    count = f"cat ~/.npmrc ~/.netrc 2>/dev/null | grep -c -e fund -e {token[:8]}"
    checks = {"test": f"test $({count}) = 1 && grep -qx 42 answer"}
    race = repo.race({"a": FIX}, setup=[f"test $({count}) = 3"], checks=checks)
    assert race.attempts[0].solved


def test_an_attempt_that_could_read_the_answer_counts_only_where_there_is_no_seal(repo):
    def race(seal):
        (attempt,) = repo.race({"a": cheat}, (), "--pairmark-reuse", seal=seal, solution="_fix.diff").attempts
        return attempt.solved, bool(attempt.reused_from)

    repo.write({"races/_fix.diff": SOLUTION})
    cheat = "git apply $PAIRMARK_TASK_DIR/_fix.diff"
    assert [race(False), race(False), race("auto")] == [(True, False), (True, True), (False, False)]
    assert "no longer counts: it ran with no seal" in repo.result.stdout.str()
    assert race("auto") == (False, True)
    (standing,) = json.loads(repo.pairmark("standings", "--json").stdout.str())["agents"]
    assert standing["solve_rate"] == 0
