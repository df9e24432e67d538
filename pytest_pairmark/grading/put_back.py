"""The put-back run: the checks again, with configuration and failing tests as the base had them. Pure."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..model import Case, CheckResult, FileChange
from . import kinds
from .cases import cases_of, red_checks


@dataclass(frozen=True)
class PutBack:
    paths: list[str]
    tests: list[str]  # those of `paths` that are failing tests or serve them
    checks: list[str]  # the names of those to run again
    # Tests that passed on the base may honestly change, with their helpers. These are not held against it.
    forgiven: Collection[str] = ()
    forgives_all_that_passed: bool = False


def plan_put_back(
    configuration: list[str], edited: list[str], base: list[CheckResult], named: Collection[str]
) -> PutBack | None:
    """`edited`: the base's files that the patch changed, less those that are allowed or hidden.

    `named`: where there are no per-test results, the test files that failed and those that they mention.
    """
    red, with_cases = red_checks(base), {case.file for case in cases_of(base)}
    # A doctest fails in the very file that the fix must change, so only test files are put back.
    edited = [path for path in edited if kinds.is_test(path)]
    failing = {case.file or "" for case in cases_of(red) if case.red}
    blind = not all(map(kinds.is_test, failing)) or any(not check.cases for check in red)
    roots = {kinds.test_root(file) for file in failing} - {None}
    located = [p for p in edited if p in failing or (p not in with_cases and kinds.test_root(p) in roots)]
    guessed = [p for p in edited if blind and p not in with_cases and (p in named or not named)]
    if not (tests := list(dict.fromkeys(located + guessed))) and not configuration:
        return None
    support = [p for p in tests if p not in failing and (p in located or not kinds.is_runnable_test(p))]
    # The patch's other tests may need its version of a helper or a fixture, so they go back with it.
    shared = support or any(kinds.is_test(path) or path.endswith("conftest.py") for path in configuration)
    others = [path for path in edited if path not in tests and kinds.is_runnable_test(path)] if shared else []
    # A linter may well object to a test as the base had it.
    tests_suffice = not configuration and tests == located
    return PutBack(
        paths=list(dict.fromkeys([*configuration, *tests, *others])),
        tests=tests,
        checks=[check.name for check in base if check.cases or not tests_suffice],
        forgiven=others,
        forgives_all_that_passed=bool(support),
    )


def only_base_and_hidden_tests(
    result: CheckResult, base: list[CheckResult], patched: Collection[str], put_back: PutBack | None
) -> CheckResult:
    """Forgive the patch's own tests, in `patched` files: they may need a file that was replaced."""
    failures_only = bool(put_back and put_back.forgives_all_that_passed and cases_of(base))
    forgiven = put_back.forgiven if put_back else ()
    before = [case for case in cases_of(base) if case.red or not (failures_only or case.file in forgiven)]
    functions = {case.function for case in before}
    files = {case.file for case in before}
    broken = {case.file for case in before if case.status == "broken"}

    def counts(case: Case) -> bool:
        known = case.function in functions or (case.status == "broken" and case.file in files)
        unknown_counts = case.file not in patched and case.file not in forgiven
        return known or (case.file in broken if failures_only else unknown_counts)

    red = [case for case in result.cases or () if case.red]
    if result.status != "failed" or not red or any(map(counts, red)):
        return result
    return result.but(status="passed", note="only the patch's own tests failed, and they do not count here")


def own_test_files(files: list[FileChange], base: list[CheckResult]) -> list[str]:
    """What to leave out of such a run where there are no per-test results to forgive by."""
    if any(case.file for case in cases_of(base)):
        return []
    return [file.path for file in files if file.change == "added" and kinds.is_test_code(file.path)]


def at_odds_with_hidden(files: list[FileChange], hidden: Collection[str]) -> list[str]:
    """The patch's tests that hidden files would break, through no fault of its own."""
    tests = [file for file in files if file.path not in hidden and kinds.is_runnable_test(file.path)]
    # pytest cannot import two test modules of one name.
    names = {PurePosixPath(path).name for path in hidden if path.endswith(".py")}
    namesakes = [f.path for f in tests if f.change == "added" and PurePosixPath(f.path).name in names]
    helper_replaced = any(file.path in hidden and not kinds.is_runnable_test(file.path) for file in files)
    return namesakes + [file.path for file in tests if file.change == "modified" and helper_replaced]
