"""What pairmark needs of a test runner."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .reports import Report, read_json_lines

Read = Callable[[str], bytes | None]  # a file by its path; None if there is none


@dataclass(frozen=True)
class Selection:
    """The tests to run. With no files, it is all that the command ran before."""

    files: list[str]  # from the folder that the command runs in
    names: dict[str, list[str]]  # by file; a file that is not listed runs whole
    read: Read  # from the same folder
    quick: bool = False  # only the statuses matter, not the messages

    @property
    def all_names(self) -> list[str]:
        """The names, for a runner with one filter for all files. Empty if any file must run whole."""
        if not all(self.names.get(file) for file in self.files):
            return []
        return [name for file in self.files for name in self.names[file]]


class TestRunner:
    """A runner overrides what differs for it."""

    name: str
    key: str  # starts the names of its reports, which its part of `reporters/` writes
    command: re.Pattern[str]  # finds where a simple shell command starts this runner
    suffixes: tuple[str, ...]  # of the files that it runs
    test_names: str  # the usual names of its test files, as gitignore patterns between spaces
    configuration = ""  # the same for the files that configure it
    not_installed = ""  # a pattern for the end of the log of a run that lacked the runner
    junit_option = ""  # a pattern for its command with the option for JUnit XML. Its group is the path
    loads_all_or_none = False  # one new test file that does not build or load can stop the others
    reports_by_output = False  # its report is a copy of what it prints, and no stream of JSON
    programs: tuple[str, ...] = ()  # those that get a stand-in on the PATH: see reporters/launch.sh
    usual_command: str | None = None  # for its files, where a project has no check yet

    def variables(self, reporters: Path) -> dict[str, tuple[str, str]]:
        """What brings in its reporter from that folder: for a variable, a part to add and the separator."""
        return {}

    def surely_runs_tests(self, line: str) -> bool:
        """Whether a shell command's exit code is that of this runner, and it is to run tests."""
        return False

    def read(self, report: Path, top: Path) -> Report:
        """The tests in one report. `top` is the top of the tree."""
        return read_json_lines(report, top, self.name)

    def select(self, words: list[str], selection: Selection) -> str:
        """A command that runs the selected tests. `words` are the runner's command, quoted as written."""
        raise NotImplementedError
