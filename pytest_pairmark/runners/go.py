"""`go test`."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from ..model import Case
from ..model.checks import CaseStatus
from ..syntax.source import Source
from .protocol import Selection, TestRunner
from .reports import EXIT, Report, in_tree, lines_of, make_case, source_of
from .shell import quoted, without_paths

_TAKES_A_PATH = r"--?(coverprofile|coverpkg|exec|modfile|o|run|skip|tags)"
_STARTS = re.compile(r"=== (RUN|CONT|NAME) +(\S+)$")
_ENDS = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_COMPILER_ERROR = re.compile(r"(\S+\.go):\d+:\d+: ")
_STATUSES: dict[str, CaseStatus] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_MESSAGE_LINES = 12


class GoTest(TestRunner):
    name = "go test"
    key = "go"
    command = re.compile(r"(?<!\S)(\S*/)?go test(?!\S)")
    suffixes = (".go",)
    test_names = "*_test.go"
    configuration = "go.work"
    loads_all_or_none = True
    reports_by_output = True
    programs = ("go",)
    usual_command = "go test"

    def read(self, report: Path, top: Path) -> Report:
        """A report holds the compiler's errors, or the verbose output of one package's tests."""
        lines = lines_of(report)
        folder = Path(next(lines, ""))
        if report.name.startswith("go-build-"):
            return Report(_files_that_did_not_build(lines, folder, top))
        return Report(_tests_of_package(_Output(lines), folder, top))

    def select(self, words: list[str], selection: Selection) -> str:
        if not selection.files:
            return " ".join(words)
        functions = []
        for file in selection.files:
            source = (selection.read(file) or b"").decode(errors="replace")
            names = selection.names.get(file) or declared_tests(source) or [".*"]
            functions += [re.split(r"[/\[]", name)[0] for name in names]
        packages = sorted({f"./{PurePosixPath(file).parent}" for file in selection.files})
        only = quoted("-run", f"^({'|'.join(dict.fromkeys(functions))})$", *packages)
        return " ".join([*words[:2], *without_paths(words[2:], _TAKES_A_PATH), *only])


def declared_tests(source: str) -> list[str]:
    """The names of the test functions in a file. A package can have only one of each."""
    return [name for name, _ in Source("_test.go", source).tests]


def _files_that_did_not_build(lines: Iterable[str], folder: Path, top: Path) -> list[Case]:
    errors = defaultdict[str, list[str]](list)
    for line in lines:
        if line == f"{EXIT}0":
            return []
        error = _COMPILER_ERROR.match(line)
        if error and (file := in_tree(folder / error[1], top)):
            errors[file].append(line)
    return [make_case(file, "", "broken", "\n".join(said), top) for file, said in errors.items()]


class _Output:
    """What a test binary printed."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.statuses: dict[str, CaseStatus | None] = {}  # None: it started and did not end
        self.said = defaultdict[str, deque[str]](lambda: deque(maxlen=_MESSAGE_LINES))  # by test
        self.failed = False
        speaker: str | None = ""
        for line in lines:
            if started := _STARTS.search(line):
                speaker = started[2]
                self.statuses.setdefault(started[2], None)
            elif ended := _ENDS.search(line):
                speaker = ended[2]
                if self.statuses.get(ended[2]) != "failed":  # `-count` runs a test several times
                    self.statuses[ended[2]] = _STATUSES[ended[1]]
            elif line.startswith(EXIT):
                self.failed = self.failed or line != f"{EXIT}0"
            elif line.startswith("goroutine "):  # the stack trace of a panic
                speaker = None
            elif speaker is not None and line.strip("\x16 \t") not in ("", "PASS", "FAIL"):
                self.said[speaker].append(line.strip())


def _tests_of_package(output: _Output, folder: Path, top: Path) -> list[Case]:
    files: dict[str, str | None] = {}
    for path in sorted(folder.glob("*_test.go")):
        files |= dict.fromkeys(declared_tests(source_of(path)), in_tree(path, top))
    package = in_tree(folder, top)

    cases = []
    for name, status in output.statuses.items():
        function = name.partition("/")[0]
        if function.startswith("Benchmark"):
            continue
        message = "" if status in ("passed", "skipped") else "\n".join(output.said[name])
        case = make_case(files.get(function, package), name, status or "failed", message, top)
        cases.append(case.but(definition=function))
    if output.failed and not any(case.red for case in cases):
        message = "\n".join(output.said[""])
        cases.append(make_case(files.get("TestMain", package), "TestMain", "broken", message, top))
    return cases
