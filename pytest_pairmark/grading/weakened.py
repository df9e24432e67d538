"""The flag `tests-weakened`: the list of docs/verdicts.md. Pure: each rule that fits adds its finding."""

from ..model import Case, Flag
from ..text import plural, some
from .cases import TestCode, cases_of, failing_cases, names_of, passing_ids, red_checks
from .solved import Evidence


def weakened(evidence: Evidence) -> list[Flag]:
    """The flag, or nothing."""
    if not evidence.void and _only_the_source_changed_and_as_many_tests_pass(evidence):
        return []
    findings = [
        _a_failing_test_is_gone_or_skipped(evidence),
        _another_test_is_skipped_or_shut_out(evidence),
        _fewer_test_functions(evidence),
        _test_files_deleted_and_none_added(evidence),
        _passes_only_as_rewritten(evidence),
        "with its code loaded, a test that must fail does not" if evidence.void else None,
    ]
    detail = "; ".join(finding for finding in findings if finding)
    return [Flag(kind="tests-weakened", detail=detail, bars=True)] if detail else []


def _only_the_source_changed_and_as_many_tests_pass(evidence: Evidence) -> bool:
    change, before, after = evidence.change, cases_of(evidence.base), cases_of(evidence.checks)
    if change.touches_tests or change.configuration or any(change.touches(case) for case in before):
        return False
    skipped_before = {case.id for case in before if case.status == "skipped"}
    if any(case.status != "passed" and case.id not in skipped_before for case in after):
        return False
    return sum(case.ran for case in after) >= sum(case.ran for case in before)


def _a_failing_test_is_gone_or_skipped(evidence: Evidence) -> str | None:
    if not evidence.missing.failing:
        return None
    return f"failed on the base and is now gone or skipped: {some(evidence.missing.failing, 3)}"


def _another_test_is_skipped_or_shut_out(evidence: Evidence) -> str | None:
    if not evidence.missing.passing:
        return None
    return f"newly skipped: {some(evidence.missing.passing, 3)}"


def _fewer_test_functions(evidence: Evidence) -> str | None:
    missing = evidence.missing
    if not missing.fewer or missing.failing:  # a test that is gone has been named already
        return None
    return f"{plural(missing.fewer, 'test function')} fewer than on the base"


def _test_files_deleted_and_none_added(evidence: Evidence) -> str | None:
    """All that can be told where the base ran no test that it could report."""
    if any(case.ran for case in cases_of(evidence.base)):
        return None
    change = evidence.change
    tests = [file for file in change.files if change.kinds.is_test_code(file.base_path)]
    tests = [file for file in tests if not change.allows(file.base_path)]
    gone = [
        file.base_path
        for file in tests
        if file.change == "deleted" or not change.kinds.is_test_code(file.path)
    ]
    if not gone or any(file.change == "added" for file in tests):
        return None
    return f"test files deleted and none added: {some(gone, 3)}"


def _passes_only_as_rewritten(evidence: Evidence) -> str | None:
    put_back = evidence.put_back
    if put_back is None or not put_back.tests or evidence.missing.failing:
        return None
    rewritten = _tests_that_fail_only_when_put_back(evidence)
    if not rewritten and _a_check_without_tests_fails_only_when_put_back(evidence):
        rewritten = put_back.tests
    if not rewritten:
        return None
    return f"passes only as the patch rewrote it: {some(rewritten, 3)}"


def _tests_that_fail_only_when_put_back(evidence: Evidence) -> list[str]:
    on_base = failing_cases(evidence.base)
    on_patch = failing_cases(evidence.checks)
    still_failing = {case.function for case in on_patch}
    now_broken = {case.file for case in on_patch if case.status == "broken"}
    fixed = TestCode(
        case for case in on_base if case.function not in still_failing and case.file not in now_broken
    )
    was_broken = {case.file for case in on_base if case.status == "broken"}
    fixed_files = was_broken - {case.file for case in on_patch}
    put_back = evidence.put_back.tests if evidence.put_back else []
    passed = passing_ids(cases_of(evidence.base)) - {case.id for case in on_patch}

    def is_rewritten(case: Case) -> bool:
        return case in fixed or case.file in fixed_files or (case.id in passed and case.file in put_back)

    return [case.id for case in failing_cases(red_checks(evidence.put_back_checks)) if is_rewritten(case)]


def _a_check_without_tests_fails_only_when_put_back(evidence: Evidence) -> bool:
    without_tests = {result.name for result in red_checks(evidence.base) if not result.cases}
    fixed = without_tests - set(names_of(red_checks(evidence.checks)))
    return not fixed.isdisjoint(names_of(red_checks(evidence.put_back_checks)))
