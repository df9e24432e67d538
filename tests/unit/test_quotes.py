"""Where a judge's quote is found."""

import pytest

from pytest_pairmark.judging.quotes import verified
from pytest_pairmark.model import Citation, Scores

PATCH = """\
diff --git a/pkg/utils.py b/pkg/utils.py
--- a/pkg/utils.py
+++ b/pkg/utils.py
@@ -10,2 +10,4 @@
 def add(a, b):
-    return a - b
+    total = 0
+    return a + b
+    total = 0
diff --git a/utils.py b/utils.py
--- a/utils.py
+++ b/utils.py
@@ -1 +1,2 @@
-LIMIT = 41
+LIMIT = 42
+total = 0
@@ -30,0 +31 @@
+FAR = True
diff --git a/old.py b/src/new.py
rename from old.py
rename to src/new.py
@@ -5 +5 @@
-name = "old"
+name = "new"
"""
BASE = {"utils.py": b"LIMIT = 41\nimport os\n", "old.py": b"\nkept = 1\n", "README": b"Hello\ntotal = 0\n"}


def looked_up(file, quote):
    cited = [Citation(file=file, quote=quote, found="patch")]
    scores = Scores(correctness=5, completeness=5, quality=5, safety=5, citations=cited)
    return verified(scores, PATCH, BASE.get).citations[0]


@pytest.mark.parametrize(
    ("file", "quote", "place"),
    [
        ("utils.py", "total = 0", "patch utils.py:2"),
        ("pkg/utils.py", "total = 0", "patch pkg/utils.py:11"),
        ("pkg/utils.py:13", "total = 0", "patch pkg/utils.py:13"),
        ("pkg/utils.py:13-14", "total = 0", "patch pkg/utils.py:13"),
        ("pkg/utils.py:13:5", "total = 0", "patch pkg/utils.py:13"),
        ("pkg/utils.py#L13", "total = 0", "patch pkg/utils.py:13"),
        ("`pkg/utils.py` (line 13)", "total = 0", "patch pkg/utils.py:13"),
        ("pkg/utils.py:900", "return a + b", "patch pkg/utils.py:12"),
        ("./utils.py", "total = 0", "patch utils.py:2"),
        ("b/pkg/utils.py", "total = 0", "patch pkg/utils.py:11"),
        ("/tmp/tree/pkg/utils.py", "total = 0", "patch pkg/utils.py:11"),
        ("new.py", 'name = "new"', "patch src/new.py:5"),
        ("old.py", 'name = "new"', "patch src/new.py:5"),
        ("utils.py", "LIMIT", "patch utils.py:1"),
        ("pkg/utils.py", "def add(a, b):\n  total = 0", "patch pkg/utils.py:10"),
        ("pkg/utils.py", "-  return a - b\n+  total = 0", "patch pkg/utils.py:11"),
        ("utils.py:2", "import os", "base utils.py:2"),
        ("src/new.py", "kept = 1", "base old.py:2"),
        ("README", "total = 0", "base README:2"),
    ],
)
def test_a_quote_is_found_in_the_file_that_is_named(file, quote, place):
    citation = looked_up(file, quote)
    assert f"{citation.found} {citation.found_at.path}:{citation.found_at.line}" == place
    assert citation.found_at.as_cited


@pytest.mark.parametrize(
    ("file", "quote"),
    [
        ("utils.py", "invented()"),
        ("utils.py", " \n"),
        ("utils.py", "LIMIT = 4"),
        ("utils.py", "IMIT = 42"),
        ("utils.py", "+LIMIT = 41"),
        ("utils.py", "-LIMIT = 42"),
        ("utils.py", "total = 0\nFAR = True"),
        ("utils.py", "diff --git a/utils.py"),
        ("pkg/utils.py", "import os"),
    ],
)
def test_a_false_quote_is_found_nowhere(file, quote):
    citation = looked_up(file, quote)
    assert (citation.found, citation.found_at) == ("nowhere", None)


def test_a_quote_from_another_file_says_so():
    found_at = looked_up("utils.py", "return a + b").found_at
    assert (found_at.path, found_at.as_cited) == ("pkg/utils.py", False)


def test_a_quote_of_what_the_patch_removes_says_so():
    assert looked_up("utils.py", "LIMIT = 41").found_at.removed
    assert not looked_up("utils.py", "LIMIT").found_at.removed


def test_a_quote_of_the_patched_file_may_begin_above_the_hunk_and_end_below_it():
    base = "".join(f"line {number}\n" for number in range(1, 21)).encode()
    patch = "diff --git a/a b/a\n@@ -9,3 +9,4 @@\n line 9\n-line 10\n+ten\n+and more\n line 11\n"

    def found(*rows):
        cited = [Citation(file="a", quote="\n".join(rows))]
        scores = Scores(correctness=5, completeness=5, quality=5, safety=5, citations=cited)
        citation = verified(scores, patch, {"a": base}.get).citations[0]
        return citation.found, citation.found_at and citation.found_at.line

    assert found(*(f"line {number}" for number in range(4, 10)), "ten") == ("patch", 9)
    assert found("and more", "line 11", "line 12") == ("patch", 11)
    assert found("line 8", "ten") == ("nowhere", None)
