"""What a check, and each test below it, gave."""

from typing import Literal

from pydantic import Field

from .base import Positional, Record


class Case(Record):
    """One test's result, or a test file that could not be collected (`broken`)."""

    id: str
    file: str | None
    status: Literal["passed", "failed", "skipped", "broken"]

    @property
    def red(self) -> bool:
        return self.status in ("failed", "broken")

    @property
    def function(self) -> str:
        """The id without its parameters."""
        return self.id.partition("[")[0] if self.id.endswith("]") else self.id


class CheckResult(Positional):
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
    failed_tests: list[str] = Field(default_factory=list)  # the first few
    cases: list[Case] | None = Field(default=None, exclude=True, repr=False)

    @property
    def passed(self) -> bool:
        return self.status == "passed"


class OwnTests(Record):
    """How the tests that a patch adds or changes fare on the base and on each rival's patch."""

    count: int
    red_on_base: int
    red_on: dict[str, list[str]] = Field(default_factory=dict)  # the ids of failing tests, by rival
