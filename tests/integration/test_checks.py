"""Which checks a project has, and how they count."""

import json
import shutil

import pytest
from sample import COMMENT, FIX, WRONG, unless_missing

from pytest_pairmark.ecosystems.checks import detect


def package(**scripts):
    return json.dumps({"scripts": scripts})


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"package.json": package(build="x", test="x", dev="x")}, ["npm run test", "npm run build"]),
        (
            {"package.json": package(lint="x", typecheck="x"), "pnpm-lock.yaml": ""},
            ["pnpm run typecheck", "pnpm run lint"],
        ),
        ({"package.json": package(test="x"), "yarn.lock": ""}, ["yarn run test"]),
        ({"package.json": package(test='echo "Error: no test specified" && exit 1')}, []),
        (
            {"pyproject.toml": "[tool.ruff]\n[tool.mypy]", "test_a.py": ""},
            ["ruff check --no-fix .", "mypy .", "python -m pytest"],
        ),
        ({"pyproject.toml": ""}, []),
        ({"Cargo.toml": ""}, ["cargo test --no-fail-fast"]),
        ({"go.mod": ""}, ["go vet ./...", "go test ./..."]),
        ({"Makefile": "all:\ntest: all\n"}, ["make test"]),
    ],
)
def test_checks_are_detected_from_the_projects_files(tmp_path, files, commands):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert [check.run for check in detect(tmp_path, tmp_path)] == commands


@pytest.mark.parametrize(
    ("checks", "solved"), [(None, True), ({"lint": "false", "test": "grep 42 answer"}, False)]
)
@pytest.mark.thorough
def test_old_lint_errors_count_only_where_the_task_lists_the_check(repo, checks, solved):
    if not shutil.which("npm"):
        unless_missing("npm is not installed")
    repo.commit({"package.json": package(lint="false", test="grep 42 answer")})
    race = repo.race({"a": FIX}, checks=checks)
    assert (race.attempts[0].solved, [check.passed for check in race.attempts[0].checks]) == (
        solved,
        [False, True],
    )
    assert "the code fails the checks `lint`, `test`" in race.notes[0]


def test_a_check_that_runs_out_of_time_fails(repo):
    checks = {"test": {"run": "grep 43 answer && sleep 60; grep 42 answer", "timeout": "1s"}}
    race = repo.race({"a": FIX, "b": WRONG}, checks=checks)
    assert (race.attempt("b").checks[0].status, race.winner) == ("timed_out", "a")


@pytest.mark.thorough
def test_base_checks_run_once_for_the_races_that_share_them(repo):
    repo.task(
        {"a": FIX}, checks={"test": 'cat answer >> "$OUTSIDE/ran"; grep 42 answer'}, repeat=3, seal=False
    )
    repo.pytest("races", "-n2").assert_outcomes(passed=3)
    assert sorted(repo.note("ran")) == ["41", "42", "42", "42"]


@pytest.mark.thorough
def test_checks_of_different_workers_take_turns(repo):
    check = 'mkdir "$OUTSIDE/port" || exit 1; sleep 0.4; rmdir "$OUTSIDE/port"'
    repo.task(
        {"a": FIX, "b": COMMENT}, checks={"test": check}, repeat=3, expect={"solved": "all"}, seal=False
    )
    repo.pytest("races", "-n3").assert_outcomes(passed=3)


@pytest.mark.thorough
def test_the_user_can_let_checks_run_side_by_side(repo):
    meet = 'touch "$OUTSIDE/$$"; until [ $(ls "$OUTSIDE" | wc -l) -gt 1 ]; do sleep 0.05; done'
    repo.task(
        {"a": FIX},
        checks={"test": f"grep 42 answer || exit 1; {meet}"},
        repeat=2,
        timeouts={"check": 60},
        seal=False,
    )
    repo.pytest("races", "-n2", "--pairmark-parallel-checks").assert_outcomes(passed=2)
