"""The tests that a commit adds or changes: which to run, and what their titles say."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from ..ecosystems import kinds
from ..model import Case
from ..proving.trial import Selection
from ..text import one_line
from .commits import ChangedFile, Commit
from .source_text import SourceText

_ISSUE = re.compile(
    r"(?i) ?\(?((regression test for|see|issues?|pr) )*((\{\w+\}|:\w+:)`\d+`|#\d+(, #\d+)*|https?://\S+)\)?"
)
# A private name, a subscript, or the steps of the code.
_INSIDES = re.compile(r"(?<![\w*])_+[a-zA-Z]|\w\[\d+\]|\bwe (?:\w+ ){0,2}call\b")
_MOST_USERS = 10  # of a changed helper or data file; the first race runs all tests anyway
_TITLE_LENGTH = 300


def changed_tests(commit: Commit) -> Selection:
    """Its test files, and those that mention its helpers and data. Where it can tell, only changed tests."""
    with_tests = [file for file in commit.test_files if _holds_tests(file)]
    support = set(commit.tests) - {file.path for file in with_tests}
    users = _tests_that_mention(commit, support)
    files = list(dict.fromkeys([*(file.path for file in with_tests), *users]))
    ids = []
    for file in with_tests:
        if file.path not in users:
            ids += [f"{file.path}::{name.replace('.', '::')}" for name in _changed_in(file)]
    return Selection(files, ids)


def titles(commit: Commit, cases: Iterable[Case]) -> list[str]:
    """What the commit's author wrote about each of these tests, where that is new.

    A title that is made from a table of inputs is left out, as it would give the test away.
    """
    sources = {file.path: SourceText.of(file) for file in commit.test_files}
    found = [title_of(case, sources[case.file]) for case in cases if case.file in sources]
    return list(dict.fromkeys(one_line(title, _TITLE_LENGTH) for title in found if title))


def own_name(case: Case) -> str:
    """A test's name without its file, class, groups and parameters."""
    return re.split("::| > ", case.function)[-1]


def title_of(case: Case, source: SourceText) -> str:
    """Empty unless an added line spells the test's name out."""
    name = own_name(case)
    for spelt, node in source.tests:
        is_this_function = node in source.marked("function") and spelt == name.partition("/")[0]
        if is_this_function and source.is_added(source.text.find(spelt, node.start_byte)):
            body = node.named_children[-1]
            docstrings = [each for each in source.marked("summary") if each.start_byte == body.start_byte]
            summaries = [_summary(source[source.content(each)]) for each in docstrings]
            return max([*summaries, _in_words(spelt)], key=len)
    strings = map(source.content, source.marked("title"))
    if not any(source[span] == name and source.is_added(span.start) for span in strings):
        return ""
    # A group's title may be made from a table too.
    parts = case.function.partition("::")[2].split(" > ")
    return " > ".join(part for part in parts if part in source.text)


def _holds_tests(file: ChangedFile) -> bool:
    """False for a helper or a table of cases that is only named like a test file."""
    source = SourceText.of(file)
    return kinds.is_runnable_test(file.path) and bool(source.marked("suite") - source.marked("class"))


def _tests_that_mention(commit: Commit, support: Iterable[str]) -> list[str]:
    """The test files that name one of these files, or that a snapshot among them belongs to."""
    paths = [
        PurePosixPath(path) for path in support if not path.endswith(kinds.rules_for(path).loaded_unnamed)
    ]
    patterns = [part for path in paths for part in ("-e", path.stem)]
    if not patterns:
        return []
    rows = commit.git.fields("grep", "-I", "-l", "-z", "-w", "-F", *patterns, commit.id, ok=1)
    found = [row.removeprefix(f"{commit.id}:") for row in rows]
    found = list(dict.fromkeys([*_owners_of(commit, paths), *found]))
    tests = [path for path in found if kinds.is_runnable_test(path) and PurePosixPath(path) not in paths]
    return tests[:_MOST_USERS]


def _owners_of(commit: Commit, data: Iterable[PurePosixPath]) -> list[str]:
    """The files that these are named after: `a.js` for `__snapshots__/a.js.snap` or `a/rows.csv`."""
    names = set()
    for path in data:
        beside = PurePosixPath(*(part for part in path.parts if part != "__snapshots__"))
        names |= {beside.with_suffix(""), *beside.parents}
    files = map(PurePosixPath, commit.git.listing(commit.id))
    return [str(file) for file in files if file in names or file.with_suffix("") in names]


def _changed_in(file: ChangedFile) -> list[str]:
    """The names of its tests that are new, changed or use a changed helper. Empty if that cannot be told."""
    before, after = map(_statements, SourceText.versions(file))
    tests = _collected_tests(SourceText.of(file))
    changed = [name for name, text in after.items() if before.get(name) != text]
    for name in changed:  # the list grows by the users of each helper
        if name in tests:
            continue
        mention = re.compile(rf"\b{re.escape(name.rpartition('.')[2])}\b")
        users = [other for other, text in after.items() if other != name and mention.search(text)]
        in_a_mixin = ".test" in name
        if in_a_mixin or (name in before and not users):  # such as `setUp`, which acts without being named
            return []
        changed += [user for user in users if user not in changed]
    return [each for name in changed for each in tests.get(name, ())]


def _statements(source: SourceText) -> dict[str, str]:
    """The code of each function, method and assignment by its full name. The rest is "other code"."""
    if source.marked("broken"):
        return {}
    by_start = {each.node.start_byte: each for each in source.declarations}
    ignored = source.marked("import") | source.marked("comment")
    found: dict[str, str] = {}
    last_class, its_end = "", 0
    for node in sorted(source.marked("statement") - ignored, key=lambda node: node.start_byte):
        declared = by_start.get((node.child_by_field_name("definition") or node).start_byte)
        if declared and declared.node in source.marked("class") and not declared.owner:
            last_class, its_end = declared.name, node.end_byte
            continue
        owner = f"{last_class}." if node.start_byte < its_end else ""
        name = owner + (
            declared.name if declared and declared.node not in source.marked("class") else "other code"
        )
        found[name] = found.get(name, "") + source[node]
    return found


def _collected_tests(source: SourceText) -> dict[str, list[str]]:
    """By a test's full name, those under which a runner finds it: a class's heirs in the file run it too."""
    classes = [each for each in source.declarations if each.node in source.marked("class")]
    lineage: dict[str, set[str]] = {}  # each class with all that it inherits from
    for each in classes:
        bases = [source[span] for span in source.spans("base", within=each.node)]
        lineage[each.name] = {each.name}.union(*(lineage.get(base, ()) for base in bases))
    suites = {each.name for each in classes if each.node in source.marked("suite")}
    collected = [name for name in lineage if lineage[name] & suites]

    found = {}
    for test in source.declarations:
        names = [f"{name}.{test.name}" for name in collected if test.owner in lineage[name]]
        if test.node in source.marked("test") and (names or not test.owner):
            found[test.full_name] = names or [test.name]
    return found


def _summary(docstring: str) -> str:
    """Its first paragraph, less the sentences that speak of the code's insides."""
    paragraph = " ".join(re.split(r"\n\s*\n", docstring.strip())[0].split())
    sentences = re.split(r"(?<=\.) ", _ISSUE.sub("", paragraph))
    return " ".join(each for each in sentences if not _INSIDES.search(each)).strip(" :")


def _in_words(name: str) -> str:
    """`test_keeps_order` and `TestKeepsOrder` give "keeps order"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("_", " ").lower().split()
    return " ".join(words[1:] if words[:1] == ["test"] else words)
