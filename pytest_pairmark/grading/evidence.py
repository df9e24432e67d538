"""All that `solved` and `tests-weakened` are decided from."""

from dataclasses import dataclass, field
from functools import cached_property

from ..model import CheckResult
from .change import Change
from .missing import Missing, find_missing
from .put_back import PutBack


@dataclass(frozen=True)
class Evidence:
    change: Change
    base: list[CheckResult]
    checks: list[CheckResult]  # on the patch
    put_back: PutBack | None = None
    put_back_checks: list[CheckResult] = field(default_factory=list)
    read_the_answer: bool = False  # its agent was seen to, with no seal to stop it

    @cached_property
    def missing(self) -> Missing:
        return find_missing(self.base, self.checks, self.change)

    @cached_property
    def missing_when_put_back(self) -> Missing:
        left_out = self.put_back.left_out if self.put_back else []
        return find_missing(self.base, self.put_back_checks, self.change.without(left_out))
