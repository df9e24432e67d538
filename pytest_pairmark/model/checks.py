"""What a check, and each test below it, gave."""

import re
from typing import Literal

from pydantic import ConfigDict, Field

from .base import Positional, Record

CaseStatus = Literal["passed", "failed", "skipped", "broken"]


class Case(Record):
    """One test's result. A `broken` case is no test: it stands for a file, fixture or build that failed."""

    id: str  # `file::name`, except in JUnit XML, whose own names are kept
    file: str | None  # from the top of the tree
    status: CaseStatus
    message: str = ""  # why it failed, clipped
    definition: str | None = None  # shared by the tests that one piece of test code makes, such as its line
    skipped_from: str | None = None  # the file whose code skipped it, where the runner tells
    whole_file: bool = False  # it stands for all the tests of a file that did not load, or skipped itself

    @property
    def red(self) -> bool:
        return self.status in ("failed", "broken")

    @property
    def ran(self) -> bool:
        return self.status in ("passed", "failed")

    @property
    def function(self) -> str:
        """The id without its parameters, or the `(n=1)` by which JUnit XML names a failing subtest."""
        name = re.sub(r" \(\w+=.*\)$", "", self.id)
        return name.partition("[")[0].rstrip() if name.endswith("]") else name


class Failure(Record):
    """A failing test, as it is stored with its check."""

    id: str
    file: str | None = None
    message: str = ""
    new: bool = False  # the base has per-test results, and neither this test nor its file failed there


class CheckResult(Positional):
    model_config = ConfigDict(extra="allow")  # a stored key that is no field is kept, for `store/upgrade.py`

    status: Literal["passed", "failed", "timed_out"]
    log: str = ""  # the end of the output; `log_file` has all of it
    name: str = ""
    run: str = ""
    seconds: float | None = None
    exit_code: int | None = None
    log_file: str | None = None
    note: str = ""  # why the status is not what the exit code says
    excused: bool = False  # optional, and red on the base too
    tests: dict[str, int] | None = None  # how many passed, failed, were skipped or broken
    failures: list[Failure] = []  # the first few with their messages, then some more without
    excused_tests: list[str] = []  # they fail even with the task's solution
    flaky_tests: list[str] = []  # they failed, and passed when the check ran again
    results_problem: str = ""  # why per-test results that were expected are missing or incomplete
    results_ill_formed: bool = Field(default=False, exclude=True)  # its JUnit XML could not be parsed
    cases: list[Case] | None = Field(default=None, exclude=True, repr=False)

    @property
    def failed_tests(self) -> list[str]:
        """The ids of the first failing tests."""
        return list(dict.fromkeys(failure.id for failure in self.failures))

    @property
    def passed(self) -> bool:
        return self.status == "passed"


class OwnTests(Record):
    """How the tests that a patch adds or changes fare on the base and on each rival's patch."""

    count: int
    red_on_base: int
    red_on: dict[str, list[str]] = {}  # the ids of failing tests, by rival
