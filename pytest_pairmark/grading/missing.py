"""The one rule for "this test is gone": the base's tests of one check, beside a patch's. Pure.

A patch cannot have deleted a test from a file that it left alone. There, a test is gone only if its code no
longer runs: a title may hold a computed value, and a list in the source may supply the parameters. In a file
that it touched, a test is known by its id, and a new test may stand for it under another name.

Say that `sum is -1` failed on the base, and `sum is 5` passes on a patch. If the patch changed only the
source, it is the same test and nothing is missing. If it edited the test's file, the test counts as
`renamed`, and the put-back run decides. Had no new test come in its place, it would be in `failing`.
"""

from collections import Counter
from dataclasses import dataclass, field

from ..model import Case, CheckResult
from .cases import TestCode
from .change import Change


@dataclass
class Missing:
    failing: list[str] = field(default_factory=list)  # failed on the base, and now gone or skipped
    passing: list[str] = field(default_factory=list)  # did not fail on the base, and now skipped or shut out
    renamed: list[str] = field(default_factory=list)  # failed on the base, and new tests may stand for them
    fewer: int = 0  # test functions that were taken out of the touched files, less those that were added


def find_missing(base: list[CheckResult], results: list[CheckResult], change: Change) -> Missing:
    """What is missing from one run of the checks."""
    missing = Missing()
    by_name = {result.name: result for result in results}
    for on_base in base:
        now = by_name.get(on_base.name)
        if now is None or not on_base.cases:
            continue
        run = _Comparison(on_base.cases, now.cases or [], change)
        owed = [case for case in on_base.cases if not change.may_change(case)]
        if not now.passed:
            owed = [case for case in owed if run.surely_reached(case)]
        _add_skipped_and_stopped(missing, run, owed)
        _add_removed(missing, run, owed)
        _add_files_that_did_not_load(missing, run, owed)
        _add_hooks_that_failed(missing, run, owed)
    return missing


class _Comparison:
    """The tests of one check on the base and on a patch."""

    def __init__(self, before: list[Case], after: list[Case], change: Change) -> None:
        self.change = change
        self.after = after
        self.now = {case.id: case for case in after}
        self.known = {case.id for case in before}
        self.did_not_load = {case.file for case in before if case.whole_file and case.red}
        self._running_code = TestCode(case for case in after if case.ran)
        self._ran_before = Counter(case.file for case in before if case.ran)
        self._runs_now = Counter(case.file for case in after if case.ran)
        self._listed_now = {case.file for case in after}
        self._broken_now = {case.file for case in after if case.status == "broken"}

    def surely_reached(self, case: Case) -> bool:
        """A run that failed may have stopped early, and what it did not reach is not gone."""
        if not self.change.touches(case) or case.file in self._broken_now:
            return False
        return case.file in self._listed_now or case.file in self.change.removed

    def still_runs(self, case: Case) -> bool:
        """Whether a test of an untouched file runs under another title or with other parameters."""
        return case in self._running_code or self._runs_now[case.file] >= self._ran_before[case.file]

    def skipped_by_the_patch(self, case: Case) -> bool:
        """Whether code that the patch wrote in another file, such as an `it.only`, skipped a test."""
        return case.skipped_from in self.change.touched and case.skipped_from != case.file

    def is_a_swap(self) -> bool:
        """Whether a change to the source alone made as many tests start to run as it made stop."""
        if self.change.touches_tests or self.change.configuration:
            return False
        runs_now = sum(count for file, count in self._runs_now.items() if file not in self.did_not_load)
        return runs_now >= self._ran_before.total()

    def runs_a_test_of(self, file: str | None) -> bool:
        return file is not None and self._runs_now[file] > 0

    def runs_nothing_of(self, file: str | None) -> bool:
        """Whether a file that did not load on the base surely runs no test now, for no reason of its own."""
        if self._runs_now[file] or file in self._broken_now:
            return False
        if file in self._listed_now:  # only skipped tests, which is the file's own doing if it is untouched
            return file in self.change.touched
        # Some runners name a file only when it fails to load.
        return not self._runs_now[None] or file in self.change.removed


def _add_skipped_and_stopped(missing: Missing, run: _Comparison, owed: list[Case]) -> None:
    """Tests that are skipped, and those of untouched files that no longer run."""
    is_a_swap = run.is_a_swap()
    for case in (case for case in owed if case.ran):
        now, touched = run.now.get(case.id), run.change.touches(case)
        skipped = now is not None and now.status == "skipped"
        stopped = now is None and not touched and not run.still_runs(case)
        if not (skipped or stopped):
            continue
        if case.red:
            missing.failing.append(case.id)
        elif touched or not is_a_swap or (now and run.skipped_by_the_patch(now)):
            missing.passing.append(case.id)


def _add_removed(missing: Missing, run: _Comparison, owed: list[Case]) -> None:
    """Tests that are no longer in a file that the patch touched."""
    change = run.change
    removed = [case for case in owed if case.ran and case.id not in run.now and change.touches(case)]
    in_touched_files = [case for case in run.after if case.ran and change.touches(case)]
    added = [case for case in in_touched_files if case.id not in run.known]

    failing = [case for case in removed if case.red]
    if len(added) >= len(failing) and all(_can_be_put_back(case, change) for case in failing):
        missing.renamed += [case.id for case in failing]
    else:
        missing.failing += [case.id for case in failing]

    kept_functions = {case.function for case in in_touched_files if case.id in run.known}
    lost = {case.function for case in removed} - kept_functions
    gained = {case.function for case in added} - kept_functions
    missing.fewer += max(0, len(lost) - len(gained))


def _can_be_put_back(case: Case, change: Change) -> bool:
    """Only the rerun with the original tests can show that a failing test was renamed and not dropped."""
    if case.file is None or change.kinds.is_test(case.file):
        return True
    return "(doctest)" not in case.id and change.with_original_inline_tests(case.file) is not None


def _add_files_that_did_not_load(missing: Missing, run: _Comparison, owed: list[Case]) -> None:
    """The base does not list the tests of such a file, nor any that its runner did not get to."""
    for case in owed:
        if case.whole_file and case.red and case.file and run.runs_nothing_of(case.file):
            missing.failing.append(case.id)
    for case in run.after:
        is_unknown = case.id not in run.known and not run.change.touches(case)
        if is_unknown and run.skipped_by_the_patch(case) and not run.change.may_change(case):
            sort = missing.failing if case.file in run.did_not_load else missing.passing
            sort.append(case.id)


def _add_hooks_that_failed(missing: Missing, run: _Comparison, owed: list[Case]) -> None:
    """A hook is not listed once it passes, nor once a new test shuts it out. The put-back run tells which."""
    if not run.change.touches_tests:
        return
    for case in owed:
        is_hook = case.status == "broken" and not case.whole_file
        if is_hook and case.id not in run.now and not run.runs_a_test_of(case.file):
            missing.renamed.append(case.id)
