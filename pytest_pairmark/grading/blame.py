"""Whether a failure is a patch's doing: it must repeat, and a known good version must not share it. Pure.

A run of only the failing tests is cheap, and is enough to blame a patch. Only the whole check can clear
one, since a patch may break a test through what the tests before it leave behind.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ..model import Case, CheckResult
from ..text import plural, some
from .cases import excuse, passing_ids, with_cases

# A test that fails one run in four fails five running once in 1,024 times, and four once in 256.
# A check that cannot be narrowed has fewer chances to be unlucky, and each of its runs is dear.
_RERUNS, _RERUNS_WITHOUT_TESTS, _RERUNS_AFTER_A_TIMEOUT = 4, 3, 1
_SAMPLE = 5  # one test that keeps failing is enough, so a few are tried first


class Version(Protocol):
    """Runs one check on one version of the code, each time in a fresh tree."""

    def whole(self) -> CheckResult: ...

    def only(self, tests: Sequence[Case]) -> CheckResult | None:
        """None if its runner cannot pick these tests."""


class Blame(NamedTuple):
    result: CheckResult  # passed, if nothing is left that is the patch's doing
    shared: Sequence[Case] = ()  # the tests that the control fails too
    shares_the_rest: bool = False  # the control fails the check too, and no test says why


@dataclass(frozen=True)
class Inquiry:
    """Looks into one failed check. The `control` is the solution, or else the base."""

    patch: Version
    control: Version | None = None
    counts: Callable[[Case], bool] = lambda case: True  # false for a test whose failure is forgiven anyway
    can_share: Callable[[Case | None], bool] = lambda case: True  # None stands for the check as a whole

    def blame(self, first: CheckResult) -> Blame:
        """What is left of a failure after the reruns."""
        shared, reruns = self.try_alone(first), _reruns_for(first)
        if shared is None:
            return Blame(first)
        if shared and self.control:  # some tests fail whenever they run alone
            shared = _still_failing(shared, self.control.whole())

        accepted = {case.id for case in shared}
        result = self.rerun_whole(first, accepted)
        if result.passed:
            return Blame(result)
        if rest := [case for case in self._failing(result) if case.id not in accepted]:
            if not self._all_are_shared(rest, reruns, whole=True):
                return Blame(result)
            shared += rest
        if shared:
            result = self._passed_if_clear(excuse(result, [case.id for case in shared]), was=result)
        if not result.passed and self._control_fails_too(reruns):
            return Blame(result, shared, shares_the_rest=True)
        return Blame(result, shared)

    def try_alone(self, first: CheckResult) -> list[Case] | None:
        """Run the failing tests alone. None if one is the patch's doing, else those that are shared."""
        failing, reruns = self._failing(first), _reruns_for(first)
        shared: list[Case] = []
        for tests in (failing[:_SAMPLE], failing[_SAMPLE:]):
            repeating = self.repeating(tests, reruns)
            if not self._all_are_shared(repeating, reruns):
                return None
            shared += repeating
        return shared

    def repeating(self, tests: Sequence[Case], reruns: int = _RERUNS) -> list[Case]:
        """Those of these tests that fail each time that they run alone. Empty, if they cannot."""
        for _ in range(reruns):
            if tests:
                tests = _still_failing(tests, self.patch.only(tests))
        return list(tests)

    def rerun_whole(self, first: CheckResult, accepted: Collection[str] = ()) -> CheckResult:
        """Run the check until each test but the `accepted` has passed once. Return the runs as one."""
        result, passed, failed = first, set[str](), set[str]()
        for rerun in range(_reruns_for(first) + 1):
            result = self.patch.whole() if rerun else first
            failing = {case.id for case in self._failing(result)}
            failed |= failing
            passed |= passing_ids(result.cases or ())
            if result.passed or (_only_tests_failed(result) and failing <= {*passed, *accepted}):
                break
        flaky = sorted(failed if result.passed else failed & passed)
        if not result.passed and flaky and result.cases:
            cases = [
                case.but(status="passed", message="") if case.id in flaky else case for case in result.cases
            ]
            result = self._passed_if_clear(with_cases(result, cases, None), was=result)
        if result.passed and result is not first:
            what = f"{plural(len(flaky), 'test')} ({some(flaky, 3)})" if flaky else "it"
            result = result.but(note=f"{what} failed, and passed when run again")
        return result.but(flaky_tests=flaky)

    def _failing(self, result: CheckResult) -> list[Case]:
        return [case for case in result.cases or () if case.red and self.counts(case)]

    def _passed_if_clear(self, result: CheckResult, was: CheckResult) -> CheckResult:
        is_clear = _only_tests_failed(was) and not self._failing(result)
        return result.but(status="passed", log="") if is_clear else result

    def _all_are_shared(self, tests: Sequence[Case], reruns: int, *, whole: bool = False) -> bool:
        """The control must fail each time too, or its bad luck would excuse a wrong patch."""
        if not tests:
            return True
        if self.control is None or not all(map(self.can_share, tests)):
            return False
        for _ in range(reruns + 1):
            again = self.control.whole() if whole else self.control.only(tests)
            if len(_still_failing(tests, again)) < len(tests):
                return False
        return True

    def _control_fails_too(self, reruns: int) -> bool:
        if self.control is None or not self.can_share(None):
            return False
        runs = (self.control.whole() for _ in range(reruns + 1))
        return not any(run.passed or _only_tests_failed(run) for run in runs)


def _reruns_for(result: CheckResult) -> int:
    if result.status == "timed_out":
        return _RERUNS_AFTER_A_TIMEOUT
    return _RERUNS if result.cases else _RERUNS_WITHOUT_TESTS


def _only_tests_failed(result: CheckResult) -> bool:
    """Whether it ran to its end, and failing tests account for its status."""
    has_failures = any(case.red for case in result.cases or ())
    return result.status == "failed" and has_failures and not result.results_problem


def _still_failing(tests: Sequence[Case], again: CheckResult | None) -> list[Case]:
    failing = {case.id for case in (again and again.cases) or () if case.red}
    return [case for case in tests if case.id in failing]
