"""The `pairmark` command."""

import json
import shutil
from pathlib import Path

import pytest
from sample import FIX, WRONG, answer, fingerprint

TASK = 'make it 42: see "#12" {{ x }}'
CHECK = ("--check", "grep 42 answer")


@pytest.fixture
def clis(repo):
    repo.fake_cli("claude")
    repo.fake_cli("codex", WRONG, judge=answer("A"))
    return repo


def hide_other_programs(repo, monkeypatch):
    for name in ("git", "rm", "cp", "cat", "grep"):
        (repo.programs / name).symlink_to(shutil.which(name))
    (repo.programs / "codex").unlink()
    monkeypatch.setenv("PATH", str(repo.programs))


@pytest.mark.thorough
def test_one_command_races_whatever_the_projects_own_pytest_setup(clis):
    clis.commit({"conftest.py": "import not_installed", "pytest.ini": "[pytest]\naddopts = --cov -k nothing"})
    before = fingerprint(clis.path)
    result = clis.pairmark(TASK, "--sandboxed", *CHECK, "--timeout", "5 min")
    (race,) = clis.run.races
    assert (result.ret, race.prompt, race.winner, fingerprint(clis.path)) == (0, TASK, "claude", before)
    result.stdout.fnmatch_lines(
        ["agents: claude, codex", "checks: grep 42 answer", "*pairmark apply claude*"]
    )
    assert clis.git("status", "--short") == ""

    kept = Path(race.attempt("claude").kept)
    assert (kept / "answer").read_text() == "42\n"
    assert clis.pairmark("rejudge", "--judges=codex").ret == 0
    assert "2 trees" in clis.pairmark("clean").text
    assert (kept.exists(), len(json.loads(clis.pairmark("runs", "--json").stdout.str()))) == (False, 2)
    clis.pairmark("clean", "--runs")
    assert "no run yet" in clis.pairmark("runs").text


@pytest.mark.thorough
def test_it_uses_the_repos_defaults_and_hooks_and_warns_of_full_auto(repo):
    repo.write({"races/_defaults.yaml": f"agents: [{{name: mine, command: {FIX}}}]\nrepeat: 9"})
    repo.conftest("def pytest_pairmark_brief():\n    return 'my brief'")
    assert "They are not sealed" in repo.pairmark(TASK, *CHECK, "--seal=false").text
    (race,) = repo.run.races
    assert (race.attempt("mine").solved, repo.stored(race.brief)) == (True, "my brief")
    repo.pairmark("clean")


@pytest.mark.thorough
def test_with_one_cli_missing_the_other_runs_alone(clis, monkeypatch):
    hide_other_programs(clis, monkeypatch)
    assert "codex is not installed, so claude runs alone" in clis.pairmark(TASK, "--sandboxed").text
    assert [attempt.agent for attempt in clis.run.races[0].attempts] == ["claude"]
    clis.pairmark("clean")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["docter"], "did you mean `doctor`?"),
        (["aply", "claude"], "did you mean `apply`?"),
        (["run -n 4"], "did you mean `run`?"),
        (["aply claude"], "did you mean `apply`?"),
        (["status", "--json"], "is not a command"),
        (["fix", "the", "bug"], "in quotes"),
        ([" "], "empty"),
        ([TASK, "--timeout", "soon"], "not a clear duration"),
        ([TASK, "--agents", "claud"], "did you mean `claude`?"),
        (["apply", "claude"], "there is no run"),
    ],
)
@pytest.mark.thorough
def test_a_mistake_never_starts_a_race(clis, args, message):
    result = clis.pairmark(*args)
    assert (result.ret != 0, message in result.text) == (True, True)
    assert clis.note("claude") == clis.note("codex") == []


@pytest.mark.thorough
def test_doctor_reports_and_spends_nothing(clis, monkeypatch):
    clis.commit({"Makefile": "test:\n\ttrue\n"})
    monkeypatch.setenv("CODEX_API_KEY", "invented-key")
    result = clis.pairmark("doctor", "--sandboxed")
    result.stdout.fnmatch_lines(["*make test", "ok*claude*1.2.3*subscription", "ok*codex*CODEX_API_KEY"])
    assert (result.ret, clis.note("claude"), (clis.path / ".pairmark").exists()) == (0, [], False)
    clis.fake_cli("claude", logged_in=False)
    result = clis.pairmark("doctor", "--sandboxed")
    assert (result.ret, "claude auth login" in result.text) == (1, True)


@pytest.mark.thorough
def test_outside_a_repo_the_mend_is_named(repo, monkeypatch):
    monkeypatch.chdir(repo.outside)
    for result in (repo.pairmark("doctor"), repo.pairmark(TASK)):
        assert (result.ret, "git init" in result.text) == (1, True)


@pytest.mark.thorough
def test_init_writes_a_folder_that_run_can_race_and_overwrites_nothing(clis):
    clis.commit({"Makefile": "test:\n\tgrep 42 answer\n", "conftest.py": "import not_installed"})
    (clis.path / "races/_defaults.yaml").unlink()  # the stand-ins wrote it
    clis.pairmark("init")
    assert "#   test: make test" in clis.read("races/_defaults.yaml")
    clis.write({"races/example.yaml": "prompt: mine\nchecks: grep 42 answer"})
    clis.pairmark("init")
    unsealed = "--pairmark-seal=false"  # the stand-ins read their recordings from outside the tree
    clis.pairmark("run", "--pairmark-sandboxed", unsealed, "-n2", "-k", "example").assert_outcomes(passed=1)
    assert clis.run.races[0].prompt == "mine"


@pytest.mark.thorough
def test_run_takes_no_options_value_for_a_path_and_keeps_a_cap_from_addopts(repo):
    repo.task(file="one")
    repo.task(file="two")
    repo.pairmark("run", "--deselect", "races/two.yaml").assert_outcomes(passed=1, deselected=1)
    repo.write({"pytest.ini": "[pytest]\naddopts = --cov --pairmark-max-tokens 0"})
    repo.pairmark("run").assert_outcomes(skipped=2)
    assert (repo.pairmark("clean", "--run", "", "--runs").ret, len(repo.run.races)) == (1, 2)


@pytest.mark.thorough
def test_run_reads_a_path_in_the_ini_from_the_project(repo):
    repo.task()
    repo.write({"pytest.ini": "[pytest]\npairmark_baseline = base.json\npairmark_html = out/report.html"})
    repo.pairmark("run", "--pairmark-save-baseline=base.json").assert_outcomes(passed=3)
    repo.pairmark("run").assert_outcomes(passed=2)
    assert (repo.path / "out/report.html").exists()


@pytest.mark.thorough
def test_rejudge_names_the_races_that_it_cannot_find_again(repo):
    repo.race()
    repo.task(name="renamed")
    assert "not judged: task" in repo.pairmark("rejudge").text


def test_doctor_reads_the_task_files_and_looks_for_the_checks_programs(clis):
    clis.write(
        {"races/_defaults.yaml": "sandboxed: true\nchecks: no-such-runner", "races/a.yaml": "promt: x"}
    )
    result = clis.pairmark("doctor")
    result.stdout.fnmatch_lines(["FIX*install no-such-runner*", "FIX*did you mean `prompt`?"])
    assert result.ret == 1


@pytest.mark.thorough
def test_runs_are_listed_newest_first_and_rendered_again(repo):
    repo.race(file="old")
    first = repo.run
    repo.task(file="new")
    repo.pytest("races")
    repo.pairmark("runs").stdout.fnmatch_lines(
        ["*new, old*2 passed*", f"{first.id}*good (command) wins by rule 2*"]
    )
    report = (first.folder / "report.html").read_bytes()
    (first.folder / "report.html").unlink()
    assert repo.pairmark("report", "--run", first.id, "--markdown", "../summary.md").ret == 0
    assert (first.folder / "report.html").read_bytes() == report
    assert "rule 2" in repo.read("../summary.md").lower()
    assert "add --race with one of new, old" in repo.pairmark("apply", "good").text


@pytest.mark.thorough
def test_checkout_refuses_a_folder_in_use_and_outlasts_a_rewritten_history(repo):
    repo.commit({"notes.txt": "soon amended"})
    repo.race()
    assert "is in use" in repo.pairmark("checkout", "good", ".").text
    repo.write({"notes.txt": "amended"})
    repo.git("commit", "-qa", "--amend", "-m", "Amended")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert repo.pairmark("checkout", "good", "../tree").ret == 0
    assert repo.read("../tree/notes.txt") == "soon amended"
    assert repo.git("status", "--short", cwd=repo.path.parent / "tree") == " M answer\n"
