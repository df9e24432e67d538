"""The command that runs only some of a check's tests."""

import json

import pytest

from pytest_pairmark.runners import select_tests


def package(**scripts):
    return json.dumps({"scripts": scripts})


def select(command, files, project=(), **keys):
    contents = {path: text.encode() for path, text in dict(project).items()}
    return select_tests(command, files, contents.get, **keys)


@pytest.mark.parametrize(
    ("command", "test", "selected"),
    [
        ("python -m pytest -q tests", "t/a.py::T::b[1]", "python -m pytest t/a.py::T::b -q"),
        ("uv run pytest -m 'not live' src 2>&1 | tee log", "t/a.py", "uv run pytest t/a.py -m 'not live'"),
        ("ruff check . && A=1 pytest --cov src", "t/a.py", "A=1 pytest t/a.py --cov src --no-cov"),
        ("pip install pytest && cd t && pytest", "t/a.py", "(cd t && pytest a.py)"),
        ("tox -q", "t/a.py", "python -m pytest t/a.py"),
        ("python -m unittest -v", "t/a.py::T::b", "python -m unittest -v -k '*.T.b' t/a.py"),
        ("python -m unittest discover -s t", "t/a.py", "python -m unittest discover -s t -p a.py"),
        ("go test -race ./...", "a/a_test.go::TestA/b", "go test -race -run '^(TestA)$' ./a"),
        ("cargo test --all-targets", "tests/a.rs::b", "cargo test --test a -- --exact b"),
        ("npx mocha -r ./x.js test/", "t/a.js", "npx --no -- mocha t/a.js -r ./x.js"),
        ("node --import tsx --test test/", "t/a.ts", "node --import tsx --test t/a.ts"),
        ("./run-tests", "t/a.js", None),
    ],
)
def test_a_runner_keeps_its_options_and_loses_its_paths(command, test, selected):
    assert select(command, [test.partition("::")[0]], ids=[test]) == selected


@pytest.mark.parametrize("title", ["a\0b", "half \ud800", "two\nlines", "long" * 50_000], ids=range(4))
@pytest.mark.parametrize("runner", ["vitest", "jest", "mocha"])
def test_a_title_that_no_command_line_can_hold_selects_its_whole_file(runner, title):
    whole_file = select(runner, ["t/a.js"])
    assert select(runner, ["t/a.js"], ids=["t/a.js::plain"]) != whole_file
    assert select(runner, ["t/a.js"], ids=["t/a.js::plain", f"t/a.js::{title}"]) == whole_file


@pytest.mark.parametrize(
    ("scripts", "selected"),
    [
        ({"test": "eslint . && cross-env TZ=UTC c8 mocha test/"}, "TZ=UTC npx --no -- mocha t/a.js"),
        (
            {"pretest": "tsc", "test": "run-s lint unit", "unit": "vitest --coverage"},
            "npx --no -- tsc && npx --no -- vitest run t/a.js --coverage.enabled=false",
        ),
        (
            {"test": "node --expose-gc node_modules/.bin/jest"},
            "node --expose-gc node_modules/.bin/jest --coverage=false --runTestsByPath t/a.js",
        ),
        ({"test": "npm run test"}, None),
    ],
)
def test_a_package_script_is_followed_to_its_runner(scripts, selected):
    assert select("npm run test", ["t/a.js"], {"package.json": package(**scripts)}) == selected


def test_each_package_of_a_workspace_runs_its_own_files_even_after_a_failure():
    project = {
        "package.json": package(test="pnpm -r test"),
        "a/package.json": package(test="mocha"),
        "b/package.json": package(test="node --test"),
    }
    assert select("pnpm run test", ["a/t/x.js", "b/y.js"], project) == (
        "(failed=0; (cd a && npx --no -- mocha t/x.js) || failed=1; "
        "(cd b && node --test y.js) || failed=1; exit $failed)"
    )


def test_a_recipe_is_followed_and_paths_go_from_the_top():
    project = {
        "app/Makefile": "test: all\n\t@PYTHONPATH=src pytest tests\n",
        "app/tox.ini": "addopts =\n --cov",
    }
    selected = select("make test", ["app/tests/a.py"], project, workdir="app")
    assert selected == "PYTHONPATH=src pytest tests/a.py --no-cov"


def test_with_no_files_the_runner_alone_runs_all_its_tests():
    project = {"package.json": package(test="xo && mocha test/")}
    assert select("yarn run test", [], project) == "yarn run mocha test/"
