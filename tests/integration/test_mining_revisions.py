"""A mined prompt shows how its commit changes the old tests that the solution contradicts."""

import shutil

import pytest
import yaml
from sample import unless_missing

from pytest_pairmark.mining.history import candidates
from pytest_pairmark.mining.needs import Needs
from pytest_pairmark.mining.prompt import FixedTests, prompt_for
from pytest_pairmark.mining.revisions import Revisions, find_revisions
from pytest_pairmark.model import Case

MESSAGE = "Suggest the packages that a locale of the theme needs"
HEADING = "Existing tests will change like this, and others like them:"
CANNOT_SHOW = "the solution contradicts old tests, and the prompt cannot show how they change"


def mined_task(repo, before, after):
    repo.commit(before)
    repo.commit(after, MESSAGE)
    assert repo.pairmark("mine", "--runs=1", "--limit=1").ret == 0
    (file,) = (repo.path / "races/mined").glob("[!_]*.yaml")
    return yaml.safe_load(file.read_bytes())


def commit_of(repo, before, after):
    repo.commit({"deps.py": "", **before})
    repo.commit({"deps.py": "def needs():\n    return sorted(set(found))\n", **after}, MESSAGE)
    return candidates(repo.path, "HEAD~1", [])[0]


def revisions_of(repo, before, after, *ids):
    """As if each of these tests failed in its old form."""
    cases = [Case(id=each, file=each.partition("::")[0], status="passed") for each in ids]
    return find_revisions(commit_of(repo, before, after), cases, lambda old, _: list(old))


@pytest.mark.thorough
def test_only_the_tests_that_fail_as_they_were_written_are_shown(repo):
    tests = "from deps import needs\ndef test_plain():\n    assert needs('a') == {}\n"
    tests += "def test_first():\n    assert needs('a')[0] == 'a'\n{}"
    stricter = "    assert len(needs('a')) > 1\nclass TestLocale:\n    def test_plain(self):\n"
    stricter += "        assert 'core' in needs('de')\n"
    task = mined_task(
        repo,
        {"deps.py": "def needs(name):\n    return [name]\n", "tests/test_deps.py": tests.format(["a"], "")},
        {
            "deps.py": "def needs(name):\n    return [name, 'core']\n",
            "tests/test_deps.py": tests.format(["a", "core"], stricter),
        },
    )
    assert task["prompt"].partition(HEADING)[2].strip("\n").split("\n") == [
        "    @@ tests/test_deps.py, test_plain",
        "      def test_plain():",
        "    -     assert needs('a') == ['a']",
        "    +     assert needs('a') == ['a', 'core']",
    ]
    assert "marks" not in task


@pytest.mark.thorough
def test_a_changed_table_of_another_runner_is_shown(repo):
    if not shutil.which("node"):
        unless_missing("node")
    tests = "const cases = {{\n  one: {},\n}}\nfor (const [name, count] of Object.entries(cases))\n"
    tests += "  require('node:test')(name, () => require('assert').equal(require('../deps').count, count))\n"
    package = '{"scripts": {"test": "node --test"}}'
    task = mined_task(
        repo,
        {"package.json": package, "deps.js": "exports.count = 0", "test/deps.test.js": tests.format(0)},
        {"deps.js": "exports.count = 1", "test/deps.test.js": tests.format(1)},
    )
    assert "\n    -   one: 0,\n    +   one: 1,\n" in task["prompt"]


@pytest.mark.parametrize(("count", "shown"), [(3, 3), (40, 1)])
def test_one_change_in_many_tests_is_shown_once(repo, count, shown):
    def tests(word):
        return "".join(f"def test_{n}():\n    assert page({n}) == '{word} {n}'\n" for n in range(count))

    ids = [f"test_a.py::test_{n}" for n in range(count)]
    found = revisions_of(repo, {"test_a.py": tests("Page")}, {"test_a.py": tests("Sheet")}, *ids)
    assert (found.tests, found.diff.count("@@"), found.diff.count("Sheet")) == (count, shown, shown)


def test_a_test_is_compared_with_its_own_old_form_and_not_with_a_namesake(repo):
    def test(owner, line):
        return f"class Test{owner}:\n    def test_it(self):\n        setup{owner}()\n        {line}\n"

    before = test("A", "assert a == 1") + test("B", "assert b == 1")
    after = test("New", "assert secret") + test("A", "assert a == 1") + test("B", "assert b == 0")
    found = revisions_of(repo, {"test_a.py": before}, {"test_a.py": after}, "test_a.py::TestB::test_it")
    assert found.diff.split("\n")[1:] == ["  setupB()", "- assert b == 1", "+ assert b == 0"]


def test_a_snapshot_in_another_encoding_gives_text_that_can_be_stored(repo):
    before = {"tests/test_a.py": "def test_it():\n    pass\n", "tests/data/page.html": "tea\n"}
    after = {"tests/data/page.html": "café\n".encode("latin-1")}
    diff = revisions_of(repo, before, after, "tests/test_a.py::test_it").diff
    assert b"+ caf" in diff.encode()


def test_a_changed_snapshot_is_shown(repo):
    before = {"tests/test_a.py": "def test_it():\n    pass\n", "tests/data/page.html": "<p>\nold\n</p>\n"}
    after = {"tests/data/page.html": "<p>\nnew\n</p>\n", "tests/test_b.py": "def test_new():\n    pass\n"}
    found = revisions_of(repo, before, after, "tests/test_a.py::test_it", "tests/test_b.py::test_new")
    assert found == Revisions(1, "@@ tests/data/page.html\n  <p>\n- old\n+ new\n  </p>")


@pytest.mark.parametrize(
    "diff",
    [
        "",
        "+ a\n" * 70,
        "+ " + "a" * 6000,
        "+ return sorted(set(found))",
        "+ assert needs() == sorted(set(found))",
    ],
)
def test_a_change_that_cannot_be_shown_asks_for_review(repo, diff):
    commit = commit_of(repo, {}, {"test_a.py": "def test_it():\n    pass\n"})
    prompt = prompt_for(commit, MESSAGE, Needs(), FixedTests([], 1, Revisions(1, diff)))
    assert (prompt.text, prompt.doubts) == (MESSAGE, [CANNOT_SHOW])


@pytest.mark.parametrize(("failed", "is_ready"), [(2, True), (3, False)])
def test_a_vague_message_will_do_if_all_failed_tests_are_shown(repo, failed, is_ready):
    commit = commit_of(repo, {}, {"test_a.py": "def test_it():\n    pass\n"})
    prompt = prompt_for(commit, "Fix it", Needs(), FixedTests([], failed, Revisions(2, "- a\n+ b")))
    assert (not prompt.doubts) is is_ready
