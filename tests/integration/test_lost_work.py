"""What an agent gave to git is in its patch, and our own outputs are in no base."""

import shutil
from pathlib import Path

import pytest
from sample import FIX

import pytest_pairmark
from pytest_pairmark.ecosystems import GENERATED
from pytest_pairmark.model import CheckResult, Race
from pytest_pairmark.store.upgrade import upgrade_race
from pytest_pairmark.workspace.own_outputs import own_outputs

pytestmark = pytest.mark.thorough
WRITE = f"{FIX}; mkdir lib; echo work > lib/ops; echo junk > lib/junk"


def paths(race):
    return {file.path for file in race.attempts[0].files} - {"answer", ".gitignore"}


@pytest.mark.parametrize(
    "then",
    [
        "git add -f lib/ops",
        "git add -fN lib/ops",
        "git update-index --split-index; git add -f lib/ops",
        "git switch -qc side; git add -f lib/ops; git commit -qm x; git rm -q --cached lib/ops; git gc -q",
        "rm -rf .git; git init -q; git add -f lib/ops",
        "echo lib/junk > .gitignore",
    ],
)
def test_an_ignored_file_that_the_agent_meant_reaches_the_checks_and_apply(repo, then):
    repo.commit({".gitignore": "lib/\n"})
    race = repo.race({"a": f"{WRITE}; {then}"}, checks=["test -f lib/ops"])
    assert (paths(race), race.attempts[0].solved) == ({"lib/ops"}, True)
    notes = [note for note in race.notes if note.startswith("a ")]
    assert notes == ["a left ignored files unstaged, so they are in no patch: lib/junk."]
    repo.pairmark("apply", "a")
    assert "lib/ops" in repo.git("diff", "--cached", "--name-only")


def test_dependencies_carried_files_and_what_setup_wrote_stay_out_with_a_note(repo):
    repo.commit({".gitignore": "lib/\n*.local\n"})
    repo.write({"carried.local": "mine\n"})
    installs = "mkdir node_modules env; touch node_modules/x env/pyvenv.cfg .coverage"
    work = f"{WRITE}; {installs}; git add -f ."
    race = repo.race({"a": work}, carry=["carried.local"], setup="echo made > made.local")
    assert paths(race) == {"lib/ops", "lib/junk"}
    assert any("in no patch: .coverage, carried.local, env/pyvenv.cfg" in note for note in race.notes)


def test_nothing_that_an_agent_planted_in_its_git_runs(repo):
    repo.commit({".gitignore": "lib/\n"})
    plant = 'git config core.fsmonitor "touch $OUTSIDE/ran; false"; echo "[broken" >> .git/config'
    race = repo.race({"a": f'touch "$OUTSIDE/here"; {WRITE}; git add -f lib/ops; {plant}'})
    assert paths(race) == {"lib/ops"}
    assert not (repo.outside / "ran").exists()


@pytest.mark.parametrize(
    ("work", "said"),
    [
        ("git switch -qc side; touch x; git add x; git commit -qm x; git switch -q main", "commits in side"),
        ("echo nonsense > .git/index", "damaged .git"),
    ],
)
def test_a_note_says_where_work_may_be_left(repo, work, said):
    race = repo.race({"a": f"{work}; {FIX}"})
    assert race.attempts[0].solved
    assert any(said in note for note in race.notes)


def test_outputs_of_earlier_commands_change_no_base_even_when_committed(repo):
    repo.commit({"notes.md": "## pairmark: how we use it\n", "data.json": '{"format": 1, "tasks": {}}'})
    for name in ("one", "two"):
        repo.task({"a": FIX, "b": "true"}, file=name)
    flags = [f"--pairmark-{kind}=out/{kind}.txt" for kind in ("html", "json", "markdown", "csv")]
    log = repo.pytest("races", *flags, "--pairmark-save-baseline=out/saved.json", "--junitxml=out/junit.xml")
    first = repo.run
    standings = repo.pairmark("standings", "--json", "--html=out/standings.html")
    repo.write({"out/log.txt": log.stdout.str(), "out/standings.json": standings.stdout.str()})
    shutil.copy(first.folder / "receipt.svg", repo.path / "out/batch.svg")
    shutil.copy(first.folder / first.races[0].folder / "receipt.svg", repo.path / "out/race.svg")
    assert sorted(own_outputs(repo.path, GENERATED)) == sorted(
        f"out/{each.name}" for each in repo.path.glob("out/*")
    )

    for step in (lambda: None, repo.commit):
        step()
        repo.pytest("races", "--pairmark-reuse")
        assert {each.reused_from for race in repo.run.races for each in race.attempts} == {first.id}
        assert repo.run.races[0].base.tree == first.races[0].base.tree


def test_a_rebuilt_tree_and_a_committed_report_reach_no_agent(repo):
    repo.race({"a": FIX}, (), "--pairmark-html=report.html")
    repo.commit()
    repo.pairmark("checkout", "a", "look")
    look = '(ls; git log --name-only) > "$OUTSIDE/seen"'
    repo.race({"a": f"{look}; {FIX}"})
    assert "answer" in repo.note("seen")
    assert {"look", "report.html"}.isdisjoint(repo.note("seen"))


def test_apply_spares_an_ignored_file_of_the_users_at_the_same_path(repo):
    repo.commit({".gitignore": "lib/\n"})
    repo.race({"a": f"{WRITE}; git add -f lib/ops"})
    repo.write({"lib/ops": "mine\n"})
    assert "conflicts with your changes to lib/ops" in repo.pairmark("apply", "a").text
    assert repo.read("lib/ops") == "mine\n"


def test_the_templates_of_outputs_are_no_outputs():
    assert own_outputs(Path(pytest_pairmark.__file__).parent, GENERATED) == []


def test_an_output_that_tests_read_stays_and_an_open_log_does_not(repo):
    repo.commit({"tests/sample.csv": "task,repeat,agent,status,solved,seconds\n"})
    with (repo.path / "log").open("w"):
        assert own_outputs(repo.path, GENERATED) == ["log"]


def test_only_an_older_run_stores_the_names_of_failed_tests_twice():
    stored = {"status": "failed", "failures": [{"id": "a", "message": "why"}]}
    checks = [CheckResult.model_validate(stored | {"failed_tests": ["a", "b"]})]
    (older,) = upgrade_race(Race(id="id", task="task", base_checks=checks)).base_checks
    new = CheckResult.model_validate(stored)
    assert (older.failed_tests, new.failed_tests) == (["a", "b"], ["a"])
    assert {"failed_tests", "older_names"}.isdisjoint(new.model_dump())
