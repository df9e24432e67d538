"""A run's per-test results, and the format in which our Python and JavaScript reporters write them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from ..model import Case, Record
from ..model.checks import CaseStatus
from ..text import clip, head, plain

EXIT = "pairmark: exit "  # how reporters/shell.sh records an exit code
_LONGEST_MESSAGE = 1000
_LONGEST_NAME = 500
_LONGEST_LINE = 1 << 24


@dataclass(frozen=True)
class Report:
    """What one run of a runner told."""

    cases: list[Case] = field(default_factory=list)
    problem: str = ""  # why the cases may not be all
    cut_short: bool = False  # the runner did not get to the end of its tests
    ill_formed: bool = False  # what it wrote could not be parsed


class _Line(Record):
    """One line of a report: a test, or the mark that the runner started or finished."""

    started: bool = False
    finished: bool = False
    key: str | None = None  # a later line with the same key replaces this one
    file: str | None = None  # a full path
    name: str = ""  # empty for a whole file
    status: CaseStatus = "broken"
    message: str = ""
    definition: str | None = None
    skipped_from: str | None = None


def read_json_lines(path: Path, top: Path, runner: str) -> Report:
    tests: dict[object, _Line] = {}
    finished = False
    for number, text in enumerate(lines_of(path)):
        try:
            line = _Line.model_validate_json(_without_lone_surrogates(text))
        except ValidationError:
            return Report(problem=f"the results of {runner} are ill-formed", cut_short=True, ill_formed=True)
        if line.started:
            continue
        if line.finished:
            finished = True
        elif not (finished and line.key in tests and line.status == "passed"):  # too late for a retry
            tests[line.key or number] = line
    locate = cache(lambda file: in_tree(file, top))
    cases = []
    for line in tests.values():
        case = make_case(locate(line.file), line.name, line.status, line.message, top)
        cases.append(case.but(definition=line.definition, skipped_from=locate(line.skipped_from)))
    if finished:
        return Report(numbered(cases))
    return Report(numbered(cases), f"{runner} ended before it had run all its tests", cut_short=True)


def _without_lone_surrogates(text: str) -> str:
    """A title may hold half a character, which JSON parsers refuse. Whole pairs are kept."""
    escape = r"\\ud[89ab]\w\w\\ud[c-f]\w\w|\\\\|(\\ud[89a-f]\w\w)"
    return re.sub(escape, lambda found: "?" if found[1] else found[0], text)


def make_case(file: str | None, name: str, status: CaseStatus, message: str, top: Path) -> Case:
    """A case whose id and message are the same in every tree. `name` is empty for a whole file or folder."""
    name = clip(name.replace(str(top), ""), _LONGEST_NAME)
    is_file = file is not None and (top / file).is_file()
    return Case(
        id="::".join(part for part in (file, name) if part) or "(the run)",
        file=file if is_file else None,
        status=status,
        message=tidy(message, top),
        whole_file=is_file and not name,
    )


def source_of(path: Path) -> str:
    """The text of a file in the tree; empty if there is none."""
    return head(path, 1 << 24) if path.is_file() else ""


def tidy(message: str, top: Path) -> str:
    return clip(plain(message.replace(f"{top}/", "")).strip(), _LONGEST_MESSAGE)


def in_tree(path: str | Path | None, top: Path) -> str | None:
    """A full path as it goes from the top of the tree; None if it lies outside."""
    if not path:
        return None
    for folder in (top, top.resolve()):
        if (full := Path(os.path.normpath(path))).is_relative_to(folder):
            return full.relative_to(folder).as_posix()
    return None


def lines_of(path: Path) -> Iterator[str]:
    """A file's lines, with no endless one held in memory."""
    with path.open("rb") as file:
        while line := file.readline(_LONGEST_LINE):
            yield line.decode(errors="replace").rstrip("\r\n")


def numbered(cases: Iterable[Case]) -> list[Case]:
    """Tests may share a title. Each still counts, as one more parameter of the same function."""
    seen = Counter[str]()
    unique = []
    for case in cases:
        seen[case.id] += 1
        unique.append(case if seen[case.id] == 1 else case.but(id=f"{case.id}[{seen[case.id]}]"))
    return unique


def merged(reports: list[Report], exited_0: bool) -> Report:
    """The reports of one check as one. A test that is in several has one result."""
    cases: dict[str, Case] = {}
    for report in reports:
        for case in report.cases:
            earlier = cases.get(case.id)
            saved_by_a_retry = earlier is not None and earlier.red and exited_0
            if earlier is None or saved_by_a_retry or _outweighs(case, earlier):
                cases[case.id] = case
    problems = dict.fromkeys(report.problem for report in reports if report.problem)
    return Report(
        list(cases.values()),
        "; ".join(problems),
        cut_short=any(report.cut_short for report in reports),
        ill_formed=any(report.ill_formed for report in reports),
    )


def _outweighs(case: Case, earlier: Case) -> bool:
    if case.red or earlier.red:
        return not earlier.red
    # An id that starts with its file is one test, which ran if it ran once. Another may be a namesake's.
    is_one_test = case.id.startswith(f"{case.file}::")
    return case.ran if is_one_test else not case.ran
