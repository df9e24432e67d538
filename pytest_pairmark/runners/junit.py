"""Per-test results from JUnit XML, each tied to its file in the tree where that can be told."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from ..model import Case
from ..model.checks import CaseStatus
from .reports import Report, in_tree, numbered, tidy

# Several runners copy colour codes into their XML, which allows them neither raw nor as references.
_FORBIDDEN = re.compile(rb"(?:\x1b|&#x0*1[bB];|&#0*27;)(?:\[[0-9;]*m)?|[\x00-\x08\x0b-\x0c\x0e-\x1f]")
# The names under which runners list a failed hook, suite or build as if it were a test.
_STAND_IN = re.compile(
    r'"(before|after) (all|each)" hook|^Test suite failed to run|^Test execution failure'
    r"|^(TestMain|\[(build|setup) failed\]|(initialization|execution)Error|classMethod|)$"
)
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
_GO_TEST = re.compile(r"Test\w+(/\S+)?")  # with its subtest
_SKIPPED_AT = re.compile(r"(?:\(')?(/.+?\.py)(?::|', )\d+")  # as pytest writes it


@dataclass(frozen=True)
class _Entry:
    """One `testcase` element."""

    group: str
    name: str
    hints: list[str]  # each may be the path or the dotted name of its file
    status: CaseStatus
    message: str
    detail: str


@dataclass(frozen=True)
class _WithoutColours:
    xml: IO[bytes]

    def read(self, size: int = -1, /) -> bytes:
        piece = self.xml.read(size) + self.xml.readline()  # no code is cut in two
        return _FORBIDDEN.sub(b"", piece)


def read_junit(xml: IO[bytes], source: str, top: Path, workdir: Path, exited_0: bool = False) -> Report:
    """The tests of one document. `source` names it in a message."""
    try:
        entries = list(_entries(xml))
    except ElementTree.ParseError as error:
        return Report(problem=f"{source} is ill-formed ({error})", ill_formed=True)
    locate = cache(_Finder(top, workdir).locate)
    suites = {(entry.group, entry.name.rpartition(" > ")[0]) for entry in entries}
    cases = []
    for entry in _last_tries(entries, exited_0):
        id = f"{entry.group}::{entry.name}" if entry.group else entry.name
        whole_file = _stands_for_a_file(entry)
        stands_in = whole_file or _STAND_IN.search(entry.name) or (entry.group, entry.name) in suites
        skipped_at = _SKIPPED_AT.match(entry.detail) if entry.status == "skipped" else None
        case = Case(
            id=id.replace(str(top), ""),
            file=next(filter(None, map(locate, entry.hints)), None),
            status="broken" if entry.status == "failed" and stands_in else entry.status,
            message=tidy(_message(entry), top),
            definition=entry.name.partition("/")[0] if _GO_TEST.fullmatch(entry.name) else None,
            skipped_from=in_tree(skipped_at[1], top) if skipped_at else None,
            whole_file=whole_file,
        )
        cases.append(case)
    return Report(numbered(cases))


def _entries(xml: IO[bytes]) -> Iterator[_Entry]:
    suites: list[dict[str, str]] = []
    for event, element in ElementTree.iterparse(_WithoutColours(xml), ("start", "end")):
        if element.tag == "testsuite":
            suites = [*suites, dict(element.attrib)] if event == "start" else suites[:-1]
        elif element.tag == "testcase" and event == "end":
            group, name = element.get("classname", ""), element.get("name", "")
            around = [suite.get(key, "") for suite in reversed(suites) for key in ("file", "name")]
            hints = [hint for hint in (element.get("file"), group, *around, name) if hint]
            status, why = _outcome(element)
            yield _Entry(group, name, hints, status, why.get("message", ""), (why.text or "").strip()[:4000])
            element.clear()


def _outcome(case: ElementTree.Element) -> tuple[CaseStatus, ElementTree.Element]:
    """A test's status, and the element that says why."""
    skipped = case.find("skipped")
    faults = [*case.findall("failure"), *case.findall("error")]
    # Node lets a `todo` test fail.
    if skipped is not None and (not faults or skipped.get("type") == "todo"):
        return "skipped", skipped
    return ("failed", faults[0]) if faults else ("passed", ElementTree.Element("none"))


def _last_tries(entries: list[_Entry], exited_0: bool) -> list[_Entry]:
    """A failed test that is listed again was retried. If it passes in a run that failed, it is a namesake."""
    kept: list[_Entry] = []
    failed: dict[tuple[str, ...], int] = {}  # where each is in `kept`
    for entry in entries:
        key = (entry.group, entry.name, *entry.hints)
        if entry.status == "failed":
            if key not in failed:
                failed[key] = len(kept)
                kept.append(entry)
        elif key in failed and exited_0:
            kept[failed.pop(key)] = entry
        else:
            kept.append(entry)
    return kept


def _stands_for_a_file(entry: _Entry) -> bool:
    """A file that does not load is one entry: from pytest with its message, from others under its name."""
    if entry.message in ("collection failure", "collection skipped"):
        return True
    named_as_file = _SCRIPT.fullmatch(entry.name) is not None
    in_no_suite = entry.group in (entry.name, "", "test", "Test suite failed to run")
    return entry.status == "failed" and named_as_file and in_no_suite


def _message(entry: _Entry) -> str:
    """Some runners say only `Failed` in the attribute, and some have none."""
    if entry.status != "failed":
        return ""
    if len(entry.message.split()) < 3 and entry.detail:
        return entry.detail
    return entry.message


@dataclass
class _Finder:
    top: Path
    workdir: Path

    def locate(self, hint: str) -> str | None:
        """The file that a path or a dotted name such as `tests.test_api.TestLogin` stands for."""
        dotted = hint.split(".")
        guesses = [hint, *("/".join(dotted[:end]) + ".py" for end in range(len(dotted), 0, -1))]
        # pytest names tests from its rootdir, which may lie above the workdir or below it.
        above = [self.workdir, *self.workdir.parents, self.workdir / "tests"]
        found = next(self._files(above, guesses), None)
        if found or not re.fullmatch(r"[\w./-]+", hint):
            return found
        below = set(self._files(self._packages, guesses))
        return below.pop() if len(below) == 1 else None

    @cached_property
    def _packages(self) -> list[Path]:
        found = (path.parent for pattern in ("*/test*", "*/*/test*") for path in self.workdir.glob(pattern))
        return [folder for folder in set(found) if "node_modules" not in folder.parts]

    def _files(self, folders: list[Path], guesses: list[str]) -> Iterator[str]:
        paths = (os.path.normpath(f"{folder}/{guess}") for folder in folders for guess in guesses)
        inside = (path for path in paths if path.startswith(f"{self.top}/"))
        return (path.removeprefix(f"{self.top}/") for path in inside if os.path.isfile(path))  # noqa: PTH113
