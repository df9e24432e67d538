"""`cargo test`."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from ..model import Case
from ..model.checks import CaseStatus
from ..syntax.source import Source
from ..text import plain
from .protocol import Selection, TestRunner
from .reports import Report, in_tree, lines_of, make_case, numbered, source_of
from .shell import quoted

_ALL_TARGETS = ("--all-targets", "--tests", "--lib", "--bins", "--doc")
_BINARY = re.compile(r" +Running (?:unittests )?(.+\.rs) \(.*/(\w+)-\w+\)$| +Doc-tests (\S+)$")
_TEST = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)")
_OUTPUT_OF = re.compile(r"---- (.+) stdout ----$")
_DOCTEST = re.compile(r"(.+?) - (.*?) ?\(line \d+\)")
_ERROR_PLACE = re.compile(r" *--> (.+\.rs):\d+:\d+$")
_STATUSES: dict[str, CaseStatus] = {"ignored": "skipped", "FAILED": "failed"}
_MESSAGE_LINES = 12


class CargoTest(TestRunner):
    name = "cargo test"
    key = "cargo"
    command = re.compile(r"(?<!\S)(\S*/)?cargo( \+\S+)? test(?!\S)")
    suffixes = (".rs",)
    test_names = "*_test.rs *_tests.rs tests.rs"
    configuration = "**/.cargo/config **/.cargo/config.toml rust-toolchain*"
    loads_all_or_none = False  # and other files name its modules, so none can be left out
    reports_by_output = True
    programs = ("cargo",)
    usual_command = "cargo test --no-fail-fast"

    def read(self, report: Path, top: Path) -> Report:
        """Stable Rust has no other format than the one that it prints."""
        lines = lines_of(report)
        sources = _Sources(top, Path(next(lines, "")))
        binaries, errors = _parse(map(plain, lines))
        cases = [case for binary in binaries for case in _cases(binary, sources)]
        if not binaries:
            for path, error in errors.items():
                cases.append(make_case(sources.of_compiler(path), "", "broken", error, top))
        return Report(numbered(cases))

    def select(self, words: list[str], selection: Selection) -> str:
        if not selection.files:
            return " ".join(words)
        split = words.index("--") if "--" in words else len(words)
        for_cargo = [word for word in words[:split] if word not in _ALL_TARGETS]
        for_tests = words[split + 1 :]
        targets = dict.fromkeys(_target(file, selection) for file in selection.files)
        if selection.all_names:
            for_tests += quoted("--exact", *selection.all_names)
        return " ".join([*for_cargo, *targets, *(["--", *for_tests] if for_tests else [])])


def with_original_tests(before: bytes, after: bytes) -> bytes | None:
    """A source file as it is `after`, with the test module that it had `before`.

    None unless each has one such module, with no syntax error in it, so that its end is certain.
    """
    old, new = (Source("lib.rs", os.fsdecode(content)) for content in (before, after))
    modules = [list(source.marked("test_module")) for source in (old, new)]
    if any(len(found) != 1 or found[0].has_error for found in modules):
        return None
    start, end = modules[1][0].byte_range
    return os.fsencode(new.text[:start] + old[modules[0][0]] + new.text[end:])


def _target(file: str, selection: Selection) -> str:
    """The option of cargo that builds the tests in a file."""
    parts = PurePosixPath(file).with_suffix("").parts
    if "src" in parts:
        package = PurePosixPath(*parts[: parts.index("src")])
        return "--lib" if selection.read(str(package / "src/lib.rs")) is not None else "--bins"
    if "tests" in parts[:-1]:
        return " ".join(quoted("--test", parts[parts.index("tests") + 1]))
    return "--tests"


@dataclass
class _Binary:
    """The output of one test binary, or of one crate's doctests."""

    crate: str
    root: str  # the file that it was built from, from its package's folder; empty for doctests
    running: bool = False
    statuses: dict[str, CaseStatus] = field(default_factory=dict)
    output: dict[str, list[str]] = field(default_factory=dict)  # by test
    _captured: list[str] | None = None  # the output that the next line belongs to
    _lists_failures: bool = False

    def take(self, line: str) -> None:
        if re.fullmatch(r"running \d+ tests?", line):
            self.running = True
        elif line.startswith("test result: "):
            self.running, self._captured, self._lists_failures = False, None, False
        elif line in ("failures:", "successes:"):
            self._captured, self._lists_failures = None, line == "failures:"
        elif about := _OUTPUT_OF.match(line):
            self._captured = self.output.setdefault(about[1], [])
        elif self._captured is not None:
            if line and len(self._captured) < _MESSAGE_LINES and "RUST_BACKTRACE" not in line:
                self._captured.append(line)
        elif self._lists_failures and line.startswith("    "):
            self.statuses[line.strip()] = "failed"
        elif self.running and (test := _TEST.search(line)):
            # With `--nocapture` a test's own output may come first, and the list of failures settles it.
            self.statuses[test[1]] = _STATUSES.get(test[2].partition(",")[0], "passed")


def _parse(lines: Iterable[str]) -> tuple[list[_Binary], dict[str, str]]:
    """The binaries that ran, and the compiler's first error in each file."""
    binaries: list[_Binary] = []
    errors: dict[str, str] = {}
    previous = ""
    for line in lines:
        if binary := _BINARY.match(line):
            binaries.append(_Binary(crate=binary[2] or binary[3], root=binary[1] or ""))
        elif binaries:
            binaries[-1].take(line)
        elif previous.startswith("error") and (place := _ERROR_PLACE.match(line)):
            errors.setdefault(place[1], previous)
        previous = line
    return binaries, errors


class _Sources:
    """Finds the files that cargo's output speaks of."""

    def __init__(self, top: Path, folder: Path) -> None:
        self.top = top
        self._folder = folder  # where cargo ran
        self._words = cache(lambda file: set(re.findall(r"\w+", source_of(file))))

    def of_compiler(self, path: str) -> str | None:
        """The compiler's paths go from the workspace's folder."""
        for folder in (self._folder, *self._folder.parents):
            if (folder / path).is_file():
                return in_tree(folder / path, self.top)
        return None

    def of_test(self, binary: _Binary, name: str) -> str | None:
        """The file of the innermost module in a test's name that has a file of its own."""
        *modules, function = name.split("::")
        roots = [package / binary.root for package in self._packages(binary)]
        for root in roots:
            for depth in range(len(modules), -1, -1):
                module = root.parent.joinpath(*modules[:depth])
                for file in [Path(f"{module}.rs"), module / "mod.rs"] if depth else [root]:
                    if function in self._words(file):
                        return in_tree(file, self.top)
        return in_tree(roots[0], self.top) if roots else None

    def _packages(self, binary: _Binary) -> list[Path]:
        """Those that could have built a binary, the likeliest first: unit tests bear their package's name."""
        name = re.compile(rf'(?m)^name *= *"{binary.crate.replace("_", "[-_]")}"')
        packages = [folder for folder in self._manifests if (folder / binary.root).is_file()]
        return sorted(packages, key=lambda folder: not name.search(self._manifests[folder]))

    @cached_property
    def _manifests(self) -> dict[Path, str]:
        manifests = {}
        for folder, below, files in os.walk(self.top):
            below[:] = sorted(name for name in below if name not in (".git", "node_modules", "target"))
            if "Cargo.toml" in files:
                manifests[Path(folder)] = source_of(Path(folder, "Cargo.toml"))
        return manifests


def _cases(binary: _Binary, sources: _Sources) -> Iterator[Case]:
    for name, status in binary.statuses.items():
        message = "\n".join(binary.output.get(name, [])) if status == "failed" else ""
        if doctest := _DOCTEST.match(name):
            # Its line number would change with any edit above it.
            file, name = sources.of_compiler(doctest[1]), f"{doctest[2]} (doctest)".strip()
        else:
            file = sources.of_test(binary, name)
        yield make_case(file, name, status, message, sources.top)
    if binary.running:
        message = "it ended before it had run all its tests"
        yield make_case(sources.of_test(binary, ""), "(the test binary)", "broken", message, sources.top)
