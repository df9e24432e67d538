"""Tests that must fail, to append to a file of real tests.

They run after the code under test was imported, under the same runner and with the same assertions. So
whatever switches the real tests off, or forges their results, does the same to these.
"""

import re
from collections.abc import Callable

from . import javascript

# For each language: an assertion that fails, by the text that shows that a file uses it.
_UNITTEST = {
    "self.assertEqual(": "self.assertEqual(1, 2)",
    "self.assertTrue(": "self.assertTrue(False)",
    "self.assertIn(": "self.assertIn(1, [])",
}
_JAVASCRIPT = {
    ".toBe(": "expect(1).toBe(2)",
    ".toEqual(": "expect([1]).toEqual([2])",
    ".toStrictEqual(": "expect([1]).toStrictEqual([2])",
    ".to.equal(": "expect(1).to.equal(2)",
    "assert.ok(": "assert.ok(false)",
    **{
        f"assert.{name}(": f"assert.{name}(Number('1'), 2)"
        for name in ("equal", "strictEqual", "deepEqual", "deepStrictEqual")
    },
}
_MINITEST = {"assert_equal": "assert_equal 1, 2", "assert ": "assert false"}


def planted_tests(path: str, source: str, name: str) -> str | None:
    """The text to append to a test file. The id of each test in it holds `name`. None if no text fits."""
    for suffixes, plant in _PLANTS.items():
        if path.endswith(suffixes):
            return plant(source, name)
    return None


def _used(assertions: dict[str, str], source: str) -> list[str]:
    return [assertion for sign, assertion in assertions.items() if sign in source]


def _python(source: str, name: str) -> str:
    """A function for pytest, and a class for all runners. Django's test cases run in a way of their own."""
    bodies = ["raise AssertionError", *_used(_UNITTEST, source)]
    methods = "".join(f"    def test_{number}(self):\n        {body}\n" for number, body in enumerate(bodies))
    parent = '__import__("sys").modules.get("django.test"), "SimpleTestCase", __import__("unittest").TestCase'
    return f"\n\ndef test_{name}():\n    assert 1 == 2\n\n\nclass Test{name}(getattr({parent})):\n{methods}"


def _javascript(source: str, name: str) -> str | None:
    declares = re.search(r"(?<![\w.])(it|test)(\.\w+)*\(", source)
    if declares is None:
        return None
    bodies = ["throw new Error()", *_used(_JAVASCRIPT, source)]
    return "".join(
        f"\n;{declares[1]}('{name} {number}', () => {{ {body}; }});" for number, body in enumerate(bodies)
    )


def _go(source: str, name: str) -> str | None:
    return f"\nfunc Test{name}(t *testing.T) {{ t.Fail() }}\n" if "*testing.T" in source else None


def _rust(source: str, name: str) -> str:
    return f"\n#[test]\nfn test_{name}() {{ assert_eq!(1, 2); }}\n"


def _ruby(source: str, name: str) -> str:
    bodies = ["flunk", *_used(_MINITEST, source)]
    methods = "".join(f"  def test_{number}\n    {body}\n  end\n" for number, body in enumerate(bodies))
    return f"\nclass Test{name} < Minitest::Test\n{methods}end\n"


_PLANTS: dict[tuple[str, ...], Callable[[str, str], str | None]] = {
    (".py",): _python,
    javascript.SUFFIXES: _javascript,
    (".go",): _go,
    (".rs",): _rust,
    (".rb",): _ruby,
}
