"""Tests that count against no patch, because they fail even with the task's solution. Pure."""

from collections import Counter
from collections.abc import Collection

from ..model import Case, CheckResult
from ..model.checks import Failure
from ..text import plural, some

_STORED_IDS = 20
_STORED_MESSAGES = 5  # of the new failures, and as many of the others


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
