"""An old commit's dependencies differ from today's. That must neither make a task nor decide a race."""

import json
import shutil

import pytest
import yaml
from sample import unless_missing

pytestmark = pytest.mark.thorough

ANSWER = "require('node:assert').equal(require('../calc.js').answer, 42);"
FIX = "echo 'exports.answer = 42;' > calc.js"


def package(*names):
    dependencies = {name: f"file:packages/{name}" for name in names}
    return {"package.json": json.dumps({"scripts": {"test": "node --test"}, "dependencies": dependencies})}


def js_test(title, body):
    return {f"test/{title}.test.js": f"require('node:test').it('{title}', () => {{ {body} }});"}


@pytest.fixture
def project(repo):
    """It declares the package `old`. That is not installed, as no test's last commit declares it."""
    if not shutil.which("npm"):
        unless_missing("npm is not installed")
    files = {".gitignore": "node_modules\npackage-lock.json\n", "calc.js": "exports.answer = 41;"}
    for name in ("old", "new"):
        files[f"packages/{name}/package.json"] = json.dumps({"name": name, "version": "1.0.0"})
        files[f"packages/{name}/index.js"] = ""
    repo.commit({**files, **package("old"), **js_test("loads", "")})
    return repo


def mined(repo):
    return sorted(repo.path.glob("races/mined/[!_]*.yaml"))


def test_a_commit_that_needs_a_package_which_has_gone_since_gets_its_bases(project):
    project.commit({"calc.js": "require('old'); exports.answer = 41;"})
    fix = {"calc.js": "require('old'); exports.answer = 42;", **package("old", "new")}
    project.commit({**fix, **js_test("answers", ANSWER)}, "Make the answer 42")
    project.commit({"calc.js": "exports.answer = 42;", **package()})
    project.pairmark("mine")
    (path,) = mined(project)
    assert "dependencies: base as of" in path.read_text()
    assert not (project.path / "node_modules").exists()


def test_a_commit_whose_base_needs_a_package_that_it_removes_gets_that_package(project):
    project.commit({"calc.js": "require('old'); exports.answer = 41;"})
    test = {"test/answers.test.js": f"require('../calc.js');{js_test('a', ANSWER)['test/a.test.js']}"}
    project.commit({"calc.js": "exports.answer = 42;", **package(), **test}, "Make the answer 42")
    project.pairmark("mine")
    (path,) = mined(project)
    assert "dependencies: base as of" in path.read_text()


def test_a_commit_that_only_stops_importing_a_missing_package_makes_no_task(project):
    project.commit({"calc.js": "require('old'); exports.answer = 42;"})
    test = {"test/answers.test.js": f"require('../calc.js');{js_test('a', ANSWER)['test/a.test.js']}"}
    project.commit({"calc.js": "exports.answer = 42;", **test}, "Support the next version of Node")
    project.commit(package())
    project.pairmark("mine").stdout.fnmatch_lines(["*of Node: dropped: the checks pass without its code*"])
    assert not mined(project)


def test_a_patch_need_not_pass_the_tests_that_only_the_solutions_install_fixes(project):
    project.commit(js_test("unrelated", "require('old');"))
    fix = {"calc.js": "exports.answer = 42;", **package("old", "new")}
    project.commit({**fix, **js_test("answers", ANSWER)}, "Make the answer 42")
    project.commit({**package(), **js_test("unrelated", "")})
    project.pairmark("mine")
    (path,) = mined(project)

    task = yaml.safe_load(path.read_bytes())
    path.unlink()
    task.update(hidden=f"mined/{task['hidden']}", solution=f"mined/{task['solution']}", checks=None)
    race = project.race({"right": FIX, "wrong": "echo 'exports.answer = 43;' > calc.js"}, **task)
    assert [attempt.solved for attempt in race.attempts] == [True, False]
    assert any("the solution installs" in note and "unrelated" in note for note in race.notes)


def test_a_drop_says_how_a_commit_fails_with_its_own_packages_though_todays_were_tried_last(project):
    def commit(answer, expected):
        test = js_test(f"gives{expected}", ANSWER.replace("42", str(expected)))
        code = {"calc.js": f"require('old'); exports.answer = {answer};"}
        project.commit({**code, **test}, f"Make the answer {answer}")

    project.commit({"calc.js": "require('old');"})
    commit(1, expected=99)
    for answer in (2, 3, 4):  # after three of them, today's packages are no longer the first choice
        commit(answer, expected=answer)
    project.commit({"calc.js": "exports.answer = 4;", **package()})
    output = project.pairmark("mine", "-n1", "--runs=1").stdout
    output.fnmatch_lines(["*answer 1: dropped: its tests fail with its code too (with `dependencies: *99*"])
