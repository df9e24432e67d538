"""The tests that each patch adds are tried on the base and on its rivals."""

import shlex
import shutil

import pytest
from sample import CALC, COMMENT, FIX_CALC, answer, say, unless_missing

from pytest_pairmark.model import OwnTests

PYTEST = {"test": "python -m pytest -q"}
SHALLOW = "printf 'def add(a, b):\\n    return abs(a) + b\\n' > calc.py"
NEGATIVE = "\n\ndef test_negative():\n    assert add(-2, 3) == 1\n"
NEGATIVE += "\n\ndef test_nothing():\n    assert add(0, 0) == 0\n"


def append(path, text):
    return f"mkdir -p $(dirname {path}); printf %s {shlex.quote(text)} >> {path}"


@pytest.mark.thorough
def test_a_new_test_shows_a_shallow_rival_to_the_judge_and_decides_nothing(repo):
    repo.commit(CALC)
    agents = {"deep-1": f"{FIX_CALC}; {append('tests/test_calc.py', NEGATIVE)}", "shallow-1": SHALLOW}
    race = repo.race(agents, {"judge": say(answer("tie"))}, checks=PYTEST)
    failing = {"shallow-1": ["tests/test_calc.py::test_negative"]}
    assert [attempt.own_tests for attempt in race.attempts] == [
        OwnTests(count=2, red_on_base=1, red_on=failing),
        None,
    ]
    assert ([attempt.solved for attempt in race.attempts], race.result) == ([True, True], "tie")
    ballot = repo.stored(race.duels[0].opinions[0].ballot)
    shallow = "AB"[race.duels[0].opinions[0].order.index("shallow-1")]
    assert f"Patch {shallow} fails 1 of them.\n    tests/test_calc.py::test_negative\n" in ballot
    assert f"Patch {shallow} has no test of its own" in ballot
    assert "deep-1" not in ballot
    assert "shallow-1" not in ballot


@pytest.mark.thorough
def test_a_feature_with_tests_stands_out_from_a_comment_in_a_project_with_no_tests(repo):
    repo.commit({name: CALC[name] for name in ("pyproject.toml", "calc.py")})
    test = "from calc import double\n\n\ndef test_double():\n    assert double(2) == 4\n"
    feature = (
        append("calc.py", "\n\ndef double(a):\n    return 2 * a\n") + "; " + append("tests/test_new.py", test)
    )
    race = repo.race({"feature": feature, "comment": COMMENT, "idle": "true"}, checks=None)
    red = ["tests/test_new.py::test_double"]
    assert race.attempt("feature").own_tests == OwnTests(
        count=1, red_on_base=1, red_on={"comment": red, "idle": red}
    )


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("keys", "is_tried"),
    [
        ({"hidden": "_h"}, False),
        ({"hidden": "_h", "cross_tests": True}, True),
        ({"cross_tests": False}, False),
    ],
)
def test_hidden_tests_turn_it_off_and_the_key_overrides_that(repo, keys, is_tried):
    repo.commit(CALC)
    repo.write({"races/_h/tests/test_hidden.py": "def test_hidden():\n    pass\n"})
    race = repo.race({"a": f"{FIX_CALC}; {append('tests/test_calc.py', NEGATIVE)}"}, checks=PYTEST, **keys)
    assert race.attempts[0].own_tests == (OwnTests(count=2, red_on_base=1) if is_tried else None)


@pytest.mark.thorough
def test_two_go_tests_of_one_name_do_not_get_in_each_others_way(repo):
    if not shutil.which("go"):
        unless_missing("go is not installed")
    repo.commit(
        {"go.mod": "module calc\n", "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n"}
    )
    test = 'package calc\n\nimport "testing"\n\n'
    test += "func TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n"
    fix = "sed 's/a - b/a + b/' calc.go > new && mv new calc.go"
    race = repo.race(
        {name: f"{fix}; {append(f'{name}_test.go', test)}" for name in "ab"}, checks="go test ./..."
    )
    assert race.attempt("a").own_tests == OwnTests(count=1, red_on_base=1, red_on={"b": []})


@pytest.mark.thorough
def test_an_edited_javascript_test_counts_and_its_neighbour_does_not(repo):
    if not shutil.which("node"):
        unless_missing("node is not installed")
    tests = "const { test } = require('node:test');\nconst { equal } = require('assert');\n"
    tests += "const add = require('./add');\n"
    tests += "test('adds', () => {\n  equal(add(2, 0), 2);\n});\n"
    tests += "test('keeps zero', () => {\n  equal(add(0, 0), 0);\n});\n"
    repo.commit({"add.js": "module.exports = (a, b) => a - b;\n", "add.test.js": tests})
    work = "echo 'module.exports = (a, b) => a + b;' > add.js;"
    work += "sed 's/0), 2/3), 5/' add.test.js > new; mv new add.test.js"
    race = repo.race({"a": work, "b": COMMENT}, checks="node --test")
    assert race.attempt("a").own_tests == OwnTests(
        count=1, red_on_base=1, red_on={"b": ["add.test.js::adds"]}
    )
