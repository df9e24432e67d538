"""The old tests that a solution contradicts, and what its commit makes them expect instead.

An agent sees those tests, and takes care to keep them passing. So the prompt must say how they change.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from textwrap import dedent

from ..ecosystems import kinds
from ..model import Case
from ..text import plain
from .changed_tests import own_name, title_of
from .commits import Commit
from .source_text import SourceText

# Those of the tests that fail with the solution, if these files are laid over the hidden tests.
Failing = Callable[[Sequence[Case], Mapping[str, bytes | None]], list[Case]]

_SHORT = 40  # lines, up to which changes that are alike are all shown
_TOKEN = re.compile(r"\w+|\S")


@dataclass(frozen=True)
class Revisions:
    tests: int = 0  # how many the solution contradicts. Parameters do not count
    diff: str = ""  # the changes to them, each below the name of its test or file


def find_revisions(commit: Commit, fixed: Sequence[Case], failing: Failing) -> Revisions:
    """Run the fixed tests as they were before the commit. Show the changes to those that then fail."""
    old_files = {file.path: commit.before(file.path) for file in commit.test_files if file.before is not None}
    old_tests = [case for case in fixed if _may_be_old(case, commit)]
    if not old_files or not old_tests:
        return Revisions()

    contradicted = {case.function: case for case in failing(old_tests, old_files)}
    changes = [list(_changes_in_test(commit, case)) for case in contradicted.values()]
    if not all(changes):  # what such a test expects lies in a table, a helper or a snapshot
        changes.append(list(_changes_around_tests(commit)))
    return Revisions(len(contradicted), _diff_of([change for each in changes for change in each]))


@dataclass(frozen=True)
class _Change:
    place: str
    lines: list[str]  # of a unified diff

    @property
    def gist(self) -> tuple[str, ...]:
        """The words that go and come. One new name in thirty tests has one gist."""
        old, new = (
            _TOKEN.findall("\n".join(line[1:] for line in self.lines if line.startswith(sign)))
            for sign in "-+"
        )
        edits = SequenceMatcher(None, old, new).get_opcodes()
        return tuple(" ".join([*old[a:b], "→", *new[c:d]]) for kind, a, b, c, d in edits if kind != "equal")


def _may_be_old(case: Case, commit: Commit) -> bool:
    for file in commit.test_files:
        if file.path == case.file:
            before, after = SourceText.versions(file)
            is_new = title_of(case, after) and not _tests_named(own_name(case), before)
            return file.before is not None and not is_new
    return True


def _changes_in_test(commit: Commit, case: Case) -> Iterator[_Change]:
    name = own_name(case)
    for file in commit.test_files:
        if file.path == case.file:
            before, after = (_tests_named(name, source) for source in SourceText.versions(file))
            rewritten = [text for text in after if text not in before]
            for old in before:
                if rewritten and old not in after:
                    yield from _changes(f"{file.path}, {name}", old, _most_alike(old, rewritten))


def _tests_named(name: str, source: SourceText) -> list[list[str]]:
    """The lines of each. Two classes may use one name, and Go adds that of a subtest after a slash."""
    nodes = [node for spelt, node in source.tests if spelt in (name, name.partition("/")[0])]
    return [[source.lines[number - 1] for number in sorted(source.lines_of([node]))] for node in nodes]


def _most_alike(lines: list[str], others: list[list[str]]) -> list[str]:
    return max(others, key=lambda other: SequenceMatcher(None, lines, other).ratio())


def _changes_around_tests(commit: Commit) -> Iterator[_Change]:
    for file in commit.test_files:
        if file.before is not None:
            before, after = map(_lines_around_tests, SourceText.versions(file))
            yield from _changes(file.path, before, after)


def _lines_around_tests(source: SourceText) -> list[str]:
    if not kinds.is_test_code(source.path):
        return source.lines
    left_out = source.lines_of(node for _, node in source.tests) | source.import_lines
    return [line for number, line in enumerate(source.lines, 1) if number not in left_out]


def _changes(place: str, before: list[str], after: list[str]) -> Iterator[_Change]:
    """Each run of changed lines, with a line on either side."""
    old, new = ([line.rstrip() for line in lines if line.strip()] for lines in (before, after))
    diff = "\n".join(unified_diff(old, new, n=1, lineterm=""))
    for hunk in re.split(r"(?m)\n^@@ .*\n", diff)[1:]:
        lines = hunk.split("\n")
        bodies = dedent("\n".join(line[1:] for line in lines)).split("\n")
        yield _Change(place, [f"{line[0]} {body}" for line, body in zip(lines, bodies, strict=True)])


def _diff_of(changes: Sequence[_Change]) -> str:
    """All of the changes if they are few, as the same words may mean something else in another place."""
    is_short = sum(len(change.lines) + 1 for change in changes) <= _SHORT
    lines: list[str] = []
    shown: set[str] = set()
    for change in changes:
        if change.gist and (is_short or not shown.issuperset(change.gist)):
            shown.update(change.gist)
            lines += [f"@@ {change.place}", *change.lines]
    return plain("\n".join(lines))
