"""Which tests a patch adds or changes, in any language."""

import re
from collections.abc import Collection, Sequence

from ..model import Case
from ..syntax.source import Source
from ..text import decode


def written_by_patch(
    cases: Sequence[Case], before: bytes | None, after: bytes, base_cases: Sequence[Case]
) -> set[str]:
    """The ids of those tests of one file that are new, or whose code differs between its two versions."""
    if before is None:
        return {case.id for case in cases}
    files = {case.file for case in cases}
    on_base = {case.id for case in base_cases if case.file in files and case.status != "broken"}
    titles = {case.id: _title(case) for case in cases}
    path = next(iter(files), None) or ""
    old, current = Source(path, decode(before)), Source(path, decode(after))
    edited = {title for title in set(titles.values()) if _code(title, old) != _code(title, current)}
    if on_base.isdisjoint(titles):
        # On the base the file did not load, had another name, or reported through JUnit. Only its text tells.
        on_base = set(titles)
    new = titles.keys() - on_base
    return new | {test for test, title in titles.items() if title in edited}


def failing(tests: Collection[str], cases: Sequence[Case], check_passed: bool) -> list[str]:
    """Those of `tests` that failed in a run, or that it never reached because it broke."""
    statuses = {case.id: case.status for case in cases}
    if_absent = "skipped" if check_passed else "failed"
    return [test for test in tests if statuses.get(test, if_absent) in ("failed", "broken")]


def _title(case: Case) -> str:
    """The part of a test's id that its code spells out."""
    name = re.split(r"::| > ", case.function)[-1]
    if (case.file or "").endswith(".go"):
        return name.partition("/")[0]  # a subtest's name is mostly computed
    return name


def _code(title: str, source: Source) -> list[str]:
    """The lines of the tests with this title, without their indentation.

    Where the grammar knows no such test, as with a row of a table or a language without a grammar,
    they are each line that holds the title and those that are indented below it.
    """
    blocks = [source[node] for name, node in source.tests if name == title]
    if not blocks and title in source.text:
        block = rf"(?m)^([ \t]*+).*(?<!\w){re.escape(title)}(?!\w).*(?:\n\1[ \t].*|\n\r?$)*"
        blocks = [found[0] for found in re.finditer(block, source.text)]
    return [line.strip() for block in blocks for line in block.splitlines() if line.strip()]
