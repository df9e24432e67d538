"""Per-test results from JUnit XML, each tied to its file in the tree where that can be told."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import IO, Literal
from xml.etree import ElementTree

from ..model import Case

_Status = Literal["passed", "failed", "skipped", "broken"]
_WORST_FIRST = ("broken", "failed", "skipped", "passed")


def read_cases(reports: Iterable[IO[bytes]], top: Path, workdir: Path, exited_0: bool) -> list[Case] | None:
    """The cases of all reports; None if none of them can be read."""
    locate = cache(_Finder(top, workdir).locate)
    cases: dict[str, Case] | None = None
    for report in reports:
        with suppress(ElementTree.ParseError):
            found = _numbered(
                Case(
                    id=name.replace(str(top), ""),
                    file=next(filter(None, map(locate, hints)), None),
                    status=status,
                )
                for name, hints, status in _parse(report)
            )
            cases = cases or {}
            for key, case in found.items():
                # In two reports, it is a second try that saved the check, or a namesake in another package.
                earlier = cases.get(key, case)
                retried = exited_0 and earlier.red
                cases[key] = (
                    case if retried else min(case, earlier, key=lambda c: _WORST_FIRST.index(c.status))
                )
    return None if cases is None else list(cases.values())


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
    last = None
    for event, element in ElementTree.iterparse(report, ("start", "end")):
        if element.tag == "testsuite":
            suites = [*suites, dict(element.attrib)] if event == "start" else suites[:-1]
        elif element.tag == "testcase" and event == "end":
            group, name = element.get("classname", ""), element.get("name", "")
            around = [suite.get(key, "") for suite in reversed(suites) for key in ("file", "name")]
            hints = [hint for hint in (element.get("file"), group, *around, name) if hint]
            # pytest lists a test again if its teardown fails after the test itself did.
            error = element.find("error")
            if not (
                last == (group, name) and error is not None and "on teardown" in error.get("message", "")
            ):
                yield f"{group}::{name}" if group else name, hints, _status(element, group, name)
            last = group, name
            element.clear()


def _status(case: ElementTree.Element, group: str, name: str) -> _Status:
    faults = [*case.findall("failure"), *case.findall("error")]
    if not faults:
        return "passed" if case.find("skipped") is None else "skipped"
    # A file that does not load is one case: from pytest with this message, from others under its name.
    named_as_file = re.fullmatch(r"\S+\.[cm]?[jt]sx?", name) and group in (name, "", "test")
    return "broken" if named_as_file or faults[0].get("message") == "collection failure" else "failed"


@dataclass
class _Finder:
    top: Path
    workdir: Path

    def locate(self, hint: str) -> str | None:
        """The file that a path or a dotted name such as `tests.test_api.TestLogin` stands for."""
        dotted, workdir = hint.split("."), self.workdir
        guesses = [hint, *("/".join(dotted[:end]) + ".py" for end in range(len(dotted), 0, -1))]
        # pytest names tests from its rootdir, which may lie above the workdir or below it.
        above = [workdir, *workdir.parents[: len(workdir.parts) - len(self.top.parts)], workdir / "tests"]
        if found := next(self._files(above, guesses), None):
            return found
        below = set(self._files(self._packages, guesses)) if re.fullmatch(r"[\w./-]+", hint) else set()
        return below.pop() if len(below) == 1 else None

    @cached_property
    def _packages(self) -> list[Path]:
        found = (path.parent for pattern in ("*/test*", "*/*/test*") for path in self.workdir.glob(pattern))
        return [folder for folder in set(found) if "node_modules" not in folder.parts]

    def _files(self, folders: list[Path], guesses: list[str]) -> Iterator[str]:
        paths = (os.path.normpath(f"{folder}/{guess}") for folder in folders for guess in guesses)
        inside = (path for path in paths if path.startswith(f"{self.top}/"))
        return (path.removeprefix(f"{self.top}/") for path in inside if os.path.isfile(path))  # noqa: PTH113
