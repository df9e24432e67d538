"""Per-test results from JUnit XML, each tied to its file in the tree where that can be told."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import IO, Literal
from xml.etree import ElementTree

from ..model import Case

_Status = Literal["passed", "failed", "skipped", "broken"]


def read_cases(reports: Iterable[IO[bytes]], top: Path, workdir: Path) -> list[Case] | None:
    """The cases of all reports; None if none of them can be read. A later report overrules an earlier."""
    locate = cache(lambda hint: _locate(hint, top, workdir))
    cases: dict[str, Case] = {}
    readable = False
    for report in reports:
        try:
            cases |= _numbered(
                Case(
                    id=name.replace(str(top), ""),
                    file=next(filter(None, map(locate, hints)), None),
                    status=status,
                )
                for name, hints, status in _parse(report)
            )
            readable = True
        except ElementTree.ParseError:
            continue
    return list(cases.values()) if readable else None


def _numbered(cases: Iterable[Case]) -> dict[str, Case]:
    """Tests may share a title. Each still counts, as one more parameter of the same function."""
    by_id: dict[str, Case] = {}
    seen: dict[str, int] = {}
    for case in cases:
        seen[case.id] = seen.get(case.id, 0) + 1
        unique = case if seen[case.id] == 1 else case.but(id=f"{case.id}[{seen[case.id]}]")
        by_id[unique.id] = unique
    return by_id


def _parse(report: IO[bytes]) -> Iterator[tuple[str, list[str], _Status]]:
    suites: list[dict[str, str]] = []
    for event, element in ElementTree.iterparse(report, ("start", "end")):
        if element.tag == "testsuite":
            suites = [*suites, dict(element.attrib)] if event == "start" else suites[:-1]
        elif element.tag == "testcase" and event == "end":
            group, name = element.get("classname", ""), element.get("name", "")
            around = [suite.get(key, "") for suite in reversed(suites) for key in ("file", "name")]
            hints = [hint for hint in (element.get("file"), group, *around, name) if hint]
            yield f"{group}::{name}" if group else name, hints, _status(element, group, name)
            element.clear()


def _status(case: ElementTree.Element, group: str, name: str) -> _Status:
    faults = [*case.findall("failure"), *case.findall("error")]
    if not faults:
        return "passed" if case.find("skipped") is None else "skipped"
    # A file that does not load is one case: from pytest with this message, from others under its name.
    named_as_file = re.fullmatch(r"\S+\.[cm]?[jt]sx?", name) and group in (name, "", "test")
    return "broken" if named_as_file or faults[0].get("message") == "collection failure" else "failed"


def _locate(hint: str, top: Path, workdir: Path) -> str | None:
    """The file that a path or a dotted name such as `tests.test_api.TestLogin` stands for."""
    dotted = hint.split(".")
    guesses = [hint, *("/".join(dotted[:end]) + ".py" for end in range(len(dotted), 0, -1))]
    # pytest names tests from its rootdir, which may be the folder of the tests.
    for folder in (workdir, *workdir.parents[: len(workdir.parts) - len(top.parts)], workdir / "tests"):
        for guess in guesses:
            path = Path(os.path.normpath(folder / guess))
            if path.is_relative_to(top) and os.path.isfile(path):  # noqa: PTH113 (false for an odd name)
                return path.relative_to(top).as_posix()
    return None
