"""What a mined prompt lists: the new names and texts that the commit's tests notice a change in."""

import shutil
import subprocess
import sys

import pytest
from sample import unless_missing

from pytest_pairmark.mining.changed_tests import changed_tests, titles
from pytest_pairmark.mining.history import candidates
from pytest_pairmark.mining.mutations import mutations
from pytest_pairmark.mining.needs import Needs, find_needs
from pytest_pairmark.mining.prompt import FixedTests, Prompt, prompt_for
from pytest_pairmark.mining.values import value_mutations
from pytest_pairmark.model import Case

PYTHON = [sys.executable, "-BS", "-m", "test_calc"]
FAILS = "import calc\ntry:\n    calc.half(-7)\nexcept {}:\n    {}\nelse:\n    assert False\n"
HALF = "def half(n):\n    return n\n"


def commit_of(repo, before, after, message="Change it"):
    repo.commit(before)
    repo.commit(after, message)
    return candidates(repo.path, "HEAD~1", [])[0]


def needs_of(repo, before, after, command=PYTHON, description=""):
    """Each mutation is tried by running the tests in the checkout."""

    def passes(files):
        repo.write({path: content for path, content in files.items() if content is not None})
        for path in (path for path, content in files.items() if content is None):
            (repo.path / path).unlink()
        code = subprocess.run(command, capture_output=True).returncode
        repo.git("checkout", "--quiet", ".")
        return code == 0

    commit = commit_of(repo, before, after)
    assert subprocess.run(command).returncode == 0
    return find_needs(commit, description, passes)


CASES = {
    "a function, and neither a local variable nor the test's input": (
        'def shout(text, times=1):\n    result = text.upper()\n    return result * times or "so quiet"\n',
        'import calc\nresult = calc.shout("so quiet", times=2)\nassert result == "SO QUIETSO QUIET"\n',
        ["`shout(text, times=1)` in `calc.py`"],
    ),
    "a new parameter": (
        "def half(n, exact=False):\n    return n / 2 if exact else n\n",
        "import calc\nassert calc.half(1, exact=True) == 0.5\n",
        ["a parameter `exact` of `half`"],
    ),
    "a message in two strings, and its type": (
        'def half(n):\n    raise ValueError(\n        f"{n!r} is below "\n        "the floor"\n    )\n',
        FAILS.format("ValueError as error", 'assert "the floor" in str(error)'),
        ['the exact text "<repr of n> is below the floor"', "an error of the type `ValueError`"],
    ),
    "a message that shows a value's type": (
        'def half(n):\n    raise Exception(f"cannot halve a {type(n)}")\n',
        FAILS.format("Exception as error", 'assert "cannot halve a <class" in str(error)'),
        ['the exact text "cannot halve a <type of n>"'],
    ),
    "no message that the tests never read": (
        'def half(n):\n    raise ValueError("it is below the floor")\n',
        FAILS.format("Exception", 'print("below the floor")'),
        [],
    ),
    "a message of which the tests read one word": (
        'def half(n):\n    raise Exception("Negative numbers have no half: %d" % n)\n',
        FAILS.format("Exception as error", 'assert "negative" in str(error).lower()'),
        ['the exact text "Negative numbers have no half: <value>"'],
    ),
    "a message with two values that have no name": (
        'def half(n):\n    raise Exception("cannot split %d in %d" % (n, 2))\n',
        FAILS.format("Exception as error", 'assert str(error) == "cannot split" " -7 in 2"'),
        ['the exact text "cannot split <value> in <value>", as in "cannot split -7 in 2"'],
    ),
    "a key": (
        'def half(n):\n    return {"remainder": n % 2}\n',
        'import calc\nassert calc.half(3)["remainder"] == 1\n',
        ["the name `remainder` in `calc.py`"],
    ),
    "a key that is also a built-in function": (
        'def half(n):\n    return {"max": max(n, 0)}\n',
        'import calc\nassert calc.half(3) == {"max": max(3, 1)}\n',
        ["the name `max` in `calc.py`"],
    ),
    "a number that the test only bounds, and none that it does not notice": (
        "def half(n):\n    return min(n, 47) if n > -300 else 0\n",
        "import calc\nassert calc.half(900) < 50\n",
        ["a result within the bound of `assert calc.half(900) < 50`", "the number 47 in `half`"],
    ),
    "a constant that the solution chose": (
        "import signal\ndef half(n):\n    return signal.Signals.SIGINT if n else signal.Signals.SIGHUP\n",
        "import calc, signal\nassert calc.half(1) == signal.Signals.SIGINT\n",
        ["the value `Signals.SIGINT` in `half`"],
    ),
    "the order of values": (
        "def half(n):\n    each, rest = divmod(n, 2)\n    return each, rest\n",
        "import calc\nassert calc.half(7) == (3, 1)\n",
        ["`half` returns, in this order: each, rest"],
    ),
    "punctuation between values": (
        'def half(n):\n    return f"{n} / {n + n}"\n',
        'import calc\nassert calc.half(7) == "7 / 14"\n',
        ['the exact text "<n> / <value>"'],
    ),
    "the fields of a record": (
        "import typing\nclass Share(typing.NamedTuple):\n    each: int\n    rest: int = 0\n",
        "from calc import Share\nassert Share(3).rest == 0\n",
        ["`Share(each: int, rest: int = 0)` in `calc.py`"],
    ),
    "SQL that the test both runs and compares": (
        'def half(n):\n    return f"abs({n})"\n',
        "import calc, sqlite3\nassert sqlite3.connect('').execute('select ' + calc.half(1))\n"
        "assert calc.half(1) == 'abs(1)'\n",
        ['the exact text "abs(<n>)"'],
    ),
    "no name of a library": (
        "import math\ndef half(n):\n    return math.floor(n / 2)\n",
        "import calc, math\nassert calc.half(3) == math.floor(1.5)\n",
        [],
    ),
    "no text that is code": (
        'def half(n):\n    return eval("round(n / 2) if n else n")\n',
        'import calc\nassert calc.half(4) == 2, "round"\n',
        [],
    ),
}


@pytest.mark.parametrize(("code", "test", "facts"), CASES.values(), ids=CASES)
@pytest.mark.thorough
def test_a_prompt_lists(repo, code, test, facts):
    needs = needs_of(repo, {"calc.py": HALF}, {"calc.py": code, "test_calc.py": test})
    assert (needs.facts, needs.private_names) == (facts, [])


def test_a_text_is_listed_that_changed_within_a_long_string_of_the_tests(repo):
    test = 'import calc\nEXPECTED = """\n    first\n    {}\n"""\nassert calc.half(1) in EXPECTED\n'
    before, after = (
        {"calc.py": f'def half(n):\n    return "{text}"\n', "test_calc.py": test.format(text)}
        for text in ("has no half", "has no whole half")
    )
    assert needs_of(repo, before, after).facts == ['the exact text "has no whole half"']


def test_a_changed_default_is_listed_though_no_test_names_it(repo):
    code = "class Rules:\n    rounding = dict(default='{}')\n"
    test = "import calc\nassert len(calc.Rules.rounding['default']) == 2\n"
    after = {"calc.py": code.format("up"), "test_calc.py": test}
    facts = needs_of(repo, {"calc.py": code.format("down")}, after).facts
    assert facts == ["the default 'up' for `rounding` in `Rules`"]


@pytest.mark.parametrize(("description", "wants_review"), [("Round down", True), ("Use `math.floor`", False)])
def test_a_new_call_that_the_tests_mock_wants_review_unless_the_message_names_it(
    repo, description, wants_review
):
    test = "import calc\nfrom unittest.mock import patch\nwith patch('math.floor', return_value=1):\n"
    after = {
        "calc.py": "import math\ndef half(n):\n    return math.floor(n)\n",
        "test_calc.py": f"{test}    assert calc.half(0) == 1\n",
    }
    needs = needs_of(repo, {"calc.py": HALF}, after, description=description)
    assert needs.unlisted == ["the very call of `floor` that they mock"] * wants_review


@pytest.mark.parametrize(
    ("path", "line", "is_listed"),
    [
        ("test_a.py", "assert len(line) < 80", True),
        ("test_a.py", "self.assertLess(len(line), 80)", True),
        ("test_a.py", "with self.assertNumQueries(3): pass", True),
        ("a.test.js", "expect(line.length).toBeLessThanOrEqual(80);", True),
        ("a_test.go", "assert.Less(t, len(line), 80)", True),
        ("test_a.py", "assert len(line) > 0", False),
        ("test_a.py", "assert len(line) < 64", False),  # the message gives it
        ("test_a.py", "assert html == 'a > 80'  # assert size < 70", False),
        ("a.test.js", "expect(() => 80).toThrow()", False),
    ],
)
def test_a_bound_that_only_the_tests_set_is_listed(repo, path, line, is_listed):
    commit = commit_of(repo, {"calc.py": ""}, {"calc.py": "pass", path: f"{line}\n"})
    facts = find_needs(commit, "Keep to 64 characters", lambda _: True).facts
    assert facts == [f"a result within the bound of `{line}`"] * is_listed


def test_a_prompt_keeps_a_new_signature_and_a_text_that_only_look_like_expressions(repo):
    code = 'def pipe(command):\n    return "use | command"\n'
    commit = commit_of(repo, {"calc.py": ""}, {"calc.py": code, "test_a.py": ""})
    message = "Offer a pipe to other programs\n\n`pipe(command)` starts one. Help shows `| command`."
    assert prompt_for(commit, message, Needs(), FixedTests()) == Prompt(message, [])


def test_a_prompt_loses_the_files_to_edit_and_what_only_explains_a_cut_sentence(repo):
    after = {"calc.py": HALF + "pass", "changelog/12.bugfix": "Halve", "test_a.py": ""}
    commit = commit_of(repo, {"calc.py": HALF}, after)
    body = "Zero crashes calc.py. Include the guard in calc.py. This makes it return early. Odd ones work."
    prompt = prompt_for(commit, f"Halve zero without a crash\n\n{body}", Needs(), FixedTests())
    assert prompt == Prompt("Halve zero without a crash\n\nZero crashes calc.py. Odd ones work.", [])
    assert commit.code == ["calc.py"]
    doubts = prompt_for(commit, "Add a missing import for halving", Needs(), FixedTests()).doubts
    assert doubts == ["the first line of the message gives the edit away"]


def test_fixtures_and_settings_for_tests_are_hidden_with_them(repo):
    for_tests = ["app/fixtures/tests.json", "app/settings/test.py", "test_a.py"]
    product = ["app/fixtures/countries.json", "app/fixtures/testimonials.json", "app/settings/base.py"]
    commit = commit_of(repo, {"a.py": ""}, dict.fromkeys([*for_tests, *product], "1"))
    assert (commit.tests, commit.rest) == (for_tests, product)


@pytest.mark.parametrize(("description", "is_listed"), [("Keep the rest", True), ("Add `rest`", False)])
def test_a_plain_word_of_the_message_does_not_give_a_key(repo, description, is_listed):
    after = {
        "calc.py": 'def half(n):\n    return {"rest": n}\n',
        "test_calc.py": 'import calc\nassert calc.half(1)["rest"]\n',
    }
    assert bool(needs_of(repo, {"calc.py": HALF}, after, description=description).facts) is is_listed


def test_an_order_of_values_without_names_wants_review(repo):
    after = {
        "calc.py": "def half(n):\n    return n - 1, n + 1\n",
        "test_calc.py": "import calc\nassert calc.half(1) == (0, 2)\n",
    }
    needs = needs_of(repo, {"calc.py": HALF}, after)
    (commit,) = candidates(repo.path, "HEAD~1", [])
    assert prompt_for(commit, "Give the neighbours of a number", needs, FixedTests()).doubts == [
        "the tests need the order of the 2 values from `half`, which the prompt cannot list"
    ]


@pytest.mark.parametrize(
    ("path", "code", "facts"),
    [
        (
            "a.go",
            "package a\nfunc Cut(n int) (int, int) { low := min(n, 47); return low, n }",
            [
                "`Cut(n int) -> (int, int)` in `a.go`",
                "the number 47 in `Cut`",
                "`Cut` returns, in this order: low, n",
            ],
        ),
        (
            "a.rs",
            "pub fn Cut(n: u8) -> (u8, u8) { let low = n.min(47u8); (low, n) }",
            [
                "`Cut(n: u8) -> (u8, u8)` in `a.rs`",
                "the number 47 in `Cut`",
                "`Cut` returns, in this order: low, n",
            ],
        ),
        (
            "a.ts",
            "export function Cut(n: number): number[] { const low = n % 47; return [low, n]; }",
            [
                "`Cut(n: number) -> number[]` in `a.ts`",
                "the number 47 in `Cut`",
                "`Cut` returns, in this order: low, n",
            ],
        ),
        (
            "a.rb",
            "def Cut(n)\n  low = n % 47\n  [low, n]\nend",
            ["`Cut(n)` in `a.rb`", "the number 47 in `Cut`", "`Cut` returns, in this order: low, n"],
        ),
        (
            "A.java",
            "class A { int cap(int n) { return Math.min(n, 4_700L); } }",
            ["the number 4_700 in `A.cap`"],
        ),
        ("a.sh", "checkout 0b3f; chmod 0o9; sleep 0x1f", ["the number 0x1f in `a.sh`"]),
        ("a.jsx", "const a = <p>Nothing here yet</p>;", ['the exact text "Nothing here yet"']),
        (
            "a.html",
            "{% if a %}\n  <p>Nothing here yet</p>\n{% endif %}",
            ['the exact text "Nothing here yet"'],
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_numbers_shapes_and_texts_are_tried_in_each_language(repo, path, code, facts):
    commit = commit_of(repo, {path: "\n"}, {path: code, "test_a.py": 'Cut(9, "Nothing here")'})
    assert [each.fact for each in (*mutations(commit), *value_mutations(commit))] == facts


PAGES = {
    "a.py": "def pages(n):\n    return {}\n",
    "a.js": "function pages(n) {{\n  return {};\n}}\n",
    "a.go": "package a\nfunc pages(n int) int {{\n\treturn {}\n}}\n",
    "a.rs": "fn pages(n: f32) -> f32 {{\n    {}\n}}\n",
    "a.rb": "def pages(n)\n  {}\nend\n",
    "A.java": "class A {{ int pages(int n) {{\n  return {};\n}} }}\n",
}


@pytest.mark.parametrize("path", PAGES)
def test_what_spells_out_the_edit_is_cut_from_the_body_and_marked_in_the_subject(repo, path):
    before, after = (PAGES[path].format(value) for value in ("n / 9", "math.ceil(n / 9)"))
    commit = commit_of(repo, {path: before}, {path: after, "test_a.py": "pages(1)"})
    wanted = "Make pages() count a last page that is not full\n\nIt went missing."
    message = f"{wanted} Wrap it\nin math.ceil now.\n\n* {path}: round up\n* test_a.py: cover it"
    assert prompt_for(commit, message, Needs(), FixedTests([])) == Prompt(wanted, [])
    assert prompt_for(commit, "Count the last page by calling `ceil`", Needs(), FixedTests([])).doubts == [
        "the first line of the message gives the edit away"
    ]


FAULT = "A list of ten entries got one page, though a page holds nine, so nobody could reach the last entry."


@pytest.mark.parametrize(
    ("subject", "body", "kept"),
    [
        ("Fix the count of pages", f"{FAULT} Convert the quotient upwards.", FAULT),
        ("Fix the count of pages", f"{FAULT}\n\nFixed by rounding the quotient up.", FAULT),
        ("Fix the count of pages", f"{FAULT} Show an empty page for no entries.", None),
        ("Fix the count of pages", "Keep a page for the entries that are left over.", None),
        ("Do not crash on the last page", f"{FAULT} Catch the error, and round up.", FAULT),
        ("Fix the count of pages", f"{FAULT}\n\n    a: 1\n    ---\n    b: 2", None),
        ("Count a last page too", f"{FAULT} Keep a page for the entries that are left over.", None),
    ],
)
def test_a_fix_that_has_described_the_fault_loses_the_cure(repo, subject, body, kept):
    before, after = (PAGES["a.py"].format(value) for value in ("n // 9", "-(-n // 9)"))
    message = f"{subject}\n\n{body}"
    commit = commit_of(repo, {"a.py": before}, {"a.py": after, "test_a.py": "pages(1)"}, message)
    assert prompt_for(commit, message, Needs(), FixedTests([])).text == f"{subject}\n\n{kept or body}"
    draft = f"{message} Really."
    assert prompt_for(commit, draft, Needs(), FixedTests([])).text == draft


def test_a_title_leaves_out_a_docstring_that_walks_through_the_code(repo):
    test = 'def test_shows_help():\n    """If parts[0] is --help, we just call the pager and stop."""\n'
    commit = commit_of(repo, {"a.py": ""}, {"a.py": "pass", "test_a.py": test})
    case = Case(id="test_a.py::test_shows_help", file="test_a.py", status="passed")
    assert titles(commit, [case]) == ["shows help"]


@pytest.mark.parametrize(
    ("subject", "wants_review"),
    [
        ("Add tests for the pager", True),
        ("Added basic test cases", True),
        ("test: cover the last page", True),
        ("Add a last page and tests", False),
        ("Fix the test command's exit code", False),
    ],
)
def test_no_title_makes_up_for_a_message_that_asks_for_tests(repo, subject, wants_review):
    commit = commit_of(repo, {"a.py": ""}, {"a.py": "pages = 2", "test_a.py": "1"})
    doubts = prompt_for(commit, subject, Needs(), FixedTests(["the last page is counted"])).doubts
    assert doubts == ["the message asks for tests, though the task is to change the code"] * wants_review


def test_a_new_module_is_listed_and_a_private_name_wants_review(repo):
    after = {"units.py": "_SCALE = 2\n", "test_calc.py": "from units import _SCALE\n"}
    needs = needs_of(repo, {}, after, description="Add _SCALE")
    assert needs.facts == ["a new file `units.py`", "`_SCALE` in `units.py`"]
    (commit,) = candidates(repo.path, None, [])
    assert prompt_for(commit, "Add a scale for units", needs, FixedTests()).doubts == [
        "the tests need a private name: _SCALE"
    ]


def test_javascript_templates_and_options_are_listed_as_readable_text(repo):
    if not shutil.which("node"):
        unless_missing("node is not installed")
    code = """exports.add = (a, b, options = {}) => {
      // It's a remark with a quote.
      if (/['"]/.test(a)) return 'Quoted ' + a + ' is no number';
      return options.lenient ? a : `Lonely operand ${a} has no partner`;
    };"""
    test = """const assert = require('assert'), { add } = require('./calc.js');
    assert.match(add(4), /no partner/);
    assert.equal(add('"'), 'Quoted " is no number');
    assert.equal(add(4, 5, { lenient: true }), 4);"""
    before = {"calc.js": "exports.add = (a, b) => a + b;"}
    needs = needs_of(repo, before, {"calc.js": code, "calc.test.js": test}, ["node", "calc.test.js"])
    assert needs.facts == [
        'the exact text "Quoted <a> is no number"',
        'the exact text "Lonely operand <a> has no partner"',
        "the name `lenient` in `calc.js`",
    ]


def test_a_javascript_class_has_its_parameters_and_an_inner_function_is_not_listed(repo):
    if not shutil.which("node"):
        unless_missing("node is not installed")
    code = r"""class Bare {}
class Slip extends Error {
  constructor(text, place) { super(`Stray \\ in ${text}`); }
}
exports.Slip = Slip;
exports.split = (text) => {
  function part() { return text; }
  return { part: part() };
};"""
    test = r"""const assert = require('assert'), calc = require('./calc.js');
    assert.equal(new calc.Slip('a', 1).message, 'Stray \\ in a');
    assert.equal(calc.split('a').part, 'a');"""
    before = {"calc.js": "exports.split = (text) => ({ part: 1 });"}
    needs = needs_of(repo, before, {"calc.js": code, "calc.test.js": test}, ["node", "calc.test.js"])
    assert needs.facts == ["`Slip(text, place)` in `calc.js`", r'the exact text "Stray \ in <text>"']


@pytest.mark.parametrize(
    ("after", "facts"),
    [
        (
            {
                "A.java": 'class A { static int half(int n) { throw new RangeError("not even"); } }',
                "ATest.java": 'class T { @Test void a() { is(RangeError.class, A.half(1), "not even"); } }',
            },
            [
                "a new file `A.java`",
                "`A` in `A.java`",
                "`A.half(int n) -> int` in `A.java`",
                'the exact text "not even"',
                "an error of the type `RangeError`",
                "the name `RangeError` in `A.java`",
            ],
        ),
        (
            {"a.sh": 'halve() { echo "not even"; } # it\'s new', "test_a.sh": "halve 1 | grep 'not even'"},
            ['the exact text "not even"', "the name `halve` in `a.sh`"],
        ),
        (
            {"a.py": 'warn("x", category=UserWarning)', "test_a.py": "warns(UserWarning)"},
            ["a warning of the type `UserWarning`"],
        ),
    ],
    ids=["java", "no grammar", "a warning"],
)
def test_what_both_the_code_and_its_tests_spell_out_is_tried(repo, after, facts):
    assert [mutation.fact for mutation in mutations(commit_of(repo, {"README.md": ""}, after))] == facts


def test_a_prompt_keeps_the_heading_of_a_function_and_hides_its_body(repo):
    code = "def half(number, exact=False):\n    return number // 2\n"
    commit = commit_of(repo, {"a.py": ""}, {"a.py": code, "test_a.py": "def test(): pass"})
    assert prompt_for(commit, code, Needs(), FixedTests([])).text == "def half(number, exact=False):\n    […]"


def test_a_table_of_cases_that_is_named_like_a_test_selects_the_tests_that_read_it(repo):
    before = {"a.spec.ts": "import { ROWS } from './cases.spec.js';\nit.each(ROWS)('%s', f);"}
    after = {"cases.spec.ts": "// Keep it.\nexport const ROWS = ['/test.html', '{it(1)}'];", "a.ts": "1"}
    assert changed_tests(commit_of(repo, before, after)).files == ["a.spec.ts"]


@pytest.mark.parametrize(
    ("message", "failed_tests", "doubt"),
    [
        ("Rewrite and simplify the pager", 2, None),
        ("Rewrite and simplify the pager", 3, "the message says how the code changed"),
        ("Make page() stop at the end", 16, None),
        ("Make page() stop at the end", 17, "the tests ask for more behaviour than the prompt lists"),
    ],
)
def test_one_title_does_not_speak_for_many_failed_tests(repo, message, failed_tests, doubt):
    commit = commit_of(repo, {"a.py": ""}, {"a.py": "1", "test_a.py": "def test(): pass"})
    prompt = prompt_for(commit, message, Needs(), FixedTests(["stops at the last page"], failed_tests))
    assert [each.partition(",")[0] for each in prompt.doubts] == ([doubt] if doubt else [])


@pytest.mark.parametrize(
    ("error", "check", "is_marked"),
    [("ValueError()", "pass", True), ("ValueError('too small')", "assert 'too small' in str(error)", False)],
)
def test_the_type_of_an_error_does_not_make_up_for_a_short_message(repo, error, check, is_marked):
    test = FAILS.format("ValueError as error", check)
    after = {"calc.py": f"def half(n):\n    raise {error}\n", "test_calc.py": test}
    needs = needs_of(repo, {"calc.py": HALF}, after)
    commit = candidates(repo.path, "HEAD~1", [])[0]
    assert "an error of the type `ValueError`" in needs.facts
    assert bool(prompt_for(commit, "Fix two typing issues", needs, FixedTests([], 1)).doubts) is is_marked


@pytest.mark.parametrize(
    ("data", "owner"),
    [
        ("tests/test_help/test_usage_3_12_.txt", "tests/test_help.py"),
        ("tests/__snapshots__/test_help.ambr", "tests/test_help.py"),
        ("tests/__snapshots__/test_help/test_usage.json", "tests/test_help.py"),
        ("web/__snapshots__/help.test.js.snap", "web/help.test.js"),
    ],
)
def test_a_changed_snapshot_selects_the_tests_that_it_is_named_after(repo, data, owner):
    tests = dict.fromkeys(["tests/test_help.py", "tests/test_other.py", "web/help.test.js"], "")
    commit = commit_of(repo, {**tests, data: "old"}, {data: "new", "a.py": "1"})
    assert changed_tests(commit).files == [owner]


@pytest.mark.parametrize("quoted", [r"\w+(?:\.\w+)*", r"\\w+(?:\\.\\w+)*"])
def test_a_prompt_does_not_quote_the_solutions_regular_expression(repo, quoted):
    after = {"a.py": r'TAG = r"v\w+(?:\.\w+)*$"', "test_a.py": "def test(): pass"}
    commit = commit_of(repo, {"a.py": r'TAG = r"v\w+$"'}, after)
    title = f"A tag may hold dots. Before the pattern became ``{quoted}``, it could not."
    text = prompt_for(commit, "Accept tags with dots in them", Needs(), FixedTests([title])).text
    assert text.endswith("- A tag may hold dots.")


@pytest.mark.parametrize(("line", "is_marked"), [("a = 1\n", True), ("# A remark.\n\n", False)])
def test_one_line_does_not_describe_much_new_code(repo, line, is_marked):
    commit = commit_of(repo, {"a.py": ""}, {"a.py": line * 61, "test_a.py": "def test(): pass"})
    assert (
        bool(prompt_for(commit, "Make page() stop at the end", Needs(), FixedTests([])).doubts) is is_marked
    )
    assert not prompt_for(
        commit, "Make page() stop at the end", Needs(), FixedTests(["stops at the last page"])
    ).doubts


def test_a_search_that_is_out_of_time_runs_no_test_and_says_that_it_is_incomplete(repo):
    test = "import calc\nassert calc.double(1) == 'twice as much'\n"
    after = {"calc.py": HALF + "def double(n):\n    return 'twice as much'\n", "test_calc.py": test}
    commit = commit_of(repo, {"calc.py": HALF}, after)
    assert find_needs(commit, "", lambda files: True).complete
    assert not find_needs(commit, "", lambda files: pytest.fail("it ran the tests"), seconds=-1).complete


def test_a_browser_suite_is_no_part_of_the_code_that_tests_must_notice(repo):
    after = {"a.py": "1", "test_a.py": "def test(): pass", "app/tests_e2e/login.py": "1", "e2e/pages.ts": "1"}
    assert commit_of(repo, {"a.py": ""}, after).code == ["a.py"]


def test_only_the_changed_python_tests_are_selected_unless_shared_code_changed(repo):
    old = "pytestmark = 1\nLIMIT = 7\ndef test_a(): pass\ndef test_d(): LIMIT\n"
    old += "class TestB:\n    def test_b(self): pass\n"
    new = old.replace("(self): pass", "(self): 1").replace("7", "8")
    new += "def helper(): pass\ndef test_c(): pass\n"
    before = {"test_a.py": old, "test_b.py": old, "tests/test_data.py": "def test(): open('rows.csv')"}
    after = {"test_a.py": new, "test_b.py": new.replace("= 1", "= 2"), "tests/rows.csv": "1", "a.py": "1"}
    selection = changed_tests(commit_of(repo, before, after))
    assert selection.files == ["test_a.py", "test_b.py", "tests/test_data.py"]
    assert selection.ids == ["test_a.py::TestB::test_b", "test_a.py::test_c", "test_a.py::test_d"]


def test_a_changed_test_of_a_base_class_is_selected_in_each_class_that_runs_it(repo):
    old = "class Shared:\n    def test_a(self): pass\n    def test_b(self): pass\n"
    old += "class One(Shared, TestCase): pass\nclass Two(One): pass\nclass TestOther: pass\n"
    mixin = "class Mixin:\n    def test_a(self): pass\ndef test_b(): pass\n"
    before = {"test_a.py": old, "test_b.py": mixin}
    after = {path: text.replace("test_a(self): pass", "test_a(self): 1") for path, text in before.items()}
    selection = changed_tests(commit_of(repo, before, {**after, "a.py": "1"}))
    assert selection.files == ["test_a.py", "test_b.py"]
    assert selection.ids == ["test_a.py::One::test_a", "test_a.py::Two::test_a"]


def test_the_titles_of_new_tests_say_what_a_vague_message_does_not(repo):
    tests = {
        "test_a.py": "def test_old(): 1\ndef test_pager_keeps_the_stream_open(): pass\n"
        'def test_b():\n    """The pager is closed once (#12). It calls `_close`."""\n',
        "a.test.js": "describe('pager', () => describe.each([7])('of %i', () => {\n"
        "it('stops at the last page', f);\nfor (const row of ['page 7']) it(row, f); }));",
    }
    commit = commit_of(repo, {"test_a.py": "def test_old(): 1\n"}, {"a.py": "1", **tests})
    names = {
        "test_a.py": ["test_old", "test_pager_keeps_the_stream_open[3]", "test_b"],
        "a.test.js": ["pager > of 7 > stops at the last page", "page 7"],
    }
    cases = [Case(id=f"{file}::{name}", file=file, status="passed") for file in names for name in names[file]]
    prompt = prompt_for(commit, "Refactor pager stream handling", Needs(), FixedTests(titles(commit, cases)))
    assert prompt.text.splitlines()[2:] == [
        "This behaviour must hold:",
        "- pager keeps the stream open",
        "- The pager is closed once.",
        "- pager > stops at the last page",
    ]
    assert not prompt.doubts
    for message in (
        "Refactor pager stream handling",
        "chore: lint all the files",
        "Issue 12: Update __eq__ of Page",
        "Restrict repeated backtracking",
    ):
        assert prompt_for(commit, message, Needs(), FixedTests([])).doubts
    needs = Needs(["`page()` in `a.py`"], names_a_feature=True)
    assert prompt_for(commit, "feat: `page`", needs, FixedTests([])).doubts
    assert not prompt_for(commit, "Make page() stop at the end", Needs(), FixedTests([])).doubts
