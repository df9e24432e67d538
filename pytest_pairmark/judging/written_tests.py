"""Which tests a patch adds or changes, in any language."""

import re
from collections.abc import Collection, Sequence

from ..model import Case


def written_by_patch(
    cases: Sequence[Case], before: bytes | None, after: bytes, base_cases: Sequence[Case]
) -> set[str]:
    """The ids of those tests of one file that are new, or whose code differs between its two versions."""
    if before is None:
        return {case.id for case in cases}
    files = {case.file for case in cases}
    on_base = {case.id for case in base_cases if case.file in files and case.status != "broken"}
    titles = {case.id: _title(case) for case in cases}
    edited = {title for title in set(titles.values()) if _blocks(title, before) != _blocks(title, after)}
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


def _blocks(title: str, content: bytes) -> list[str]:
    """Each line that holds the title, with the lines that are indented below it."""
    holds_title = re.compile(rf"(?<!\w){re.escape(title)}(?!\w)")
    found = []
    depth = None  # the indent of the title's line, while its block lasts
    for line in content.decode(errors="replace").splitlines():
        if not line.strip():
            continue
        indent = len(line) - len(line.lstrip())
        # As in the `):` that ends a long Python signature.
        goes_on = line.lstrip().startswith(")") and line.rstrip().endswith((":", "{"))
        if depth is not None and indent <= depth and not goes_on:
            depth = None
        if depth is None and title in line and holds_title.search(line):
            depth = indent
        if depth is not None:
            found.append(line.strip())
    return found
