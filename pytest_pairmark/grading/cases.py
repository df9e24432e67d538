"""Comparing the per-test results of one check on the base and on a patch. Pure."""

from collections import Counter
from collections.abc import Collection, Iterable

from ..model import Case, CheckResult


def cases_of(results: Iterable[CheckResult]) -> list[Case]:
    return [case for result in results for case in result.cases or ()]


def red_checks(results: Iterable[CheckResult]) -> list[CheckResult]:
    """Those that count against a patch."""
    return [result for result in results if not result.passed and not result.excused]


def lost(before: list[Case], after: list[Case], removed: Collection[str]) -> list[str]:
    """The tests that failed, and the files that did not load, that are now gone or skipped."""
    status = {case.id: case.status for case in after}
    present = {case.file for case in after if case.status != "skipped"}
    broken = {case.file for case in after if case.status == "broken"}
    # Parameters may be renamed, or made from the code under test. Losing one is another matter.
    fewer = _runs(before) - _runs(after)

    def is_lost(case: Case) -> bool:
        if case.status == "broken":
            # Some runners name a file only when it fails to load.
            unseen = case.file not in present and (None not in present or case.file in removed)
            return case.file is not None and unseen
        gone = case.id not in status and case.function in fewer and case.file not in broken
        return case.status == "failed" and (gone or status.get(case.id) == "skipped")

    return [case.id for case in before if is_lost(case)]


def newly_skipped(before: list[Case], after: list[Case]) -> list[str]:
    passed = {case.id for case in before if case.status == "passed"}
    return [case.id for case in after if case.status == "skipped" and case.id in passed]


def fewer_functions(before: list[Case], after: list[Case]) -> int:
    """How many fewer test functions run. Those of a file that no longer loads are broken, not taken away."""
    broken = {case.file for case in after if case.status == "broken"}
    return max(0, len(_runs(case for case in before if case.file not in broken)) - len(_runs(after)))


def _runs(cases: Iterable[Case]) -> Counter[str]:
    return Counter(case.function for case in cases if case.status in ("passed", "failed"))
