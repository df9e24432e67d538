"""The run of the whole suite with a task's solution, before any agent is called."""

import pytest
from sample import CALC, FIX_CALC

OFFLINE = {"tests/test_network.py": "def test_online():\n    assert False\n"}
RIGHT = "def add(a, b):\n    return a + b\n"
PAID = 'echo >> "$OUTSIDE/paid"'


def with_solution(repo, code, files=()):
    repo.commit({**CALC, **dict(files)})
    repo.write({"calc.py": code})
    repo.write({"races/_fix.diff": repo.git("diff")})
    repo.git("checkout", "calc.py")
    return {"solution": "_fix.diff", "checks": None}


@pytest.mark.thorough
def test_a_test_that_fails_even_with_the_solution_is_excused_and_no_other(repo):
    breaks = "printf 'def add(a, b):\\n    return 5\\n' > calc.py"
    race = repo.race({"right": FIX_CALC, "breaks": breaks}, **with_solution(repo, RIGHT, OFFLINE))
    assert [attempt.solved for attempt in race.attempts] == [True, False]
    assert any("Excused 1 test" in note and "test_online" in note for note in race.notes)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def add(a, b):\n    return a - b  # unchanged\n", "makes no failing test pass"),
        pytest.param(
            "def add(a, b):\n    return 5\n",
            "breaks tests/test_calc.py::test_zero",
            marks=pytest.mark.thorough,
        ),
    ],
)
@pytest.mark.thorough
def test_a_task_that_its_solution_does_not_solve_is_skipped_for_free(repo, code, reason):
    race = repo.race({"agent": PAID}, **with_solution(repo, code))
    assert (race.outcome, reason in race.message, repo.note("paid")) == ("skipped", True, [])
    assert (race.stop_reason, race.base_red) == ("unfit", True)


@pytest.mark.thorough
def test_validate_shows_the_prompt_beside_what_fails_on_the_base(repo):
    repo.task(prompt="Make add() add.", **with_solution(repo, RIGHT, OFFLINE))
    result = repo.pairmark("validate", "-v", "--runs=2")
    shown = ["ok *", "*Excused 1 test*", "*| Make add() add.", "*test_calc.py::test_add", "*-1 == 5*"]
    result.stdout.fnmatch_lines(shown)


def test_validate_says_why_the_defaults_file_is_no_task(repo):
    repo.write({"races/_defaults.yaml": "agents: [claude, codex]\n"})
    result = repo.pairmark("validate", "races/_defaults.yaml")
    assert result.ret != 0
    assert "does not start with `_`" in result.text


@pytest.mark.thorough
@pytest.mark.parametrize("has_solution", [False, True])
def test_a_missing_ignored_file_is_named_by_doctor_validate_and_a_race(repo, has_solution):
    files = {".gitignore": "_version.py\n", "calc.py": f"import _version\n{CALC['calc.py']}"}
    keys = with_solution(repo, f"import _version\n{RIGHT}", files)
    repo.write({"_version.py": ""})
    repo.race({"agent": "true"}, **(keys if has_solution else {"checks": None}))
    line = '`carry: ["_version.py"]`'
    validated = repo.pairmark("validate", "--runs=1")
    assert (validated.ret, line in validated.text) == (1, True)
    assert line in repo.result.stdout.str()
    assert line in repo.pairmark("doctor").text
