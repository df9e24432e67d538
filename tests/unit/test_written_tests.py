"""Which tests count as a patch's own, and which of them fail elsewhere."""

import pytest

from pytest_pairmark.judging.written_tests import failing, written_by_patch
from pytest_pairmark.model import Case

PYTHON = "def test_a(\n    x,\n):\n    assert 1\n\n\ndef test_ab():\n    assert 2\n"
GO = "func TestA(t *testing.T) {\n\tcheck(1)\n}\n\nfunc TestB(t *testing.T) {\n\tcheck(2)\n}\n"
JS = "describe('sum', () => {\n  it('adds', () => {\n    ok(1)\n  })\n  it('is 0', () => ok(2))\n})\n"


def cases(file, names, status="passed"):
    return [Case(id=f"{file}::{name}", file=file, status=status) for name in names]


@pytest.mark.parametrize(
    ("file", "before", "after", "old", "new", "written"),
    [
        ("t.py", PYTHON, PYTHON.replace("1", "3"), ["test_a[x]", "test_ab"], [], ["test_a[x]"]),
        ("t.py", PYTHON, PYTHON.replace("2", "3"), ["test_a[x]", "test_ab"], [], ["test_ab"]),
        ("t.py", PYTHON, f"import os\n{PYTHON}", ["test_a[x]", "test_ab"], [], []),
        ("t.py", PYTHON, PYTHON.replace("\n", "\r\n"), ["test_a[x]"], ["test_a[y]"], ["test_a[y]"]),
        ("t.py", None, PYTHON, [], ["test_ab"], ["test_ab"]),
        ("t.py", PYTHON, f"{PYTHON}\ndef test_c(): pass\n", [], ["test_ab", "test_c"], ["test_c"]),
        ("t.go", GO, GO.replace("2", "3"), ["TestA", "TestB/two"], [], ["TestB/two"]),
        ("t.js", JS, JS.replace("1", "3"), ["sum > adds", "sum > is 0"], [], ["sum > adds"]),
    ],
)
def test_a_test_is_the_patchs_own_if_it_is_new_or_its_code_differs(file, before, after, old, new, written):
    found = written_by_patch(
        cases(file, old + new), before and before.encode(), after.encode(), cases(file, old)
    )
    assert found == {f"{file}::{name}" for name in written}


@pytest.mark.parametrize(("check_passed", "expected"), [(False, ["failed", "absent"]), (True, ["failed"])])
def test_a_test_that_was_never_reached_fails_only_if_the_run_did(check_passed, expected):
    ran = [Case(id=status, file=None, status=status) for status in ("passed", "failed", "skipped")]
    assert failing(["passed", "failed", "skipped", "absent"], ran, check_passed) == expected
