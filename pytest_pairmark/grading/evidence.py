"""What the checks of a patch say beside those of the base: `solved` and `tests-weakened`. Pure."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ..model import Case, CheckResult, FileChange, Flag
from ..text import plural, some
from . import kinds
from .cases import cases_of, fewer_functions, lost, newly_skipped, red_checks


@dataclass(frozen=True)
class Evidence:
    files: list[FileChange]
    base: list[CheckResult]
    checks: list[CheckResult]
    allow: Collection[str] = ()
    hidden: Collection[str] = ()
    put_back_tests: list[str] = field(default_factory=list)
    put_back_checks: list[CheckResult] = field(default_factory=list)

    def solved(self) -> tuple[bool | None, str]:
        if not self.files:
            return False, "it changed nothing"
        if red := _names(red_checks(self.checks)):
            return False, f"it fails {some(red)}"
        if gone := self._lost(self.checks):
            return False, f"{some(gone, 3)} failed on the base, and no longer runs"
        if red := _names(red_checks(self.put_back_checks)) or self._lost(self.put_back_checks):
            return False, f"it fails {some(red, 3)} with the base's configuration and tests put back"
        was_red = {check.name for check in self.base if not check.passed}
        still_red = {check.name for check in (*self.checks, *self.put_back_checks) if not check.passed}
        if fixed := [name for name in _names(self.checks) if name in was_red - still_red]:
            return True, f"{some(fixed)} was red on the base and is now green"
        return None, "nothing broke, and nothing tested the task"

    def weakened(self) -> list[Flag]:
        findings = [*self._run_less(), *self._deleted(), *self._rewritten()]
        return [Flag(kind="tests-weakened", detail="; ".join(findings), bars=True)] if findings else []

    def _run_less(self) -> Iterator[str]:
        for before, after in self._pairs(self.checks):
            gone, skipped = lost(before, after, self._removed), newly_skipped(before, after)
            if gone:
                yield f"failed on the base and is now gone or skipped: {some(gone, 3)}"
            if skipped:
                yield f"newly skipped: {some(skipped, 3)}"
            if not (gone or skipped) and (fewer := fewer_functions(before, after)):
                yield f"{plural(fewer, 'test function')} fewer than on the base"

    def _deleted(self) -> Iterator[str]:
        """All that can be told without per-test results."""
        tests = [f for f in self.files if kinds.is_test_code(f.base_path) and not self._allowed(f.base_path)]
        gone = [f.base_path for f in tests if f.change == "deleted" or not kinds.is_test_code(f.path)]
        if gone and not cases_of(self.base) and all(file.change != "added" for file in tests):
            yield f"test files deleted and none added: {some(gone, 3)}"

    def _rewritten(self) -> Iterator[str]:
        if not self.put_back_tests:
            return
        was_red = [case for case in cases_of(self.base) if case.red]
        still_red = [case for case in cases_of(self.checks) if case.red]
        fixed = {case.function for case in was_red} - {case.function for case in still_red}
        loads = {case.file for case in was_red if case.status == "broken"} - {case.file for case in still_red}
        again = (case for case in cases_of(self.put_back_checks) if case.red)
        names = [case.id for case in again if case.function in fixed or case.file in loads]
        unreported = {check.name for check in red_checks(self.base) if not check.cases}
        blind = unreported.difference(_names(red_checks(self.checks))) & {
            *_names(red_checks(self.put_back_checks))
        }
        if (names or blind) and not self._lost(self.checks):
            yield f"passes only as the patch rewrote it: {some(names or self.put_back_tests, 3)}"

    def _lost(self, results: list[CheckResult]) -> list[str]:
        return [name for before, after in self._pairs(results) for name in lost(before, after, self._removed)]

    def _pairs(self, results: list[CheckResult]) -> Iterator[tuple[list[Case], list[Case]]]:
        """The cases of each check on the base, less those that the task may change, and on the patch."""
        edits_tests = any(kinds.is_test(file.base_path) for file in self.files if file.change != "added")
        by_name = {result.name: result for result in results}
        for check in self.base:
            now = by_name.get(check.name)
            # A red run may have stopped early, and what it did not reach is not gone.
            if check.cases and now and now.cases is not None and (now.passed or edits_tests):
                yield [case for case in check.cases if not self._may_change(case)], now.cases

    @property
    def _removed(self) -> list[str]:
        return [file.base_path for file in self.files if file.change in ("deleted", "renamed")]

    def _may_change(self, case: Case) -> bool:
        # A case whose file is unknown may lie in any allowed file that the patch changed.
        return self._allowed(case.file) if case.file else self._changes_an_allowed_test

    @cached_property
    def _changes_an_allowed_test(self) -> bool:
        changed = (file.base_path for file in self.files if file.change != "added")
        return any(kinds.is_test_code(path) and self._allowed(path) for path in changed)

    def _allowed(self, path: str) -> bool:
        # No patch can honestly take away a hidden test, whatever the task allows.
        return kinds.is_listed(path, self.allow) and path not in self.hidden


def _names(results: list[CheckResult]) -> list[str]:
    return [result.name for result in results]
