"""Small questions about the results of checks."""

from collections.abc import Container, Iterable

from ..model import Case, CheckResult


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
