"""A patch's own tests, in a run where hidden or put-back files replace some of its files. Pure.

Those tests may need what was replaced. They are left out or forgiven, so that they do not fail the patch.
"""

from collections.abc import Callable, Collection

from ..model import Case, CheckResult
from ..runners.known import runners_of
from ..runners.protocol import Read
from .cases import TestCode, cases_of
from .change import Change


def untraceable_added_tests(change: Change, base: list[CheckResult]) -> list[str]:
    """The new test files, where no result says which file a failure comes from."""
    if any(case.file for case in cases_of(base)):
        return []
    added = [
        file.path for file in change.files if file.change == "added" and change.kinds.is_test_code(file.path)
    ]
    return [path for path in added if not change.kinds.rules_for(path).is_named_by_source(path)]


def fragile_added_tests(change: Change) -> list[str]:
    """The new test files whose failure to build or load would keep other tests from running."""
    added = [file.path for file in change.files if file.change == "added"]
    fragile = [path for path in added if any(runner.loads_all_or_none for runner in runners_of(path))]
    return [path for path in fragile if change.kinds.holds_tests(path, change.after)]


def at_odds_with_hidden(change: Change, read_hidden: Read) -> list[str]:
    """The patch's test files that hidden files would break, through no fault of its own."""
    tests = [
        file
        for file in change.files
        if file.path not in change.hidden and change.kinds.is_runnable_test(file.path)
    ]
    added = [file.path for file in tests if file.change == "added"]
    modified = [file.path for file in tests if file.change == "modified"]

    def names(path: str, is_new: bool, read: Read) -> set[object]:
        return set(change.kinds.rules_for(path).unique_names(path, is_new, read))

    taken = {name for path in change.hidden for name in names(path, True, read_hidden)}
    at_odds = [path for path in added + modified if taken & names(path, path in added, change.after)]
    if any(path in change.hidden and not change.kinds.is_runnable_test(path) for path in change.paths):
        at_odds += modified + fragile_added_tests(change)
    return at_odds


def forgive_own_tests(result: CheckResult, counts: Callable[[Case], bool]) -> CheckResult:
    """The result, as passed if no test failed that `counts`."""
    failing = [case for case in result.cases or () if case.red]
    if result.status != "failed" or not failing or result.results_problem or any(map(counts, failing)):
        return result
    return result.but(status="passed", note="only the patch's own tests failed, and they do not count here")


def counted_tests(
    base: list[CheckResult],
    change: Change,
    forgiven_files: Collection[str] = (),
    forgives_all_that_passed: bool = False,
) -> Callable[[Case], bool]:
    """What tells the tests of the base and the hidden ones from the patch's own."""
    on_base = cases_of(base)
    only_failures_count = forgives_all_that_passed and bool(on_base)
    if only_failures_count:
        owed = [case for case in on_base if case.red]
    else:
        owed = [case for case in on_base if case.red or case.file not in forgiven_files]
    owed_files = {case.file for case in owed}
    broken_files = {case.file for case in owed if case.status == "broken"}
    owed_functions = {case.function for case in owed}
    owed_code = TestCode(case for case in owed if not change.touches(case))

    def counts(case: Case) -> bool:
        if case.function in owed_functions or case in owed_code:
            return True
        if case.status == "broken" and case.file in owed_files:
            return True
        if only_failures_count:
            return case.file in broken_files
        return case.file not in change.touched and case.file not in forgiven_files

    return counts
