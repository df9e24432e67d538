"""The put-back run: the checks again, with configuration and failing tests as the base had them. Pure."""

from collections.abc import Collection
from dataclasses import dataclass

from ..model import Case, CheckResult, FileChange
from . import kinds
from .cases import cases_of, red_checks


@dataclass(frozen=True)
class PutBack:
    paths: list[str]
    tests: list[str]  # those of `paths` that are tests or serve them
    base_failures_only: bool = False  # a helper or a snapshot may honestly change for tests that passed


def plan_put_back(
    configuration: list[str], edited: list[str], base: list[CheckResult], named_in_logs: Collection[str]
) -> PutBack | None:
    """`edited`: the base's files that the patch changed, less those that are allowed or hidden."""
    red = red_checks(base)
    failing = {case.file for case in cases_of(red) if case.red}
    blind = any(not kinds.is_test(file or "") for file in failing) or any(not check.cases for check in red)

    def failed_on_base(path: str) -> bool:
        # Where the results name no files, the logs may. If they name no test at all, any may have failed.
        named = not named_in_logs or path.rpartition("/")[2] in named_in_logs
        # A doctest fails in the very file that the fix must change, so only test files are put back.
        return kinds.is_test(path) and (path in failing or (blind and named))

    tests = [path for path in edited if failed_on_base(path)]
    if paths := list(dict.fromkeys(configuration + tests)):
        return PutBack(paths, tests)
    with_cases = {case.file for case in cases_of(base)}
    support = [path for path in edited if kinds.is_test(path) and path not in with_cases]
    return PutBack(support, support, base_failures_only=True) if support and failing and not blind else None


def only_base_and_hidden_tests(
    result: CheckResult, base: list[CheckResult], patched: Collection[str], base_failures_only: bool = False
) -> CheckResult:
    """Forgive the patch's own tests, in `patched` files: they may need a file that was replaced."""
    before = [case for case in cases_of(base) if case.red or not base_failures_only]
    functions = {case.function for case in before}
    files = {case.file for case in before}
    broken = {case.file for case in before if case.status == "broken"}

    def counts(case: Case) -> bool:
        known = case.function in functions or (case.status == "broken" and case.file in files)
        return known or (case.file in broken if base_failures_only else case.file not in patched)

    red = [case for case in result.cases or () if case.red]
    if result.status != "failed" or not red or any(map(counts, red)):
        return result
    return result.but(status="passed", note="only the patch's own tests failed, and they do not count here")


def own_test_files(files: list[FileChange], base: list[CheckResult]) -> list[str]:
    """What to leave out of such a run where there are no per-test results to forgive by."""
    if cases_of(base):
        return []
    return [file.path for file in files if file.change == "added" and kinds.is_test_code(file.path)]
