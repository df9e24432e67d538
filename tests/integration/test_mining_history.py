"""Which commits `pairmark mine` keeps, what it remembers, and what it leaves in the project."""

import json
import os
import pty
import shutil
import subprocess
import sys

import pytest
import yaml
from sample import unless_missing

from pytest_pairmark.mining.history import candidates

# Each run of the tests is counted.
DEFAULTS = 'checks:\n  test: echo >> "$OUTSIDE/runs"; for t in tests/*.sh; do sh $t || exit 1; done\n'


@pytest.fixture
def history(repo):
    repo.commit({"races/_defaults.yaml": DEFAULTS, "tests/old.sh": "true"})
    return repo


def feature(repo, name, first=""):
    files = {f"{name}.sh": f"echo {name}", f"tests/{name}.sh": f"{first}\nsh {name}.sh | grep {name}"}
    return repo.commit(files, f"Print the word {name}")


def tasks(repo):
    return [yaml.safe_load(path.read_bytes()) for path in sorted(repo.path.glob("races/mined/[!_]*.yaml"))]


def merge(repo, title):
    repo.git("checkout", "--quiet", "main")
    repo.git("merge", "--no-ff", "-m", f"Merge pull request #7 from a/branch\n\n{title}", "branch")
    repo.git("branch", "--delete", "branch")
    return repo.git("rev-parse", "HEAD").strip()


@pytest.mark.thorough
def test_a_pull_request_is_one_task_only_where_none_of_its_commits_is(history):
    repo = history
    repo.git("checkout", "--quiet", "-b", "branch")
    whole = feature(repo, "one")
    repo.commit({"notes.txt": "more"})
    merge(repo, "A first word")
    repo.git("checkout", "--quiet", "-b", "branch")
    repo.commit({"tests/two.sh": "sh two.sh"}, "Test it")
    repo.commit({"two.sh": "echo two"}, "Write it")
    split = merge(repo, "Print a second word")
    repo.pairmark("mine", "--runs=1")
    assert [task["x-commit"] for task in tasks(repo)] == [split, whole]
    assert tasks(repo)[0]["prompt"].startswith("Print a second word\n\nTest it\n\nWrite it")


def test_a_backport_makes_no_second_task(repo):
    repo.git("checkout", "--quiet", "-b", "branch")
    backport = feature(repo, "one")
    repo.git("checkout", "--quiet", "main")
    repo.commit({"notes.txt": "more"})
    repo.git("cherry-pick", backport)
    merge(repo, "The stable branch")
    assert len(candidates(repo.path, None, [])) == 1


def test_a_fix_that_was_renamed_or_adapted_for_its_branches_makes_one_task(repo):
    for branch in ("renamed", "adapted", "picked"):
        repo.git("branch", branch)
    fix = feature(repo, "one")
    copies = {
        "renamed": ("Another subject", {"tests/one.sh": "another test"}),
        "adapted": ("[1.x] Print the word one (#7)", {"one.sh": "printf one"}),
        "picked": (f"Port\n\n(cherry picked from commit {fix})", {"one.sh": "a", "tests/one.sh": "b"}),
    }
    for branch, (message, files) in copies.items():
        repo.git("checkout", "--quiet", branch)
        repo.commit({"one.sh": "echo one", "tests/one.sh": "\nsh one.sh | grep one", **files}, message)
        repo.git("checkout", "--quiet", "main")
        repo.git("merge", "--quiet", "--strategy=ours", "-m", "Merge", branch)
    repo.commit({"two.sh": "echo two", "tests/two.sh": "sh two.sh"}, "Print the word one")
    assert sorted(len(commit.copies) for commit in candidates(repo.path, None, [])) == [0, 3]


@pytest.mark.thorough
def test_odd_commits_are_dropped_and_leave_nothing_behind(history):
    feature(history, "one")
    history.commit({"two.sh": "echo two", f"tests/{'n' * 245}.sh": "sh two.sh"})
    result = history.pairmark("mine", "--runs=1")
    result.stdout.fnmatch_lines(["*dropped: it cannot be written as a task (File name too long)"])
    assert (len(tasks(history)), len(list(history.path.glob("races/mined/_*/*")))) == (1, 2)


@pytest.mark.thorough
def test_a_partial_clone_is_told_how_to_get_its_old_files(history):
    feature(history, "one")
    history.commit({"one.sh": "echo one # later"})
    history.git("config", "uploadpack.allowFilter", "true")
    clone = history.outside / "clone"
    history.git("clone", "--quiet", "--filter=blob:none", history.path.as_uri(), str(clone))
    assert "`git fetch --refetch --no-filter`" in history.pairmark("mine", f"--repo={clone}").stdout.str()
    history.git("fetch", "--quiet", "--refetch", "--no-filter", cwd=clone)
    assert history.pairmark("mine", f"--repo={clone}", "--runs=1").ret == 0


@pytest.mark.thorough
def test_another_repos_tasks_join_the_folder_without_this_ones_settings(history):
    other = history.outside / "other"
    history.git("clone", "--quiet", str(history.path), str(other))
    feature(history, "one")
    history.pairmark("mine", "--runs=1")
    defaults = "races/mined/_defaults.yaml"
    history.write({defaults: history.read(defaults) + "setup: test -f one.sh || test ! -f theirs\n"})
    for files in ({"theirs": ""}, {"two.sh": "echo two", "tests/two.sh": "sh two.sh"}):
        for path, text in files.items():
            (other / path).write_text(text)
        history.git("add", ".", cwd=other)
        history.git("commit", "--quiet", "-m", "Print the word two", cwd=other)
    assert history.pairmark("mine", "--runs=1", f"--repo={other}").ret == 0
    history.pytest("races", "--pairmark-agents=solution").assert_outcomes(passed=2)
    assert [race.attempts[0].solved for race in history.run.races] == [True, True]


@pytest.mark.thorough
def test_a_hopeless_commit_costs_one_run_and_is_remembered(history):
    repo = history
    repo.commit({"one.sh": "true", "tests/one.sh": "true"}, "Tidy up")

    def runs_of(*args):
        (repo.outside / "runs").write_text("")
        result = repo.pairmark("mine", *args)
        return len(repo.note("runs")) - 1, result.stdout.str()  # one is HEAD's

    runs, said = runs_of()
    assert (runs, "1 dropped: the checks pass without its code" in said) == (1, True)
    assert "the checks pass without its code\tTidy up" in repo.read("races/mined/_dropped.txt")
    runs, said = runs_of()
    assert (runs, "1 dropped before" in said) == (0, True)
    assert runs_of("--retry")[0] == 1


@pytest.mark.thorough
def test_what_was_dropped_under_other_settings_is_tried_again(history):
    feature(history, "one", first="test -f built || exit 1")
    assert history.pairmark("mine").ret == 1
    history.write({"races/_defaults.yaml": f"{DEFAULTS}setup: touch built\n"})
    assert history.pairmark("mine").ret == 0


@pytest.mark.thorough
def test_a_commit_whose_tests_fail_beside_others_is_tried_alone(history):
    # Until a second run has come by, the first holds the port.
    port = """cd "$OUTSIDE"; test -f "$OLDPWD/head" || test -f clash || if mkdir port; then
        until test -f clash; do sleep 0.05; done; else touch clash; exit 1; fi"""
    history.commit({"tests/z.sh": port})
    for name in ("one", "two"):
        feature(history, name)
    history.commit({"head": ""})
    result = history.pairmark("mine", "-n2", "--runs=1")
    result.stdout.fnmatch_lines(["Kept 2 of 2 *", "*2 ready", "*0 marked `review`"])
    assert (history.outside / "clash").exists()


@pytest.mark.thorough
def test_tests_that_hang_on_the_base_are_soon_dropped_and_slow_ones_are_not(history):
    history.write(
        {"races/conftest.py": "from pytest_pairmark.proving import quick_proof as q\nq._MARGIN_SECONDS = 1"}
    )
    feature(history, "one", first="until test -f one.sh; do sleep 1; done")
    hanging = history.pairmark("mine")
    hanging.stdout.fnmatch_lines(["*1 dropped: its tests hang without its code"])
    assert len(history.note("runs")) == 3  # HEAD's, and one on each side
    slow = feature(history, "two", first="sleep 2")
    history.pairmark("mine", "--runs=1")
    assert [task["x-commit"] for task in tasks(history)] == [slow]


@pytest.mark.parametrize(
    ("files", "hidden"),
    [
        ({"pkg/test/__init__.py": ""}, False),
        ({"pkg/test/__init__.py": "", "pkg/test/tests/test_client.py": ""}, False),
        (
            {"pkg/test/__init__.py": "", "pkg/test/test_a.py": "", "pkg/a.py": "from .test import client"},
            False,
        ),
        ({"package.json": '{"exports": {"./test": "./dist/test/client.js"}}'}, False),
        ({"pkg/test/__init__.py": "", "pkg/test/unit/test_a.py": ""}, True),
        ({"pkg/test/__init__.py": "", "pkg/test/build_tests.py": ""}, True),
        ({"pkg/test/__init__.py": "", "pkg/test/tests_views.py": ""}, True),
    ],
)
def test_shipped_code_in_a_test_folder_stays_in_the_solution(repo, files, hidden):
    repo.commit({"pkg/__init__.py": "", **files})
    repo.commit({"pkg/server.py": "1", "pkg/test/client.py": "1", "tests/test_port.py": "1"})
    (commit,) = candidates(repo.path, "HEAD~1", [])
    assert ("pkg/test/client.py" in commit.tests, "pkg/test/client.py" in commit.rest) == (hidden, not hidden)


@pytest.mark.thorough
def test_a_shallow_clone_is_named_as_the_cause(history, monkeypatch):
    feature(history, "one")
    history.git("clone", "--quiet", "--depth=1", f"file://{history.path}", str(history.outside / "clone"))
    monkeypatch.chdir(history.outside / "clone")
    result = history.pairmark("mine")
    assert (result.ret, "git fetch --unshallow" in result.text) == (1, True)


def test_a_file_that_the_build_generates_is_carried(history):
    history.write({"pyproject.toml": "[tool.setuptools_scm]\nversion_file = '_version.py'\n"})
    history.commit({".gitignore": "_version.py\n", "tests/old.sh": "cat _version.py"})
    history.write({"_version.py": "V = 1"})
    feature(history, "one")
    assert history.pairmark("mine", "--runs=1").ret == 0
    defaults = yaml.safe_load(history.read("races/mined/_defaults.yaml"))
    assert defaults["carry"] == ["_version.py"]


@pytest.mark.thorough
def test_anything_larger_stops_mining_with_the_carry_line(history):
    history.commit({".gitignore": "dist\nother\n", "tests/old.sh": "cat dist/main.js"})
    history.write({"dist/main.js": "", "other/file": ""})
    feature(history, "one")
    result = history.pairmark("mine")
    assert (result.ret, '`carry: ["dist"]`' in result.text, tasks(history)) == (1, True, [])


@pytest.mark.thorough
def test_a_terminal_gets_a_bar_with_the_phase_and_the_time_left(history):
    for name in ("one", "two"):
        feature(history, name)
    reader, terminal = pty.openpty()
    subprocess.run([sys.executable, "-m", "pytest_pairmark", "mine", "-n1"], stdout=terminal, check=True)
    shown = b""
    while b"race them" not in shown:
        shown += os.read(reader, 4096)
    os.close(terminal)
    os.close(reader)
    assert b"[##########..........] 1 kept | about " in shown
    assert b" left | tests with the solution" in shown


@pytest.mark.thorough
def test_a_script_that_also_lints_gives_way_to_its_runner_and_the_projects_tests_pass_as_before(repo):
    if not shutil.which("npm"):
        unless_missing("npm is not installed")
    scripts = {"test": "test -f linted && node --test"}
    repo.commit({"package.json": json.dumps({"scripts": scripts}), "calc.js": ""})
    test = "require('node:test').it('knows the one true answer', () => { require('../calc.js').answer(); });"
    repo.commit({"calc.js": "exports.answer = () => 42;", "test/a.test.js": test}, "Refactor")
    repo.commit({"linted": ""})
    repo.pairmark("mine", "--runs=1")
    (task,) = tasks(repo)
    assert (task["checks"], task.get("marks")) == ({"test": "node --test"}, None)
    assert "- `answer()` in `calc.js`\n" in task["prompt"]
    assert "- knows the one true answer\n" in task["prompt"]
    assert repo.pairmark("validate", "--runs=1").ret == 0
    assert subprocess.run(["npm", "test"], capture_output=True).returncode == 0


@pytest.mark.thorough
def test_commits_that_need_an_old_dependency_end_the_search_and_it_is_named(repo):
    few = "from pytest_pairmark.mining import schedule\nschedule.MOST_FAILURES_IN_A_ROW = 3\n"
    repo.commit({"races/conftest.py": f"{few}schedule._MOST_TO_TRY_ALONE = 2", "calc.py": "import gone"})
    count = "import os\nprint(file=open(os.environ['OUTSIDE'] + '/runs', 'a'))\n"
    for number in range(8):
        test = f"{count}import calc, v{number}\ndef test_it(): pass"
        repo.commit({f"v{number}.py": "", f"test_{number}.py": test})
    repo.commit({"calc.py": ""})
    result = repo.pairmark("mine", "-n2")
    result.stdout.fnmatch_lines(
        ["The tests of * commits do not load: ModuleNotFoundError: No module named 'gone'", "Stopped, as *"]
    )
    dropped = len(repo.read("races/mined/_dropped.txt").splitlines()) - 1
    assert 3 <= dropped < 8
    assert len(repo.note("runs")) == 3 + 2 * dropped + 1  # HEAD's three, each side's, and one alone
    repo.pairmark("mine", "-n2").stdout.fnmatch_lines([f"*{dropped} dropped before*"])
    assert len(repo.read("races/mined/_dropped.txt").splitlines()) - 1 > dropped
