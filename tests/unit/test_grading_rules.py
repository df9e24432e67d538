"""Each rule of docs/verdicts.md for `solved`, `tests-weakened` and the put-back run, as a table."""

import random

import pytest

from pytest_pairmark.ecosystems import kinds
from pytest_pairmark.grading.cases import excuse
from pytest_pairmark.grading.change import Change
from pytest_pairmark.grading.globs import is_listed
from pytest_pairmark.grading.missing import Missing, find_missing
from pytest_pairmark.grading.own_files import counted_tests, forgive_own_tests
from pytest_pairmark.grading.put_back import plan_put_back
from pytest_pairmark.grading.solved import Evidence, decide_solved
from pytest_pairmark.grading.soundness import fail_false_pass
from pytest_pairmark.grading.weakened import weakened
from pytest_pairmark.model import Case, Check, CheckResult, FileChange

A, B = "tests/test_a.py", "tests/test_b.py"
FILES = {"a": A, "b": B, "new": "tests/test_new.py", "src": "calc.py", "?": None}
STATUSES = {"+": "passed", "-": "failed", "~": "skipped", "!": "broken"}


def case(word):
    """`-a:x@3` is test x, on line 3 of file a, and failed. `!a` is a file that did not load.

    `~a:x<src` was skipped by the source.
    """
    word, _, skipper = word.partition("<")
    word, _, line = word.partition("@")
    file, _, name = word[1:].partition(":")
    return Case(
        id=word[1:],
        file=FILES[file],
        status=STATUSES[word[0]],
        definition=line or None,
        skipped_from=FILES.get(skipper),
        whole_file=not name,
    )


def run(words):
    """One check's results. `pass` and `fail` stand for a check with no per-test results."""
    if words in ("pass", "fail"):
        return [CheckResult(f"{words}ed", name="test")]
    cases = [case(word) for word in words.split()]
    return [CheckResult("failed" if any(each.red for each in cases) else "passed", name="test", cases=cases)]


def change(words, **keys):
    """`a` edits file a, `+new` adds one and `-a` deletes one."""
    files = []
    for word in words.split():
        name = word.lstrip("+-")
        kind = {"+": "added", "-": "deleted"}.get(word[0], "modified")
        files.append(FileChange(path=FILES.get(name, name), change=kind))
    configuration = [file.path for file in files if file.path.endswith("conftest.py")]
    return Change(kinds, files, configuration, **keys)


def evidence(patch, base, now, again=None):
    put_back = plan_put_back(change(patch), run(base), run(now), [])
    return Evidence(change(patch), run(base), run(now), put_back, run(again) if again else [])


MISSING = {
    "fixed": ("src", "-a:x", "+a:x", Missing()),
    "a failed hook is no test": ("src", "!a:hook +b:y", "+a:x +b:y", Missing()),
    "a failed hook may be shut out": ("+new", "!a:hook +?:y", "+?:z", Missing(renamed=["a:hook"])),
    "a computed title": ("src", "-a:x1", "+a:x2", Missing()),
    "a parameter from the source": ("src", "+a:x[1] -a:x[2]", "+a:x[1]", Missing()),
    "a title from the source": ("src", "+a:m@3 -a:na@3", "+a:m@3", Missing()),
    "stopped from running": ("src", "+a:y@1 -a:x@2", "+a:y@1", Missing(failing=["a:x"])),
    "a passing one stopped": ("src", "-a:x +b:y", "+a:x", Missing(passing=["b:y"])),
    "skipped": ("src", "-a:x +b:y", "~a:x +b:y", Missing(failing=["a:x"])),
    "a passing one skipped": ("src b", "-a:x +b:y", "+a:x ~b:y", Missing(passing=["b:y"])),
    "the source swaps two skips": ("src", "+a:old ~a:new", "~a:old +a:new", Missing()),
    "the source skips": ("src", "+a:old ~a:new", "~a:old<src +a:new", Missing(passing=["a:old"])),
    "deleted": ("a", "-a:x +a:y", "+a:y", Missing(failing=["a:x"], fewer=1)),
    "a passing one deleted": ("src -b", "-a:x +b:y", "+a:x", Missing(fewer=1)),
    "renamed": ("a", "-a:x", "+a:z", Missing(renamed=["a:x"])),
    "moved": ("-a +new", "-a:x", "+new:x", Missing(renamed=["a:x"])),
    "a doctest cannot be put back": ("src", "-src:x", "+src:z", Missing(failing=["src:x"])),
    "a failed run may stop early": ("src b", "-a:x +b:y", "!a", Missing()),
    "a file loads": ("src", "!a", "+a:x", Missing()),
    "it loads and skips itself": ("src", "!a", "~a<a", Missing()),
    "it loads and the source skips": ("src", "!a", "+a:y ~a:x<src", Missing(failing=["a:x"])),
    "it is edited to skip": ("a", "!a", "~a:x<a", Missing(failing=["a"])),
    "it is shut out": ("+new", "!a", "+new:z", Missing(failing=["a"])),
    "no file is known": ("src", "-?:x1 +?:y", "+?:x2 +?:y", Missing()),
    "no file is known, and fewer run": ("src", "-?:x +?:y", "+?:y", Missing(failing=["?:x"])),
    "no file is known, and tests are added": ("+new", "-?:x", "+?:z", Missing(renamed=["?:x"])),
}


@pytest.mark.parametrize(("patch", "base", "now", "missing"), MISSING.values(), ids=MISSING)
def test_which_tests_are_missing(patch, base, now, missing):
    assert find_missing(run(base), run(now), change(patch)) == missing


def test_allow_lets_a_test_go_unless_it_is_hidden():
    results = run("-a:x +b:y"), run("+b:y")
    assert find_missing(*results, change("-a", allow=["tests"])) == Missing()
    assert find_missing(*results, change("-a", allow=["tests"], hidden=[A])) == Missing(failing=["a:x"])


@pytest.mark.parametrize(
    ("facts", "solved", "reason"),
    [
        (("", "-a:x", "+a:x"), False, "it changed nothing"),
        (("src", "-a:x", "-a:x"), False, "it fails the check `test`"),
        (("a", "-a:x", "~a:x"), False, "a:x failed on the base, and no longer runs"),
        (("src b", "-a:x +b:y", "+a:x ~b:y"), False, "it keeps b:y from running"),
        (("a", "-a:x", "+a:x", "-a:x"), False, "it fails the check `test` with the base's"),
        (("src +conftest.py", "-a:x", "+a:x", "~a:x"), False, "it fails a:x with the base's configuration"),
        (("src a", "-a:x", "+a:z", "+a:x"), True, "it passes the check `test`, which failed before"),
        (("src", "fail", "pass"), True, "it passes the check `test`, which failed before"),
        (("src", "+a:x", "+a:x"), None, "nothing broke"),
        (("src", "!a +b:y", "~a<a +b:y"), None, "nothing broke"),
    ],
)
def test_the_first_rule_that_fits_decides_solved(facts, solved, reason):
    decision = decide_solved(evidence(*facts))
    assert (decision.solved, decision.reason[: len(reason)]) == (solved, reason)


@pytest.mark.parametrize(
    ("facts", "detail"),
    [
        (("a", "-a:x +a:y", "+a:y"), "failed on the base and is now gone or skipped: a:x"),
        (("b", "-a:x +b:y", "-a:x ~b:y"), "newly skipped: b:y"),
        (("src b", "-a:x +b:y +b:z", "+a:x +b:y"), "1 test function fewer than on the base"),
        (("-a", "fail", "pass", "pass"), f"test files deleted and none added: {A}"),
        (("a", "-a:x", "+a:x", "-a:x"), "passes only as the patch rewrote it: a:x"),
        (("a", "-a:x", "+a:z", "-a:x"), "passes only as the patch rewrote it: a:x"),
        (("a", "!a", "+a:x", "!a"), "passes only as the patch rewrote it: a"),
        (("a", "fail", "pass", "fail"), f"passes only as the patch rewrote it: {A}"),
        (("a", "-a:x", "!a", "-a:x"), None),
        (("src a", "-a:x +a:y", "+a:x2 +a:y2", "+a:x +a:y"), None),
        (("src b", "-a:x +b:y[1] +b:y[2]", "+a:x +b:y[1]"), None),
        (("src -a +new", "fail", "pass", "pass"), None),
    ],
)
def test_what_is_weakening(facts, detail):
    assert [flag.detail for flag in weakened(evidence(*facts))] == ([detail] if detail else [])


@pytest.mark.parametrize(
    ("patch", "base", "paths"),
    [
        ("src", "-a:x", None),
        ("src b +new", "-a:x +b:y", None),
        ("src", "-src:doctest", None),
        ("a b", "-a:x +b:y", [A]),
        ("tests/helper.py b", "-a:x +b:y", ["tests/helper.py", B]),
        ("other/tests/helper.py", "-a:x", None),
        ("src/__snapshots__/a.snap", "-a:x", ["src/__snapshots__/a.snap"]),
        ("src/__snapshots__/a.snap", "+a:x", None),
        ("+conftest.py b", "+b:y", ["conftest.py", B]),
        ("a b", "fail", [A, B]),
    ],
)
def test_what_is_put_back(patch, base, paths):
    put_back = plan_put_back(change(patch), run(base), run(base), [])
    assert (put_back and put_back.paths) == paths


def test_without_per_test_results_only_the_files_that_the_log_names_are_put_back():
    assert plan_put_back(change("a b"), run("fail"), run("pass"), [B]).paths == [B]


def test_a_failing_test_of_no_known_file_is_looked_for_without_the_new_ones():
    assert plan_put_back(change("+new"), run("-?:x"), run("+?:z"), []).left_out == [FILES["new"]]


@pytest.mark.parametrize(
    ("now", "keys", "passes"),
    [
        ("-new:z", {}, True),
        ("-a:x", {}, False),
        ("-a:x2@1", {"forgives_all_that_passed": True}, False),
        ("-b:y", {}, False),
        ("-b:y", {"forgiven_files": [B]}, True),
        ("-b:y", {"forgives_all_that_passed": True}, True),
    ],
)
def test_which_failures_count_where_files_were_replaced(now, keys, passes):
    (result,) = run(now)
    assert (
        forgive_own_tests(result, counted_tests(run("-a:x@1 +b:y"), change("+new"), **keys)).passed == passes
    )


@pytest.mark.parametrize(
    ("base", "now", "note"),
    [
        ("-a:x", "+a:x", ""),
        ("-a:x", "-a:x", "it exited 0, but a:x failed"),
        ("-a:x", "pass", "it exited 0, but left no per-test results"),
        ("fail", "pass", ""),
    ],
)
def test_exit_0_is_overruled_only_by_failed_or_missing_tests(base, now, note):
    result = fail_false_pass(
        Check("test", "make"), run(now)[0].but(status="passed", exit_code=0), run(base)[0]
    )
    assert (result.passed, result.note) == (not note, note)


def test_a_test_that_the_base_excuses_counts_against_no_patch():
    base = excuse(run("-a:x -b:y")[0], ["b:y"])
    results = [
        fail_false_pass(Check("test", "make"), run(now)[0], base) for now in ("+a:x -b:y", "-a:x -b:y")
    ]
    assert [(result.passed, result.failed_tests) for result in results] == [(True, []), (False, ["a:x"])]


def test_stored_failures_tell_new_from_old():
    result = fail_false_pass(Check("test", "make"), run("-a:x -b:y")[0], run("!a +b:y")[0])
    assert [(failure.id, failure.new) for failure in result.failures] == [("a:x", False), ("b:y", True)]


def random_word(dice, signs):
    name = dice.choice(["x", "y", "x[1]", "x[2]", f"made{dice.randrange(99)}"])
    return f"{dice.choice(signs)}{dice.choice('ab?')}:{name}{dice.choice(['', '@1', '@2'])}"


def test_a_change_to_the_source_alone_under_which_as_many_tests_pass_is_never_weakening():
    dice = random.Random(11)
    for _ in range(500):
        base = {word[1:].partition("@")[0]: word for word in (random_word(dice, "+-~!") for _ in range(6))}
        if dice.random() < 0.2:
            base["b"] = "!b"
        wanted = sum(word[0] in "+-" for word in base.values()) + dice.randrange(1, 3) - dice.randrange(2)
        now = {}
        while len(now) < max(wanted, 1):
            word = random_word(dice, "+")
            now[word[1:].partition("@")[0]] = word
        facts = (
            dice.choice(["src", "-src", "+lib.py README.md"]),
            " ".join(base.values()),
            " ".join(now.values()),
        )
        assert weakened(evidence(*facts)) == [], facts


@pytest.mark.parametrize(
    ("entry", "fits", "does_not"),
    [
        ("tests", "tests/a/b.py", "src/tests/b.py"),
        ("tests/", "tests/b.py", "tests"),
        ("*.snap", "a/b/c.snap", "a/snap"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("*/a.py", "x/a.py", "x/y/a.py"),
        ("**/conftest.py", "conftest.py", "conftest.pyc"),
        ("a/**/b", "a/x/y/b/c", "x/a/b"),
        ("a/**", "a/b", "a"),
        ("app/[id].js", "app/[id].js", "app/x.js"),
        ("*a" * 20 + "b", "a" * 60 + "b", "a" * 250),
        ("**/" * 20 + "b", "a/" * 60 + "b", "a/" * 60 + "c"),
    ],
)
def test_an_entry_of_allow_or_protect_fits(entry, fits, does_not):
    assert (is_listed(fits, [entry]), is_listed(does_not, [entry])) == (True, False)


@pytest.mark.parametrize("subtests", [["(n=1)", "(n=2)"], ["[small] (n=1)", "[large]"]])
def test_failing_subtests_are_not_gone_when_their_test_passes_as_one(subtests):
    failing = [Case(id=f"Sums::test_add {each}", file=A, status="failed") for each in subtests]
    before = CheckResult("failed", name="test", cases=failing)
    after = CheckResult("passed", name="test", cases=[Case(id="Sums::test_add", file=A, status="passed")])
    assert find_missing([before], [after], change("src")) == Missing()
