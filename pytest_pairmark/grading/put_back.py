"""The put-back run: the checks again, with configuration and failing tests as the base had them. Pure."""

import posixpath
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ..model import CheckResult
from .cases import cases_of, failing_cases, red_checks
from .change import Change
from .missing import find_missing
from .own_files import fragile_added_tests, untraceable_added_tests


@dataclass(frozen=True)
class PutBack:
    paths: list[str]  # what is put back, as the user is told
    tests: list[str]  # those of `paths` that hold failing tests or serve them
    checks: list[str]  # the names of those to run again
    left_out: list[str]  # the paths of the patch that are not laid
    contents: Mapping[str, bytes] = field(default_factory=dict)  # of files whose tests alone are put back
    # A test that passed on the base may honestly change with its helper, and then does not count.
    forgiven_files: Collection[str] = ()
    forgives_all_that_passed: bool = False
    only_files: Collection[str] = ()  # the test files that are all that need run; empty for the whole checks


def plan_put_back(
    change: Change,
    base: list[CheckResult],
    checks: list[CheckResult],
    named_in_logs: Collection[str],
    *,
    has_solution: bool = False,
) -> PutBack | None:
    """What to put back after `checks` ran on a patch. None if the patch needs no second run.

    Say that tests/test_a.py failed on the base, and a patch edits it, tests/helpers.py and the passing
    tests/test_b.py. The first goes back as a failing test and the second as its helper. The third may need
    the new helper, so it goes back as a dependent, and its tests are forgiven.

    With a solution, nothing has to be guessed or forgiven. Every edited test goes back, and the solution
    shows which of them the task is meant to change.
    """
    failing = {case.file for case in failing_cases(red_checks(base))}
    edited = [path for path in change.edited if change.kinds.is_test(path)]
    with_results = {case.file for case in cases_of(base)}
    without_results = [path for path in edited if path not in with_results]

    failing_tests = [path for path in edited if path in failing]
    inline_tests = _inline_tests(change, with_results if has_solution else failing)
    helpers = _helpers(without_results, failing, change, base)
    guessed = [path for path in _guessed(without_results, change, base, named_in_logs) if path not in helpers]
    tests = [*failing_tests, *helpers, *guessed]
    renames_a_failing_test = bool(find_missing(base, checks, change).renamed)
    needs_all = bool(change.configuration or tests or inline_tests or renames_a_failing_test)
    passing_tests = [path for path in edited if path not in tests] if has_solution else []
    if not needs_all and not passing_tests:
        return None
    tests += passing_tests
    needs_all = needs_all or not with_results.issuperset(passing_tests)

    support = helpers + [path for path in guessed if not change.kinds.is_runnable_test(path)]
    dependents = []
    if support or _others_may_need(tests, change):
        dependents = [path for path in edited if path not in tests and change.kinds.is_runnable_test(path)]
    whole_files = list(dict.fromkeys([*change.configuration, *tests, *dependents]))
    # A test file that comes back under its old name must not run twice.
    new_names = [file.path for file in change.files if file.old_path in (*tests, *dependents)]
    # A linter may well object to a test as the base had it.
    tests_suffice = not change.configuration and not guessed and bool(with_results)
    return PutBack(
        paths=[*whole_files, *inline_tests],
        tests=[*tests, *inline_tests],
        checks=[result.name for result in base if result.cases or not tests_suffice],
        left_out=[
            *whole_files,
            *new_names,
            *fragile_added_tests(change),
            *untraceable_added_tests(change, base),
        ],
        contents=inline_tests,
        forgiven_files=dependents,
        forgives_all_that_passed=bool(support) and not has_solution,
        only_files=() if needs_all else passing_tests,
    )


def _inline_tests(change: Change, files: set[str | None]) -> dict[str, bytes]:
    """Those of these source files whose tests the patch edited, each with the base's tests in it."""
    contents = {}
    for path in change.edited:
        if path in files and not change.kinds.is_test(path):
            content = change.with_original_inline_tests(path)
            if content is not None and content != change.after(path):
                contents[path] = content
    return contents


def _helpers(
    paths: list[str], failing: set[str | None], change: Change, base: list[CheckResult]
) -> list[str]:
    """Those of these files that may serve a failing test: its helpers, data and snapshots."""
    files = [file for file in failing if file and change.kinds.is_test(file)]
    roots = {change.kinds.test_root(file) for file in files} - {None}
    folders = {posixpath.dirname(file) for file in files}
    # A runner that stopped at a file that did not load has left other files of tests without results.
    roots_that_ran = {change.kinds.test_root(case.file) for case in cases_of(base) if case.ran and case.file}
    helpers = []
    for path in paths:
        root = change.kinds.test_root(path)
        is_near = root in roots or posixpath.dirname(path) in folders
        was_not_reached = (root is None or root not in roots_that_ran) and change.kinds.holds_tests(
            path, change.before
        )
        if (is_near and not was_not_reached) or (failing and change.kinds.is_expected_output(path)):
            helpers.append(path)
    return helpers


def _guessed(
    paths: list[str], change: Change, base: list[CheckResult], named_in_logs: Collection[str]
) -> list[str]:
    """Where a failure cannot be tied to a test file: the files that its log names, or else all."""
    failing = red_checks(base)
    files = {case.file for case in failing_cases(failing)}
    is_located = all(result.cases for result in failing) and all(
        file and change.kinds.is_test(file) for file in files
    )
    if is_located:
        return []
    return [path for path in paths if path in named_in_logs or not named_in_logs]


def _others_may_need(tests: list[str], change: Change) -> bool:
    """Whether the patch's other tests may depend on these, or on its configuration, and so go back too."""
    kinds = change.kinds
    if any(kinds.rules_for(path).compiled_together for path in tests):
        return True
    return any(kinds.is_test(path) or kinds.is_shared_setup(path) for path in change.configuration)
