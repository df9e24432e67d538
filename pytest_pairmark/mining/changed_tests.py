"""The tests that a commit adds or changes: which to run, and what their titles say."""

import ast
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from ..grading import kinds
from ..model import Case
from ..proving.trial import Selection
from ..text import one_line
from .commits import ChangedFile, Commit
from .declarations import Function, parse_python
from .source_text import SourceText

_HOLDS_TESTS = re.compile(r"\b(it|test|describe|suite)\b[.(]|\bdef test|\bfunc (Test|Example)|#\[\w*:*test")
_BEFORE_A_TITLE = r"""\b(def|fn|func) |\b((it|test|specify)(\.\w+)*\(|(name|title|description):)\s*["'`]"""
_ISSUE = re.compile(
    r"(?i) ?\(?((regression test for|see|issues?|pr) )*((\{\w+\}|:\w+:)`\d+`|#\d+(, #\d+)*|https?://\S+)\)?"
)
_PRIVATE_NAME = re.compile(r"(?<![\w*])_+[a-zA-Z]")
_MOST_USERS = 10  # of a changed helper or data file; the first race runs all tests anyway
_TITLE_LENGTH = 300


def changed_tests(commit: Commit) -> Selection:
    """Its test files, and those that mention its helpers and data. In Python, only the tests that changed."""
    with_tests = [file for file in commit.test_files if _holds_tests(file)]
    support = set(commit.tests) - {file.path for file in with_tests}
    users = _tests_that_mention(commit, support)
    files = list(dict.fromkeys([*(file.path for file in with_tests), *users]))
    ids = []
    for file in with_tests:
        if file.path.endswith(".py") and file.path not in users:
            ids += [f"{file.path}::{name}" for name in _changed_python_tests(file)]
    return Selection(files, ids)


def titles(commit: Commit, cases: Iterable[Case]) -> list[str]:
    """What the commit's author wrote about each of these tests, where that is new.

    A title that is made from a table of inputs is left out, as it would give the test away.
    """
    files = {file.path: file for file in commit.test_files}
    python = {path: _python_tests(file.after) for path, file in files.items() if path.endswith(".py")}
    found = []
    for case in cases:
        file = files.get(case.file or "")
        if file is None:
            continue
        name = case.function.partition("::")[2]
        own_name = re.split("::| > ", name)[-1]
        if file.path.endswith((".go", ".rs")):
            own_name = own_name.partition("/")[0]
        if not re.search(rf"""({_BEFORE_A_TITLE}){re.escape(own_name)}["'`(]""", file.added_text):
            continue
        if file.path in python:
            summary = _summary(python[file.path].get(name))
            found.append(max(summary, _in_words(own_name), key=len))
        elif file.path.endswith((".go", ".rs")):
            found.append(_in_words(own_name))
        else:
            found.append(_without_generated_groups(name, file.after))
    return list(dict.fromkeys(one_line(title, _TITLE_LENGTH) for title in found if title))


def _without_generated_groups(name: str, source: str) -> str:
    """A test's title below those of its groups that the file spells out."""
    *groups, own_name = name.split(" > ")
    written = [group for group in groups if group in source]
    return " > ".join([*written, own_name])


def _holds_tests(file: ChangedFile) -> bool:
    """False for a table of cases that is only named like a test file, whatever its strings say."""
    if not kinds.is_runnable_test(file.path):
        return False
    source = SourceText.of(file)
    return any(source.is_code(found.start()) for found in _HOLDS_TESTS.finditer(file.after))


def _tests_that_mention(commit: Commit, support: Iterable[str]) -> list[str]:
    """The test files that name one of these files, or that a snapshot among them belongs to."""
    paths = [PurePosixPath(path) for path in support if not path.endswith(("conftest.py", "__init__.py"))]
    patterns = [part for path in paths for part in ("-e", path.stem)]
    if not patterns:
        return []
    rows = commit.git.fields("grep", "-I", "-l", "-z", "-w", "-F", *patterns, commit.id, ok=1)
    found = [row.removeprefix(f"{commit.id}:") for row in rows]
    found += [str(path.parent.parent / path.stem) for path in paths if path.parent.name == "__snapshots__"]
    tests = [path for path in found if kinds.is_runnable_test(path) and PurePosixPath(path) not in paths]
    return tests[:_MOST_USERS]


def _changed_python_tests(file: ChangedFile) -> list[str]:
    """The names of its tests that are new, changed or use a changed helper. Empty if that cannot be told."""
    before, after = _python_parts(file.before or ""), _python_parts(file.after)
    tests = _python_tests(file.after)
    changed = [name for name, text in after.items() if before.get(name) != text]
    for name in changed:  # the list grows by the users of each helper
        if name in tests:
            continue
        mention = re.compile(rf"\b{re.escape(name.rpartition('::')[2])}\b")
        users = [other for other, text in after.items() if other != name and mention.search(text)]
        in_a_mixin = "::test" in name
        if in_a_mixin or (name in before and not users):  # such as `setUp`, which acts without being named
            return []
        changed += [user for user in users if user not in changed]
    return [name for name in changed if name in tests]


def _python_parts(text: str) -> dict[str, str]:
    """The source of each function, method and assignment, by name."""
    lines = re.split(r"\r\n|\r|\n", text)
    parts: dict[str, str] = {}
    for name, node in _python_statements(text):
        first_line = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        parts[name] = parts.get(name, "") + "\n".join(lines[first_line - 1 : node.end_lineno])
    return parts


def _python_tests(text: str) -> dict[str, Function]:
    """The test functions that a runner finds under their own name, by that name."""
    module = parse_python(text)
    classes = [node for node in module.body if isinstance(node, ast.ClassDef)] if module else []
    inherited = {ast.unparse(base) for node in classes for base in node.bases}
    collected = {""} | {node.name for node in classes if _is_test_class(node)} - inherited
    tests = {}
    for name, node in _python_statements(text):
        if (
            isinstance(node, Function)
            and node.name.startswith("test")
            and name.rpartition("::")[0] in collected
        ):
            tests[name] = node
    return tests


def _is_test_class(node: ast.ClassDef) -> bool:
    return node.name.startswith("Test") or any("TestCase" in ast.unparse(base) for base in node.bases)


def _python_statements(text: str) -> list[tuple[str, ast.stmt]]:
    """What a module and its classes hold, apart from imports, each under a name."""

    def named(node: ast.stmt) -> str:
        match node:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                return name
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                return name
        return "other code"

    module = parse_python(text)
    found: list[tuple[str, ast.stmt]] = []
    for node in module.body if module else ():
        if isinstance(node, ast.ClassDef):
            found += [(f"{node.name}::{named(member)}", member) for member in node.body]
        elif not isinstance(node, ast.Import | ast.ImportFrom):
            found.append((named(node), node))
    return found


def _summary(function: Function | None) -> str:
    """The first paragraph of its docstring, less the sentences that speak of the code's insides."""
    docstring = ast.get_docstring(function) if function else None
    paragraph = " ".join((docstring or "").partition("\n\n")[0].split())
    sentences = re.split(r"(?<=\.) ", _ISSUE.sub("", paragraph))
    return " ".join(each for each in sentences if not _PRIVATE_NAME.search(each)).strip(" :")


def _in_words(name: str) -> str:
    """`test_keeps_order` and `TestKeepsOrder` give "keeps order"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("_", " ").lower().split()
    return " ".join(words[1:] if words[:1] == ["test"] else words)
