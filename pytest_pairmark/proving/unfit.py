"""Why a task cannot tell a right patch from a wrong one."""

from dataclasses import dataclass
from enum import StrEnum

from ..errors import PairmarkError


class Reason(StrEnum):
    """Each value is what `mine` says, and stores, of a commit that it drops."""

    TOO_LARGE = "it is too large"
    PASSES_BEFORE = "the checks pass without its code"
    FAILS_AFTER = "its tests fail with its code too"
    FLAKY = "its tests are flaky"
    HANGS_BEFORE = "its tests hang without its code"
    TIMES_OUT = "its tests time out with its code"
    CANNOT_RUN = "its tests cannot be run"
    CANNOT_INSTALL = "its dependencies cannot be installed"
    UNUSABLE = "it cannot be written as a task"


_SAID_OF_A_TASK = {
    Reason.PASSES_BEFORE: "the checks pass on the base, so none can show a solution: add `hidden` tests",
    Reason.FAILS_AFTER: "its solution does not solve it: {}",
    Reason.FLAKY: "{}: fix it, or narrow it",
}


@dataclass(eq=False)
class UnfitTaskError(PairmarkError):
    """`mine` drops such a task, `validate` fails it, and a race skips it."""

    reason: Reason
    detail: str = ""
    failing: frozenset[str] = frozenset()  # the tests that failed with the solution
    load_error: str = ""  # why none of them could be loaded, such as a package that is no longer installed

    def __str__(self) -> str:
        return _SAID_OF_A_TASK.get(self.reason, "{}").format(self.detail)
