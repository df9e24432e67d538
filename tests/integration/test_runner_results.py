"""What is read from each real test runner, below whatever starts it."""

import json
import sys

import pytest
from runner_projects import CRATE, GO_HEAD, checked, go_test, package, statuses, use

from pytest_pairmark.runners import select_tests

thorough = pytest.mark.thorough
PYTHON = {
    "tests/test_a.py": "def test_good():\n    pass\n\ndef test_bad():\n    assert 6 * 7 == 41\n",
}
PYTHON_RESULTS = {"tests/test_a.py::test_good": "passed", "tests/test_a.py::test_bad": "failed"}


def message(result, id):
    return next(case.message for case in result.cases if case.id == id)


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def test_pytest_reports_every_test_and_keeps_the_projects_own_report(tmp_path):
    files = PYTHON | {
        "pytest.ini": "[pytest]\naddopts = -x --junitxml=own.xml",
        "tests/test_absent.py": "import absent\ndef test(): pass",
        "tests/test_skips.py": "import pytest\npytest.importorskip('absent')\ndef test(): pass",
    }
    result = checked(tmp_path, files, "PYTHONPATH=src PYTEST_ADDOPTS=-q python -m pytest")
    assert statuses(result) == PYTHON_RESULTS | {
        "tests/test_absent.py": "broken",
        "tests/test_skips.py": "skipped",
    }
    assert message(result, "tests/test_a.py::test_bad") == "assert (6 * 7) == 41"
    assert message(result, "tests/test_absent.py") == "ModuleNotFoundError: No module named 'absent'"
    assert "test_bad" in (tmp_path / "a folder/tree/own.xml").read_text()


def test_a_passing_pytest_passes_with_and_without_a_session(tmp_path):
    result = checked(tmp_path, PYTHON, "python -m pytest --markers && python -m pytest -k good")
    assert (result.status, statuses(result)) == ("passed", {"tests/test_a.py::test_good": "passed"})


def test_a_pytest_that_cannot_import_the_plugin_gives_the_same_ids(tmp_path):
    assert statuses(checked(tmp_path, PYTHON, f"{sys.executable} -I -m pytest")) == PYTHON_RESULTS


def test_tests_see_nothing_of_the_recording_and_the_projects_sitecustomize_runs(tmp_path):
    test = """
import os, sys, unittest
class T(unittest.TestCase):
    def test(self):
        assert [name for name, value in os.environ.items() if "/pairmark-" in value] == []
        assert os.environ["PYTHONPATH"] == "own" and sys.customized
"""
    files = {"test_a.py": test, "own/sitecustomize.py": "import sys; sys.customized = True"}
    result = checked(tmp_path, files, "PYTHONPATH=own python -m unittest")
    assert statuses(result) == {"test_a.py::T::test": "passed"}, result.log


def test_a_pytest_that_a_test_starts_is_left_alone(tmp_path):
    test = """
import subprocess, sys
def test_child(tmp_path):
    (tmp_path / "test_x.py").write_text("import absent")
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 2
"""
    result = checked(tmp_path, {"test_a.py": test}, "python -m pytest")
    assert statuses(result) == {"test_a.py::test_child": "passed"}


@pytest.mark.parametrize("call", ["execv(python, again)", "execve(python, again, dict(os.environ))"])
def test_a_pytest_that_starts_itself_again_gives_one_whole_report(tmp_path, call):
    conftest = f"""
import os, sys
def pytest_configure():
    if "AGAIN" not in os.environ:
        os.environ["AGAIN"] = "1"
        python, again = sys.executable, [sys.executable, *sys.argv]
        os.{call}
"""
    result = checked(tmp_path, PYTHON | {"conftest.py": conftest}, "python -m pytest -k good")
    assert (result.status, statuses(result)) == ("passed", {"tests/test_a.py::test_good": "passed"})


def test_a_pytest_that_turns_into_another_program_has_failed(tmp_path):
    files = PYTHON | {"conftest.py": "import os; os.execvp('true', ['true'])"}
    result = checked(tmp_path, files, "python -m pytest")
    assert result.note == "it exited 0, but pytest ended before it had run all its tests"


def test_a_run_that_exits_0_in_a_test_has_failed_and_names_the_test(tmp_path):
    test = "import os, unittest\nclass T(unittest.TestCase):\n    def test(self): os._exit(0)"
    result = checked(tmp_path, {"test_a.py": test}, "python -m unittest")
    assert (result.status, statuses(result)) == ("failed", {"test_a.py::T::test": "failed"})
    assert result.note == "it exited 0, but unittest ended before it had run all its tests"


def test_unittest_tells_tests_from_hooks_and_modules(tmp_path):
    test = """
import unittest
class Sums(unittest.TestCase):
    def test_each(self):
        for n in (1, 2):
            with self.subTest(n): self.assertEqual(n, 1)
    @unittest.expectedFailure
    def test_known(self): assert 0
class Hooked(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no server")
    def test(self): pass
"""
    result = checked(tmp_path, {"test_a.py": test, "test_b.py": "import absent"}, "python -m unittest -f")
    assert {case.id: (case.status, case.message) for case in result.cases} == {
        "test_a.py::setUpClass (test_a.Hooked)": ("broken", "OSError: no server"),
        "test_a.py::Sums::test_each": ("failed", "AssertionError: 2 != 1"),
        "test_a.py::Sums::test_known": ("skipped", ""),
        "test_b.py": ("broken", "ModuleNotFoundError: No module named 'absent'"),
    }


@thorough
@pytest.mark.parametrize(
    "command",
    [
        "tox -q",
        "uv run --offline --no-project pytest",
        "make test",
        "pytest -p xdist -n2",
        "pytest --reruns 2",
    ],
)
def test_pytest_reports_below_other_tools(tmp_path, monkeypatch, command):
    use(monkeypatch, "pytest@9", "make")
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    tox = (
        "[testenv]\nskip_install = true\nallowlist_externals = *\nsetenv = PYTHONPATH=src\ncommands = pytest"
    )
    files = PYTHON | {"tox.ini": tox, "Makefile": "test:\n\tPYTHONPATH=src pytest\n"}
    assert statuses(checked(tmp_path, files, command)) == PYTHON_RESULTS


@thorough
def test_our_reporter_does_not_lower_the_projects_coverage(tmp_path, monkeypatch):
    use(monkeypatch, "pytest@9")
    command = "coverage run -m pytest && coverage report --fail-under=100"
    result = checked(tmp_path, {"test_a.py": "def test():\n    pass\n"}, command)
    assert (result.status, statuses(result)) == ("passed", {"test_a.py::test": "passed"}), result.log


SUITE = """
const assert = require('assert');
describe('sums', () => {
  it('bad', () => { assert.strictEqual(6 * 7, 41, 'it came out as 42'); });
  for (const n of [1, 2]) it(`good ${n}`, () => {});
  it.skip('later', () => {});
  it('sees nothing', () => {
    assert.ok(!Object.values(process.env).join().includes('/pairmark-'));
  });
});
"""
SUITE_RESULTS = {
    "test/a.test.js::sums > bad": "failed",
    "test/a.test.js::sums > good 1": "passed",
    "test/a.test.js::sums > good 2": "passed",
    "test/a.test.js::sums > later": "skipped",
    "test/a.test.js::sums > sees nothing": "passed",
}
NODE_HEAD = "const { describe, it } = require('node:test');"
# Each has a reporter of its own that writes own.txt, and stops at the first failure where it can.
OWN_SETTINGS = {
    "vitest": (
        "vitest run",
        {
            "vitest.config.mjs": "export default {test: "
            "{globals: true, bail: 1, reporters: ['json'], outputFile: 'own.txt'}}"
        },
    ),
    "jest": ("jest --bail --json --outputFile=own.txt", {}),
    "mocha": ("mocha --bail --no-warnings --retries 1 -R json -O output=own.txt", {}),
    "node": ("node --test --test-reporter=tap --test-reporter-destination=own.txt", {}),
}


@thorough
@pytest.mark.parametrize(
    "tool", ["vitest@4", "vitest@3", "vitest@2", "jest@30", "jest@29", "mocha@12", "mocha@11", "node"]
)
def test_a_javascript_runner_reports_beside_its_own_reporter_and_runs_a_selection(
    tmp_path, monkeypatch, tool
):
    use(monkeypatch, "npm", tool)
    script, files = OWN_SETTINGS[tool.partition("@")[0]]
    head = NODE_HEAD if tool == "node" else ""
    files = files | {
        "package.json": package(f"NODE_OPTIONS=--no-deprecation {script}"),
        "test/a.test.js": head + SUITE,
    }
    result = checked(tmp_path, files, "npm test")
    assert statuses(result) == SUITE_RESULTS, result.log
    assert "it came out as 42" in message(result, "test/a.test.js::sums > bad")
    assert "good 2" in (tmp_path / "a folder/tree/own.txt").read_text()
    one, other = (case.definition for case in result.cases if "good" in case.id)
    assert one == other != result.cases[0].definition

    files["test/b.test.js"] = "require('absent'); it('never', () => {});"
    assert statuses(checked(tmp_path, files, script))["test/b.test.js"] == "broken"

    wanted = "test/a.test.js::sums > good 1"
    selected = checked(tmp_path, files, select_tests(script, ["test/a.test.js"], {}.get, ids=[wanted]))
    ran = [case.id for case in selected.cases if case.status != "skipped"]
    assert ran == [wanted] or (tool == "node" and statuses(selected) == SUITE_RESULTS)


@thorough
@pytest.mark.parametrize("tool", ["mocha@12", "mocha@2"])
def test_a_file_that_mocha_cannot_load_fails_the_check_and_hides_no_other(tmp_path, monkeypatch, tool):
    use(monkeypatch, "npm", tool)
    files = {"package.json": "{}", "test/a.js": "require('absent');", "test/b.js": "it('good', () => {});"}
    result = checked(tmp_path, files, "mocha")
    assert statuses(result) == {"test/a.js": "broken", "test/b.js::good": "passed"}, result.log
    assert (result.exit_code, "absent" in (tmp_path / "check.log").read_text()) == (1, True)

    files["test/a.js"] = "describe('left open', () => require('absent'));"
    assert statuses(checked(tmp_path, files, "mocha")) == {"test/a.js": "broken"}


@thorough
@pytest.mark.parametrize("tool", ["mocha@12", "jest@30"])
def test_a_runner_ends_though_a_failed_test_has_left_a_timer_running(tmp_path, monkeypatch, tool):
    use(monkeypatch, "npm", tool)
    test = "it('bad', () => { require('timers').setInterval(() => {}, 1000); throw Error('no'); });"
    result = checked(tmp_path, {"package.json": "{}", "test/a.test.js": test}, tool.partition("@")[0])
    assert (result.status, statuses(result)) == ("failed", {"test/a.test.js::bad": "failed"}), result.log


@thorough
def test_an_old_mocha_gives_the_same_ids_and_runs_a_selection(tmp_path, monkeypatch):
    use(monkeypatch, "npm", "mocha@2")
    suite = "describe('sums', () => { it('good (1)', () => {}); it('bad', () => { throw Error('no'); }); });"
    wanted = "test/a.js::sums > good (1)"
    command = select_tests("mocha", ["test/a.js"], {}.get, ids=[wanted])
    result = checked(tmp_path, {"package.json": "{}", "test/a.js": suite}, command)
    assert (result.status, statuses(result)) == ("passed", {wanted: "passed"}), result.log


@thorough
@pytest.mark.parametrize(
    ("tool", "command"),
    [("pnpm@10", "pnpm -r test"), ("yarn@1", "yarn workspaces run test"), ("make", "make")],
)
def test_the_packages_of_a_workspace_report_below_each_manager(tmp_path, monkeypatch, tool, command):
    use(monkeypatch, "npm", tool, "mocha@11")
    files = {
        "package.json": json.dumps({"private": True, "workspaces": ["a"]}),
        "pnpm-workspace.yaml": "packages: [a]",
        "Makefile": "test:\n\tnpm test --workspaces\n",
        "a/package.json": package("NODE_OPTIONS=--no-deprecation mocha --parallel"),
        "a/test/a.test.js": SUITE,
    }
    result = checked(tmp_path, files, command)
    assert statuses(result) == {f"a/{id}": status for id, status in SUITE_RESULTS.items()}, result.log


@thorough
def test_go_reports_subtests_builds_and_the_tests_behind_a_panic(tmp_path, monkeypatch):
    use(monkeypatch, "go")
    subtests = 'func TestC(t *testing.T) { t.Run("one two", func(t *testing.T) { t.Skip() }) }\n'
    files = {
        "go.mod": "module calc\n\ngo 1.19\n",
        "a_test.go": GO_HEAD + 'func TestA(t *testing.T) { panic("out of range") }\n',
        "b_test.go": GO_HEAD + go_test("B", "true") + subtests,
        "sub/c_test.go": GO_HEAD + go_test("D", "Absent()"),
    }
    result = checked(tmp_path, files, "go test ./...")
    assert statuses(result) == {
        "a_test.go::TestA": "failed",
        "b_test.go::TestB": "failed",
        "b_test.go::TestC": "passed",
        "b_test.go::TestC/one_two": "skipped",
        "sub/c_test.go": "broken",
    }, result.log
    said = [message(result, id) for id in ("a_test.go::TestA", "b_test.go::TestB", "sub/c_test.go")]
    assert [
        text in each for text, each in zip(["out of range", "wrong sum", "Absent"], said, strict=True)
    ] == [True] * 3

    selected = checked(
        tmp_path, files, select_tests("go test -json ./...", ["b_test.go"], {}.get, ids=["b_test.go::TestB"])
    )
    assert statuses(selected) == {"b_test.go::TestB": "failed"}


@thorough
def test_cargo_reports_inline_tests_doctests_and_each_target_of_a_workspace(tmp_path, monkeypatch):
    use(monkeypatch, "cargo")
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["calc"]\nresolver = "2"',
        "calc/Cargo.toml": CRATE,
        "calc/src/lib.rs": "mod sums;\n/// ```\n/// calc::one();\n/// ```\npub fn one() {}",
        "calc/src/sums.rs": "#[cfg(test)]\nmod tests {\n#[test]\nfn bad() { assert_eq!(6 * 7, 41); }\n}",
        "calc/tests/api.rs": "#[test]\n#[should_panic]\nfn good() { panic!() }\n"
        '#[test]\n#[ignore = "slow"]\nfn later() {}',
    }
    result = checked(tmp_path, files, "cargo test -q")
    assert statuses(result) == {
        "calc/src/sums.rs::sums::tests::bad": "failed",
        "calc/tests/api.rs::good": "passed",
        "calc/tests/api.rs::later": "skipped",
        "calc/src/lib.rs::one (doctest)": "passed",
    }, result.log
    assert "left: 42" in message(result, "calc/src/sums.rs::sums::tests::bad")

    command = select_tests("cargo test", ["calc/tests/api.rs"], {}.get, ids=["calc/tests/api.rs::good"])
    assert statuses(checked(tmp_path, files, command)) == {"calc/tests/api.rs::good": "passed"}
