"""Reading the results of checks, and excusing the tests that fail even with a task's solution. Pure."""

from collections import Counter
from collections.abc import Collection, Container, Iterable

from ..model import Case, CheckResult
from ..model.checks import Failure
from ..text import plural, some

_STORED_IDS = 20
_STORED_MESSAGES = 5  # of the new failures, and as many of the others


def cases_of(results: Iterable[CheckResult]) -> list[Case]:
    return [case for result in results for case in result.cases or ()]


def failing_cases(results: Iterable[CheckResult]) -> list[Case]:
    return [case for case in cases_of(results) if case.red]


def passing_ids(cases: Iterable[Case]) -> frozenset[str]:
    return frozenset(case.id for case in cases if case.status == "passed")


def red_checks(results: Iterable[CheckResult]) -> list[CheckResult]:
    """Those that count against a patch."""
    return [result for result in results if not result.passed and not result.excused]


def names_of(results: Iterable[CheckResult]) -> list[str]:
    return [result.name for result in results]


def without_built_files(results: Iterable[CheckResult], sources: Container[str]) -> list[CheckResult]:
    """The results, with no file for a test that ran from build output. Its source could be any test file."""

    def located(case: Case) -> Case:
        if case.file is None or case.file in sources:
            return case
        return case.but(file=None, definition=case.definition and f"{case.file}:{case.definition}")

    return [result.but(cases=result.cases and [located(case) for case in result.cases]) for result in results]


def within(result: CheckResult, files: Container[str | None]) -> CheckResult:
    """The result with only the tests of these files, to hold against a run of those alone."""
    return result.but(cases=result.cases and [case for case in result.cases if case.file in files])


class TestCode:
    """The pieces of test code behind some cases. It holds any other case that the same code makes."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._marks = {mark for case in cases for mark in _marks(case)}

    def __contains__(self, case: Case) -> bool:
        return not self._marks.isdisjoint(_marks(case))


def _marks(case: Case) -> list[object]:
    if case.definition is None:
        return [case.function]
    return [case.function, (case.file, case.definition)]


def excuse(result: CheckResult, ids: Collection[str]) -> CheckResult:
    """The result without these tests. It passes if nothing else failed.

    Excuse tests on the base's result: each later run of that check then excuses the same ones.
    """
    if not ids or result.cases is None:
        return result
    excused = set(ids)
    counted = [case for case in result.cases if case.id not in excused]
    failing = [case.id for case in result.cases if case.red]
    result = with_cases(result, counted, None).but(excused_tests=sorted({*result.excused_tests, *ids}))
    ran_to_the_end = result.status == "failed" and not result.results_problem
    if ran_to_the_end and failing and excused.issuperset(failing):
        note = f"only {plural(len(failing), 'excused test')} failed: {some(failing, 3)}"
        return result.but(status="passed", note=note)
    return result


def with_cases(result: CheckResult, cases: list[Case], on_base: CheckResult | None) -> CheckResult:
    """The result with these cases, and with the summary of them that is stored."""
    failing = [case for case in cases if case.red]
    before = on_base.cases if on_base and on_base.cases else []
    failed_before = {case.id for case in before if case.red}
    broken_before = {case.file for case in before if case.status == "broken"}
    old, new = list[Failure](), list[Failure]()
    for case in failing:
        is_new = bool(before) and case.id not in failed_before and case.file not in broken_before
        (new if is_new else old).append(Failure(id=case.id, file=case.file, message=case.message, new=is_new))
    explained = old[:_STORED_MESSAGES] + new[:_STORED_MESSAGES]
    first_ids = {case.id for case in failing[:_STORED_IDS]}
    rest = old[_STORED_MESSAGES:] + new[_STORED_MESSAGES:]
    named = [failure.but(message="") for failure in rest if failure.id in first_ids]
    return result.but(
        cases=cases,
        tests=dict(Counter(case.status for case in cases)),
        failures=explained + named,
    )
