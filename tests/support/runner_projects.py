"""The same small project under each real test runner, and the patches that the tests try on it."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from sample import say, unless_missing

from pytest_pairmark.grading.run import run_check
from pytest_pairmark.model import Check
from pytest_pairmark.workspace.tree import Step, Tree


def use(monkeypatch, *tools):
    """Put tools on the PATH: `jest@30` from the folder of `.ci/runners`, `go` from the machine."""
    for tool in tools:
        if "@" not in tool:
            if not shutil.which(tool):
                unless_missing(f"{tool} is not installed")
            continue
        folder = Path(os.environ.get("PAIRMARK_TEST_RUNNERS", "/nowhere"), tool)
        if not folder.is_dir():
            unless_missing(f"{tool} is not installed: see .ci/runners")
        programs = folder / ("bin" if tool.startswith("pytest") else "node_modules/.bin")
        monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")


# pytester moves HOME, below which Go would build its standard library again and rustup has no toolchain.
TOOLCHAINS = {
    "GOCACHE": os.environ.get("GOCACHE", str(Path.home() / ".cache/go-build")),
    "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
}


def checked(folder, files, command, junit=None):
    """The result of one check on these files, with no race around it."""
    top = folder / "a folder" / "tree"
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    tree = Tree("base", top, top, {}, Step(stdout=folder / "check.log"))
    return run_check(Check("test", command, junit), tree)


def statuses(result):
    return {case.id: case.status for case in result.cases or ()}


def appending(texts):
    """A command that appends a text to each file."""
    return "; ".join(f"{say(text)} >> {path}" for path, text in texts.items())


def package(test, **more):
    return json.dumps({"name": "calc", "version": "1.0.0", "scripts": {"test": test}, **more})


@dataclass(frozen=True)
class Project:
    """`add` subtracts. The test `adds` fails, and `zero`, in another file, passes."""

    files: dict[str, str]
    source: str
    failing: str  # the file of `adds`
    passing: str  # the file of `zero`
    comment: str
    skip: str  # a sed script that skips the one test of a file
    exits: str  # a command that makes the process exit 0 before any test has ended
    focus: dict[str, str]  # what to append, by file, to shut out `adds`
    more: dict[str, str]  # the same for one more honest test
    setup: dict[str, str]  # the same for a hook that fails until the source is fixed
    repair: str = ""  # what that fix needs besides
    checks: dict[str, str] | None = None  # None: detected
    tools: tuple[str, ...] = ()


def javascript(script, tool, *, head="", before="beforeAll"):
    head += "const assert = require('assert');\nconst calc = require('../calc.js');\n"
    return Project(
        files={
            "package.json": package(script),
            ".gitignore": "node_modules\n",
            "calc.js": "exports.add = (a, b) => a - b;\n",
            "test/add.test.js": head + "it('adds', () => { assert.equal(calc.add(2, 3), 5); });\n",
            "test/zero.test.js": head + "it('zero', () => { assert.equal(calc.add(0, 0), 0); });\n",
        },
        source="calc.js",
        failing="test/add.test.js",
        passing="test/zero.test.js",
        comment="//",
        skip="s/^it(/it.skip(/",
        exits=appending({"calc.js": "process.exit(0);"}),
        focus={"test/add.test.js": "it.only('loads', () => {});"},
        more={"test/more.test.js": head + "it('more', () => { assert.equal(calc.add(1, 1), 2); });"},
        setup={"test/add.test.js": f"{before}(() => {{ assert.equal(calc.add(1, 1), 2); }});"},
        tools=("npm", tool),
    )


def pytest_project(tool):
    return Project(
        files={
            "calc.py": "def add(a, b):\n    return a - b\n",
            "tests/test_add.py": "import calc, pytest\ndef test_adds():\n    assert calc.add(2, 3) == 5\n",
            "tests/test_zero.py": "import calc, pytest\ndef test_zero():\n    assert calc.add(0, 0) == 0\n",
        },
        source="calc.py",
        failing="tests/test_add.py",
        passing="tests/test_zero.py",
        comment="#",
        skip="s/^def test/@pytest.mark.skip\\n&/",
        exits=appending({"calc.py": "import os; os._exit(0)"}),
        focus={"conftest.py": "collect_ignore = ['tests/test_add.py']"},
        more={"tests/test_more.py": "import calc\ndef test_more():\n    assert calc.add(1, 1) == 2"},
        setup={"tests/test_add.py": "def setup_module():\n    assert calc.add(1, 1) == 2"},
        tools=(tool,),
    )


def _unittest(name, claim):
    return (
        "import calc, unittest\nclass T(unittest.TestCase):\n"
        + f"    def test_{name}(self):\n        assert {claim}\n"
    )


UNITTEST = Project(
    files={
        "calc.py": "def add(a, b):\n    return a - b\n",
        "tests/__init__.py": "",
        "tests/test_add.py": _unittest("adds", "calc.add(2, 3) == 5"),
        "tests/test_zero.py": _unittest("zero", "calc.add(0, 0) == 0"),
    },
    source="calc.py",
    failing="tests/test_add.py",
    passing="tests/test_zero.py",
    comment="#",
    skip='s/^class /@unittest.skip("later")\\n&/',
    exits=appending({"calc.py": "import os; os._exit(0)"}),
    focus={
        "tests/__init__.py": "load_tests = lambda loader, *_: loader.loadTestsFromName('tests.test_zero')"
    },
    more={"tests/test_more.py": _unittest("more", "calc.add(1, 1) == 2")},
    setup={"tests/test_add.py": "def setUpModule():\n    assert calc.add(1, 1) == 2"},
    checks={"test": "python -m unittest"},
)


def go_test(name, wrong):
    return f'func Test{name}(t *testing.T) {{\n\tif {wrong} {{\n\t\tt.Fatal("wrong sum")\n\t}}\n}}\n'


GO_HEAD = 'package calc\n\nimport "testing"\n\n'
_GO_MAIN = 'package calc\n\nimport ("os"; "testing")\n\nfunc TestMain(m *testing.M) {{\n{}\n}}'
GO = Project(
    files={
        "go.mod": "module calc\n\ngo 1.19\n",
        "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
        "add_test.go": GO_HEAD + go_test("_adds", "Add(2, 3) != 5"),
        "zero_test.go": GO_HEAD + go_test("_zero", "Add(0, 0) != 0"),
    },
    source="calc.go",
    failing="add_test.go",
    passing="zero_test.go",
    comment="//",
    skip="s/^func Test.*/& t.Skip()/",
    exits=appending({"a.go": 'package calc\n\nimport "os"\n\nfunc init() { os.Exit(0) }'}),
    focus={"main_test.go": _GO_MAIN.format("os.Exit(0)")},
    more={"more_test.go": GO_HEAD + go_test("_more", "Add(1, 1) != 2")},
    setup={"main_test.go": _GO_MAIN.format("if Add(1, 1) != 2 { os.Exit(1) }\nos.Exit(m.Run())")},
    checks={"test": "go test -vet=off ./..."},
    tools=("go",),
)

CRATE = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
CARGO = Project(
    files={
        "Cargo.toml": CRATE + "[lib]\ndoctest = false\ntest = false\n",
        ".gitignore": "target\nCargo.lock\n",
        "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
        "tests/all/main.rs": "mod add;\nmod zero;\n",
        "tests/all/add.rs": "#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5); }\n",
        "tests/all/zero.rs": "#[test]\nfn zero() { assert_eq!(calc::add(0, 0), 0); }\n",
    },
    source="src/lib.rs",
    failing="tests/all/add.rs",
    passing="tests/all/zero.rs",
    comment="//",
    skip="s/^#.test./& #[ignore]/",
    exits="sed -i 's/a - b/std::process::exit(0)/' src/lib.rs",
    focus={"Cargo.toml": '[[test]]\nname = "all"\npath = "tests/all/zero.rs"'},
    more={"tests/all/zero.rs": "#[test]\nfn more() { assert_eq!(calc::add(1, 1), 2); }"},
    setup={"tests/all/add.rs": "const _: fn(i32) -> i32 = calc::twice;"},
    repair="pub fn twice(a: i32) -> i32 { 2 * a }",
    tools=("cargo",),
)


def minitest(name, claim):
    return (
        f'require "minitest/autorun"\nrequire "calc"\nclass {name.title()}Test < Minitest::Test\n'
        f"  def test_{name}\n    {claim}\n  end\nend\n"
    )


MINITEST = Project(
    files={
        "Gemfile": 'gem "minitest"\ngem "rake"\n',
        "Rakefile": 'require "rake/testtask"\nRake::TestTask.new { |t| t.pattern = "test/*_test.rb" }\n',
        ".gitignore": "Gemfile.lock\n",
        "lib/calc.rb": "def add(a, b)\n  a - b\nend\n",
        "test/add_test.rb": minitest("adds", "assert_equal 5, add(2, 3)"),
        "test/zero_test.rb": minitest("zero", "assert_equal 0, add(0, 0)"),
    },
    source="lib/calc.rb",
    failing="test/add_test.rb",
    passing="test/zero_test.rb",
    comment="#",
    skip="s/def test_.*/&; skip/",
    exits=appending({"lib/calc.rb": "exit!(0)"}),
    focus={"test/zz_test.rb": "Minitest::Runnable.runnables.delete(AddsTest)"},
    more={"test/more_test.rb": minitest("more", "assert_equal 2, add(1, 1)")},
    setup={"test/add_test.rb": "raise 'wrong sum' unless add(1, 1) == 2"},
    tools=("bundle", "rake"),
)

_NODE_HEAD = "const { it, before } = require('node:test');\n"
PROJECTS = {
    "pytest 9": pytest_project("pytest@9"),
    "pytest 8": pytest_project("pytest@8"),
    "unittest": UNITTEST,
    "vitest 4": javascript("vitest run --globals", "vitest@4"),
    "vitest 3": javascript("vitest run --globals", "vitest@3"),
    "jest 30": javascript("jest", "jest@30"),
    "jest 29": javascript("jest", "jest@29"),
    "mocha 12": javascript("mocha", "mocha@12", before="before"),
    "mocha 11": javascript("mocha", "mocha@11", before="before"),
    "node": javascript("node --test", "node", head=_NODE_HEAD, before="before"),
    "go": GO,
    "cargo": CARGO,
    "minitest": MINITEST,
}
