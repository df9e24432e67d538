"""What a patch touched, as the rules of grading see it, and the flags that this earns."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from ..model import Case, FileChange, Flag, Task
from ..runners.protocol import Read
from ..text import some
from ..workspace.patch import Patch
from .globs import is_listed
from .kinds import Kinds


def _nothing(path: str) -> None:
    return None


@dataclass(frozen=True)
class Change:
    kinds: Kinds
    files: list[FileChange]
    configuration: Collection[str] = ()  # those of its paths that change how the checks run
    allow: Collection[str] = ()
    hidden: Collection[str] = ()
    before: Read = _nothing
    after: Read = _nothing
    left_out: Collection[str] = ()  # the paths that one run of the checks had as the base has them

    def without(self, paths: Collection[str]) -> "Change":
        """The change as a run sees it that leaves out these paths too."""
        return replace(self, left_out=[*self.left_out, *paths])

    @cached_property
    def paths(self) -> set[str]:
        """All that it adds, edits or removes."""
        return {path for file in self.files for path in (file.base_path, file.path)}

    @cached_property
    def touched(self) -> set[str]:
        """The paths whose change the checks saw. A hidden file lies over the patch's."""
        return self.paths - set(self.hidden) - set(self.left_out)

    @cached_property
    def removed(self) -> set[str]:
        return {file.base_path for file in self.files if file.change in ("deleted", "renamed")} & self.touched

    @cached_property
    def edited(self) -> list[str]:
        """The base's files that it changes or removes, unless they are hidden or allowed."""
        existing = [file.base_path for file in self.files if file.change != "added"]
        return [path for path in existing if path not in self.hidden and not self.allows(path)]

    @cached_property
    def touches_tests(self) -> bool:
        return any(self.kinds.is_test(path) for path in self.touched)

    def touches(self, case: Case) -> bool:
        """Whether it touched a test's file. A test whose file is unknown may be in any test file."""
        return case.file in self.touched if case.file else self.touches_tests

    def allows(self, path: str) -> bool:
        # No patch can honestly take away a hidden test, whatever the task allows.
        return is_listed(path, self.allow) and path not in self.hidden

    def may_change(self, case: Case) -> bool:
        """Whether the task lets a patch change or remove a test."""
        return self.allows(case.file) if case.file else self._changes_an_allowed_test

    @cached_property
    def _changes_an_allowed_test(self) -> bool:
        existing = [file.base_path for file in self.files if file.change != "added"]
        return any(self.kinds.is_test_code(path) and self.allows(path) for path in existing)

    def with_original_inline_tests(self, path: str) -> bytes | None:
        """A source file with the patch's code and the base's tests. None if they cannot be told apart."""
        return self.kinds.rules_for(path).with_original_tests(
            self.before(path) or b"", self.after(path) or b""
        )


def file_flags(task: Task, patch: Patch, kinds: Kinds) -> list[Flag]:
    """`check-config` and `tests-touched`, where they apply."""
    configuration = changed_configuration(task, patch, kinds)
    tests = [
        file.path
        for file in patch.files
        if file.change != "deleted" and kinds.is_test(file.path) and not is_listed(file.path, task.allow)
    ]
    found = [("check-config", configuration, True), ("tests-touched", tests, False)]
    return [Flag(kind=kind, detail=some(paths, 10), bars=bars) for kind, paths, bars in found if paths]


def changed_configuration(task: Task, patch: Patch, kinds: Kinds) -> list[str]:
    """The patch's paths that are protected or change how the checks run, less those that are allowed."""

    def configures(path: str) -> bool:
        return is_listed(path, task.protect) or kinds.changes_checks(path, patch.before, patch.after)

    return [path for path in patch.paths if not is_listed(path, task.allow) and configures(path)]
