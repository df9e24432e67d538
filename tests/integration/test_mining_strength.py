"""Mined tasks whose tests let much of the solution be left out."""

import shutil
import subprocess
import sys

import pytest
from runner_projects import TOOLCHAINS
from sample import unless_missing

from pytest_pairmark.mining.history import candidates
from pytest_pairmark.mining.strength import weaknesses

PYTHON = [sys.executable, "-BS", "-m", "test_a"]


def weaknesses_of(repo, before, after, command=PYTHON, message="Change it"):
    """The reasons, and how many runs of the tests it took to find them."""
    runs = []

    def passes(files):
        repo.write({path: content for path, content in files.items() if content is not None})
        for path in (path for path, content in files.items() if content is None):
            (repo.path / path).unlink()
        runs.append(subprocess.run(command, capture_output=True).returncode)
        repo.git("checkout", "--quiet", ".")
        return runs[-1] == 0

    repo.commit(before)
    repo.commit(after, message)
    assert subprocess.run(command).returncode == 0
    return weaknesses(candidates(repo.path, "HEAD~1", [])[0], passes), len(runs)


def functions(count, value):
    return "".join(f"def f{number}():\n    return {value}\n" for number in range(count))


@pytest.mark.parametrize(
    ("count", "tested", "is_weak", "runs"),
    [(1, 1, False, 0), (2, 1, False, 1), (4, 4, False, 2), (4, 1, True, 4), (24, 24, False, 3)],
)
def test_tests_must_notice_half_of_the_parts(repo, count, tested, is_weak, runs):
    test = "import a\n" + "".join(f"assert a.f{number}()\n" for number in range(tested))
    found = weaknesses_of(
        repo, {"a.py": functions(count, 0)}, {"a.py": functions(count, 1), "test_a.py": test}
    )
    reason = "the tests miss most of what the solution does: they pass without a.py:4, a.py:6, a.py:8"
    assert found == ([reason] if is_weak else [], runs)


def test_comments_imports_annotations_and_layout_are_no_parts(repo):
    before = "def f(n):\n    pass\n    a = [1, 'b']\n    pass\n    return 0\n"
    after = "import os\n# New.\ndef f(n: int) -> int:\n    pass\n"
    after += '    a = [\n    1, "b",\n]\n    pass\n    return 1\n'
    assert weaknesses_of(repo, {"a.py": before}, {"a.py": after, "test_a.py": "import a"}) == ([], 0)


@pytest.mark.parametrize(
    ("message", "rules", "reason"),
    [
        (
            "Draw the hash with CSS",
            1,
            "the tests pass without a kind of file that the message asks for (a.css:1)",
        ),
        ("Draw the hash", 5, "the tests miss most of what the solution does: they pass without a.css:1"),
        ("Draw the hash", 1, None),
    ],
)
def test_styles_that_no_test_reads(repo, message, rules, reason):
    after = {
        "a.py": functions(1, 1),
        "a.css": "a { top: 0 }\n" * rules,
        "test_a.py": "import a\nassert a.f0()",
    }
    reasons, _ = weaknesses_of(repo, {"a.py": functions(1, 0)}, after, message=message)
    assert reasons == ([reason] if reason else [])


# The command, the files before, and the files after: `stamp` starts to use the new `now`.
HELPERS = {
    "python": (
        PYTHON,
        {"a.py": "import time\n\ndef stamp():\n    return time.time()\n"},
        {
            "clock.py": "def now():\n    return 1\n",
            "a.py": "from clock import now\n\ndef stamp():\n    return now()\n",
            "test_a.py": "import a, clock\nassert a.stamp() and clock.now()\n",
        },
    ),
    "javascript": (
        ["node", "a.test.js"],
        {"a.js": "exports.stamp = () => {\n  return Date.now();\n};\n"},
        {
            "a.js": "function now() {\n  return 1;\n}\nexports.now = now;\n"
            "exports.stamp = () => {\n  return now();\n};\n",
            "a.test.js": "const { stamp, now } = require('./a.js');\nstamp() + now();\n",
        },
    ),
    "ruby": (
        ["ruby", "a_test.rb"],
        {"a.rb": "def stamp\n  Time.new\nend\n"},
        {
            "clock.rb": "def now\n  1\nend\n",
            "a.rb": "require_relative 'clock'\ndef stamp\n  now\nend\n",
            "a_test.rb": "require_relative 'a'\nstamp && now\n",
        },
    ),
    "go": (
        ["go", "test", "-vet=off", "."],
        {
            "go.mod": "module a\n",
            "a.go": 'package a\n\nimport "os"\n\nfunc stamp() int {\n\treturn os.Getpid()\n}\n',
        },
        {
            "clock/clock.go": "package clock\n\nfunc Now() int { return 1 }\n",
            "a.go": 'package a\n\nimport "a/clock"\n\nfunc stamp() int {\n\treturn clock.Now()\n}\n',
            "a_test.go": 'package a\n\nimport "a/clock"\n\nvar _ = stamp() + clock.Now()\n',
        },
    ),
    "rust": (
        ["rustc", "--emit=metadata", "--out-dir=out", "tests/a.rs"],
        {"lib.rs": "pub fn stamp() -> u8 {\n    0\n}\n"},
        {
            "clock.rs": "pub fn now() -> u8 { 1 }\n",
            "lib.rs": "pub mod clock;\npub fn stamp() -> u8 {\n    clock::now()\n}\n",
            "tests/a.rs": '#[path = "../lib.rs"]\nmod a;\nfn main() { a::stamp(); a::clock::now(); }\n',
        },
    ),
}


@pytest.mark.parametrize(("command", "before", "after"), HELPERS.values(), ids=HELPERS)
@pytest.mark.thorough
def test_a_new_helper_alone_must_not_pass(repo, monkeypatch, command, before, after):
    if not shutil.which(command[0]):
        unless_missing(f"{command[0]} is not installed")
    for name, folder in TOOLCHAINS.items():
        monkeypatch.setenv(name, folder)
    (reason,), runs = weaknesses_of(repo, before, after, command)
    assert (reason.lower().partition(",")[0], runs) == ("the new `now` alone passes the tests", 1)


def test_a_new_helper_is_no_weakness_where_the_tests_notice_its_use(repo):
    _, before, after = HELPERS["python"]
    test = "import a, clock\nassert a.stamp() == clock.now()\n"
    assert weaknesses_of(repo, before, {**after, "test_a.py": test})[0] == []
