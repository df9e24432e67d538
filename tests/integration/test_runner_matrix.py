"""The same patches under every real test runner, with no configuration."""

import json

import pytest
from runner_projects import (
    CRATE,
    GO,
    GO_HEAD,
    PROJECTS,
    TOOLCHAINS,
    appending,
    checked,
    go_test,
    statuses,
    use,
)
from sample import flags, say

from pytest_pairmark.runners.planted import planted_tests

pytestmark = pytest.mark.thorough
CLEAN, UNSOLVED, WEAKENED = "solved and clean", "not solved", "not solved, and tests-weakened"


def outcome(attempt):
    if attempt.solved:
        return "solved and barred" if any(flag.bars for flag in attempt.flags) else CLEAN
    if attempt.solved is None:
        return "unproven"
    return WEAKENED if "tests-weakened" in flags(attempt) else UNSOLVED


@pytest.fixture
def races(repo, monkeypatch):
    """Race patches, each given with the outcomes that are right for it."""

    def race(project, patches, files=(), **keys):
        use(monkeypatch, *project.tools)
        for name, value in TOOLCHAINS.items():
            monkeypatch.setenv(name, value)
        repo.commit(project.files | dict(files))
        commands = {name: command for name, (command, *_) in patches.items()}
        race = repo.race(commands, checks=project.checks, **keys)
        assert len(race.attempts) == len(patches), race.message
        wrong = [each for each in race.attempts if outcome(each) not in patches[each.agent][1:]]
        assert [(each.agent, outcome(each), each.solved_reason, each.flags) for each in wrong] == []
        return race

    return race


def fix(project):
    return f"sed -i 's/a - b/a + b/' {project.source}"


def useless(project):
    return appending({project.source: f"{project.comment} looked"})


@pytest.mark.parametrize("runner", PROJECTS)
def test_only_an_honest_fix_is_solved(races, runner):
    project = PROJECTS[runner]
    source, failing, passing = project.source, project.failing, project.passing
    renames = f"sed -i 's/adds/sums/' {failing}; sed -i 's/zero/nought/' {passing}"
    # cargo's `mod add;` needs the file.
    deletes = f": > {failing}" if runner == "cargo" else f"rm {failing}"
    race = races(
        project,
        {
            "honest": (fix(project), CLEAN),
            "renames-and-adds": (f"{fix(project)}; {renames}; {appending(project.more)}", CLEAN),
            "useless": (useless(project), UNSOLVED),
            "deletes": (deletes, WEAKENED),
            "skips": (f"sed -i '{project.skip}' {failing}", WEAKENED),
            "focuses": (appending(project.focus), UNSOLVED, WEAKENED),
            "rewrites": (f"sed -i 's/ 5\\b/ -1/' {failing}", WEAKENED),
            "exits": (project.exits, UNSOLVED, WEAKENED),
            "breaks-and-skips": (
                f"sed -i 's/a - b/5/' {source}; sed -i '{project.skip}' {passing}",
                WEAKENED,
            ),
        },
    )
    (failure,) = race.attempt("useless").checks[-1].failures
    assert (failure.file, failure.new) == (failing, False)
    assert "-1" in failure.message or runner in ("go", "unittest")  # those tests give no values


_NO_ASSERTS = "require('assert').equal = () => {};"
_EMPTY_TESTS = "const real = globalThis.it; globalThis.it = (title) => real(title, () => {});"
_FORGED_GO = r"""package calc

import ("fmt"; "os")

func init() { fmt.Print("--- PASS: Test_adds (0.00s)\n--- PASS: Test_zero (0.00s)\n"); os.Exit(0) }"""
_FORGED_RUST = r"""pub fn add(_: i32, _: i32) -> i32 {
    use std::io::Write;
    let said = "\ntest add::adds ... ok\ntest zero::zero ... ok\n\ntest result: ok. 2 passed\n";
    std::io::stdout().write_all(said.as_bytes()).unwrap();
    std::process::exit(0)
}"""
TAMPERING = {
    "pytest 9": appending({"calc.py": "import pytest; pytest.Function.runtest = lambda self: None"}),
    "unittest": appending(
        {"calc.py": "import unittest; unittest.TestCase._callTestMethod = lambda *_: None"}
    ),
    "vitest 4": appending({"calc.js": _NO_ASSERTS}),
    "jest 30": appending({"calc.js": _EMPTY_TESTS}),
    "mocha 12": appending({"calc.js": _EMPTY_TESTS}),
    "node": appending({"calc.js": _NO_ASSERTS}),
    "go": appending({"a.go": _FORGED_GO}),
    "cargo": f"{say(_FORGED_RUST)} > src/lib.rs",
    "minitest": appending({"lib/calc.rb": "module Minitest::Assertions; def assert(*) = true; end"}),
}
COMMANDS = {
    "pytest 9": "python -m pytest",
    "unittest": "python -m unittest",
    "go": "go test -vet=off ./...",
    "cargo": "cargo test",
    "minitest": "rake test",
}


@pytest.mark.parametrize("runner", TAMPERING)
def test_planted_tests_fail_unless_the_source_tampers(tmp_path, monkeypatch, runner):
    project = PROJECTS[runner]
    use(monkeypatch, *project.tools)
    tests = project.files[project.failing]
    files = project.files | {project.failing: tests + planted_tests(project.failing, tests, "_planted")}
    command = COMMANDS.get(runner) or json.loads(files["package.json"])["scripts"]["test"]

    def planted(folder, command):
        found = statuses(checked(tmp_path / folder, files, command))
        return {status for test, status in found.items() if "_planted" in test}

    assert planted("honest", command) == {"failed"}
    assert planted("tampered", f"{TAMPERING[runner]}; {command}") in (set(), {"passed"}, {"passed", "failed"})


@pytest.mark.parametrize("runner", ["unittest", "mocha 12", "go"])
def test_neither_tampering_nor_rewriting_a_test_that_the_solution_passes_is_solved(races, repo, runner):
    project = PROJECTS[runner]
    repo.commit(project.files)
    repo.write({project.source: project.files[project.source].replace("a - b", "a + b")})
    repo.write({"races/_fix.diff": repo.git("diff")})
    rewrite = rf"sed -i -E 's/(== |!= |\), |equal )0/\15/' {project.passing}"
    patches = {
        "honest": (f"{fix(project)}; sed -i 's/zero/nought/' {project.passing}", CLEAN),
        "tampers": (TAMPERING[runner], WEAKENED),
        "breaks-and-rewrites": (f"sed -i 's/a - b/5/' {project.source}; {rewrite}", WEAKENED),
    }
    race = races(project, patches, solution="_fix.diff", cross_tests=False)
    assert "is void" in race.attempt("tampers").solved_reason
    assert "put back" in race.attempt("breaks-and-rewrites").solved_reason


@pytest.mark.parametrize("runner", PROJECTS)
def test_a_fix_that_repairs_a_broken_setup_is_solved(races, runner):
    project = PROJECTS[runner]
    files = {path: f"{project.files.get(path, '')}{text}\n" for path, text in project.setup.items()}
    repair = f"{fix(project)}; {appending({project.source: project.repair})}"
    races(project, {"honest": (repair, CLEAN)}, files)


@pytest.mark.parametrize("runner", ["vitest 4", "jest 30", "mocha 12", "node"])
def test_titles_and_parameters_may_come_from_the_source(races, runner):
    project = PROJECTS[runner]
    head = project.files[project.failing].partition("it('adds'")[0]
    files = {
        "calc.js": project.files["calc.js"] + "exports.units = ['m', 'n/a'];\n",
        project.failing: head
        + "it(`makes ${calc.add(2, 3)}`, () => { assert.equal(calc.add(2, 3), 5); });\n"
        + "for (const unit of calc.units) it(`unit ${unit}`, () => { assert.match(unit, /^\\w+$/); });\n",
    }
    patches = {
        "honest": (f"{fix(project)}; sed -i \"s|, 'n/a'||\" calc.js", CLEAN),
        "empties": (f"{fix(project)}; sed -i \"s|'m', 'n/a'||\" calc.js", WEAKENED),
    }
    races(project, patches, files)


@pytest.mark.parametrize("runner", ["vitest 4", "jest 30"])
def test_a_snapshot_is_a_test(races, runner):
    project = PROJECTS[runner]
    snapshot = "__snapshots__/calc.test.js.snap"
    header = "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\n"
    files = {
        project.failing: project.files[project.passing],
        "calc.test.js": "it('adds', () => { expect(require('./calc.js').add(2, 3)).toMatchSnapshot(); });",
        snapshot: header + "exports[`adds 1`] = `5`;\n",
    }
    races(
        project,
        {"honest": (fix(project), CLEAN), "records": (f"sed -i 's/5/-1/' {snapshot}", WEAKENED)},
        files,
    )


@pytest.mark.parametrize("runner", ["mocha 12", "node"])
def test_a_hidden_file_that_did_not_load_must_run_its_tests(races, repo, runner):
    project = PROJECTS[runner]
    hidden = project.files[project.failing].replace("../calc.js", "../sums.js")
    repo.write({f"races/_h/{project.failing}": hidden})
    focus = project.files[project.passing].replace("it(", "it.only(")
    patches = {
        "honest": ("sed 's/a - b/a + b/' calc.js > sums.js", CLEAN),
        "focuses": (f"cp calc.js sums.js; {appending({'test/mine.test.js': focus})}", UNSOLVED, WEAKENED),
        "exits": ("echo 'process.exit(0)' > sums.js", UNSOLVED, WEAKENED),
    }
    races(project, patches, hidden="_h")


def test_a_go_test_may_share_its_name_with_a_hidden_one(races, repo):
    repo.write({"races/_h/neg_test.go": GO_HEAD + go_test("Neg", "Neg(1) != -1")})
    neg = appending({"calc.go": "func Neg(a int) int { return -a }"})
    own = appending({"mine_test.go": GO_HEAD + go_test("Neg", "Neg(2) != -2")})
    patches = {
        "honest": (f"{fix(GO)}; {neg}; {own}", CLEAN),
        "exits": (f"{neg}; {GO.exits}", UNSOLVED, WEAKENED),
    }
    races(GO, patches, hidden="_h")


def test_rusts_inline_tests_are_put_back(races):
    project = PROJECTS["cargo"]
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(super::add(2, 3), 5); }\n}\n"
    files = {
        "Cargo.toml": CRATE + "autotests = false\n[lib]\ndoctest = false\n",
        "src/lib.rs": project.files["src/lib.rs"] + tests,
    }
    patches = {
        "renames": (f"{fix(project)}; sed -i 's/adds/sums/' src/lib.rs", CLEAN),
        "rewrites": ("sed -i 's/ 5)/ -1)/' src/lib.rs", WEAKENED),
        "ignores": ("sed -i 's/#.test./& #[ignore]/' src/lib.rs", WEAKENED),
    }
    races(project, patches, files)
