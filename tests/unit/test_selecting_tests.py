"""The command that runs only some of a check's tests."""

import json
import shlex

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
        ("tox -q", "t/a.py", None),
        ("python runtests.py", "t/a.py", None),
        ("", "t/a.py", "python -m pytest t/a.py"),
        ("pytest -n auto -q", "t/a.py", "pytest t/a.py -q"),
        ("python manage.py test", "a/tests.py::T::b", "python manage.py test a.tests.T.b --noinput"),
        (
            "coverage run web/manage.py test --keepdb shop --parallel 4 --settings a.ci",
            "web/a/tests.py",
            "coverage run web/manage.py test a.tests --keepdb --settings a.ci --noinput",
        ),
        ("cd web && export A=1 && pytest", "web/a.py", "export A=1 && (cd web && pytest a.py)"),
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


def test_tests_are_named_one_by_one_until_the_command_would_be_too_long():
    ids = [f"t/a.py::test_number_{number}" for number in range(10_000)]
    assert select("pytest", ["t/a.py"], ids=ids[:200]) == " ".join(["pytest", *ids[:200]])
    assert select("pytest", ["t/a.py"], ids=ids) == "pytest t/a.py"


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


def test_plain_variables_and_other_targets_of_a_makefile_are_followed():
    makefile = (
        "PY ?= python3\ntest: web\n\t$(MAKE) api\nweb:\n\tcd web && jest\napi:\n\t$(PY) -m pytest $(ARGS)\n"
    )
    assert select("make test", ["t/a.py"], {"Makefile": makefile}) == "python3 -m pytest t/a.py"
    assert select("make test", ["t/a.py"], {"Makefile": "test:\n\t$(shell which pytest) t\n"}) is None


def test_a_shell_script_runs_as_it_is_up_to_its_runner():
    start = 'cd "$(dirname "$0")/../app"\nif true; then\n  export A=1\nfi\n'
    script = f'#!/bin/sh -e\n{start}exec pytest -q tests "$@"\ncoverage report\n'
    selected = select("./bin/test", ["app/tests/a.py"], {"bin/test": script})
    assert shlex.split(selected) == ["sh", "-e", "-c", f"{start}pytest tests/a.py -q", "./bin/test"]


@pytest.mark.parametrize(
    "script",
    ['cd "$APP"\npytest', "for db in a b; do\npytest\ndone", "pytest $OPTIONS", "cat <<E\npytest\nE"],
)
def test_a_shell_script_that_is_not_understood_is_not_narrowed(script):
    assert select("bash test.sh", ["t/a.py"], {"test.sh": script}) is None


def test_the_check_of_one_package_takes_no_files_of_another():
    project = {"a/package.json": package(test="node --test"), "b/package.json": package(test="node --test")}
    assert select("cd a && npm run test", ["b/x.js"], project) is None
    assert select("cd a && npm run test", ["a/x.js", "b/x.js"], project) == "(cd a && node --test x.js)"


def test_a_workspace_in_a_folder_is_narrowed_to_its_package():
    project = {"web/a/package.json": package(test="node --test")}
    assert select("cd web && pnpm -r test", ["web/a/x.js"], project) == "(cd web/a && node --test x.js)"


def test_a_migration_before_the_runner_is_kept():
    selected = select("ruff check && alembic upgrade head && pytest", ["t/a.py"])
    assert selected == "alembic upgrade head && pytest t/a.py"
