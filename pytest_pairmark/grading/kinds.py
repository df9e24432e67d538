"""Which files are tests, and which configure the checks."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from ..runners import RUNNERS
from ..runners.known import declares_tests
from ..runners.protocol import Read
from ..text import decode, plain
from ..workspace.paths import name_of

# Each runner and each ecosystem names its own files. These are those of the other tools.
_CONFIGURATION = """
    .editorconfig .pre-commit-config.yaml Makefile makefile GNUmakefile justfile Justfile Taskfile.yml
    CMakeLists.txt pom.xml build.gradle* settings.gradle* phpunit.xml*
""" + " ".join(runner.configuration for runner in RUNNERS)
_TEST_NAMES = """
    *Test.java *Test.kt *Test.php test_*.sh *_test.sh *.bats
""" + " ".join(runner.test_names for runner in RUNNERS)
_EXPECTED_OUTPUT = """
    *.snap *.snapshot *.ambr *.golden *.approved.* __snapshots__/ __*_snapshots__/ __fixtures__/ testdata/
"""
_TEST_FOLDERS = "test/ tests/ __tests__/ /spec/ __snapshots__/ __mocks__/ testdata/ /testing/"
_OTHER_SUITES = "e2e/ *[-_]e2e/ e2e[-_]*/ cypress/ tests[-_]*/ *[-_]tests/"
_NOT_SOURCE = """
    *.md *.rst *.txt *.adoc /doc/ /docs/ CHANGE[LS]* NEWS HISTORY *.lock *-lock.json *-lock.yaml go.sum
"""
_MOST_READ = 50
_CODE: tuple[str, ...] = (".sh",)
_SERVING = re.compile(r"(^|/)(fixtures|support|helpers?|utils?)\b")


@dataclass(frozen=True)
class FileRules:
    """What the files of one ecosystem mean for grading."""

    configuration: str = ""  # gitignore patterns between spaces, for files that say how checks run
    # By the name of a file of mixed purpose: what picks the parts of its text that bear on checks.
    mixed: Mapping[str, Callable[[str], object]] = field(default_factory=dict)
    installed: tuple[str, ...] = ()  # a path in a log with one of these is a dependency's
    shared_setup: tuple[str, ...] = ()  # the names of files that a runner loads for all tests below
    loaded_unnamed: tuple[str, ...] = ()  # those of all files that tests load without naming them
    helpers: tuple[str, ...] = ()  # those of other files among tests that hold none
    compiled_together: bool = False  # each test file of a folder may be a helper to the others
    is_named_by_source: Callable[[str], object] = lambda path: False  # such a test file cannot be left out
    # The names that a test file takes, which no other may. It is given the path, and whether the file is new.
    unique_names: Callable[[str, bool, Read], Iterable[object]] = lambda path, is_new, read: ()
    # A source file as it is after a change, with the tests that it held before. None if that cannot be had.
    with_original_tests: Callable[[bytes, bytes], bytes | None] = lambda before, after: None


_NO_RULES = FileRules()


@cache
def _spec(patterns: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns.split())


class Kinds:
    """Tells the kind of a file from its path."""

    def __init__(self, rules: Mapping[tuple[str, ...], FileRules]) -> None:
        """`rules` has those of each ecosystem, by the suffixes of its source files."""
        self._rules = rules
        self._code = sum(rules, _CODE)
        self._configuration = " ".join([_CONFIGURATION, *(each.configuration for each in rules.values())])
        self._mixed = {name: parts for each in rules.values() for name, parts in each.mixed.items()}
        self._installed = [name for each in rules.values() for name in each.installed]

    def rules_for(self, path: str) -> FileRules:
        """The rules of a source file's ecosystem."""
        return next((each for suffixes, each in self._rules.items() if path.endswith(suffixes)), _NO_RULES)

    def is_test(self, path: str) -> bool:
        """A test, or a file that serves tests."""
        return (
            self.is_named_as_test(path)
            or _spec(_TEST_FOLDERS).match_file(path)
            or self.is_expected_output(path)
        )

    def is_source(self, path: str) -> bool:
        """Code, a template or a style sheet: anything but a test, documentation or a lock file."""
        return not (self.is_test(path) or self.is_in_other_suite(path) or _spec(_NOT_SOURCE).match_file(path))

    def is_in_other_suite(self, path: str) -> bool:
        """A file in a folder such as `e2e` or `integration_tests`, whatever its own name."""
        return _spec(_OTHER_SUITES).match_file(path)

    def is_expected_output(self, path: str) -> bool:
        """A snapshot, a golden file or other data that tests compare with, wherever it lies."""
        return _spec(_EXPECTED_OUTPUT).match_file(path)

    def holds_tests(self, path: str, read: Read) -> bool:
        """A test file with tests in it, and no mere helper."""
        return self.is_test_code(path) and declares_tests(path, decode(read(path)))

    def test_root(self, path: str) -> str | None:
        """The outermost folder of tests that holds a file."""
        folders = (str(folder) for folder in reversed(PurePosixPath(path).parents[:-1]))
        return next((folder for folder in folders if _spec(_TEST_FOLDERS).match_file(f"{folder}/")), None)

    def is_named_as_test(self, path: str) -> bool:
        return _spec(_TEST_NAMES).match_file(name_of(path))

    def is_test_code(self, path: str) -> bool:
        return self.is_test(path) and path.endswith(self._code)

    def is_runnable_test(self, path: str) -> bool:
        """A file that a test runner can be given, as far as its name tells."""
        rules = self.rules_for(path)
        serves = name_of(path) in (*rules.loaded_unnamed, *rules.helpers) or _SERVING.search(path)
        return self.is_test_code(path) and (self.is_named_as_test(path) or not serves)

    def is_shared_setup(self, path: str) -> bool:
        """A file that a runner loads for all tests below it, wherever it lies."""
        return path.endswith(self.rules_for(path).shared_setup)

    def is_configuration(self, path: str) -> bool:
        # A sample project among the tests' data configures nothing.
        sample = any(part in ("fixtures", "__fixtures__", "testdata") for part in path.split("/")[:-1])
        if sample and not self.is_shared_setup(path):
            return False
        return _spec(self._configuration).match_file(path)

    def is_mixed(self, path: str) -> bool:
        """A file of which only some parts bear on checks."""
        return name_of(path) in self._mixed

    def changes_checks(self, path: str, before: Read, after: Read) -> bool:
        """Whether a change to this file changes how the checks run."""
        if self.is_configuration(path):
            return True
        parts = self._mixed.get(name_of(path))
        return parts is not None and parts(decode(before(path))) != parts(decode(after(path)))

    def tests_named_in(self, log: str, files: Iterable[str], read: Read) -> list[str]:
        """The test files that a log names, and the helpers and data beside them that those mention."""
        # jest and vitest list passing files too.
        failures = re.sub(r"(?m)^.{0,60}?(✓|✔|\bPASS\b).*", "", plain(log))
        words = (word.rstrip(".") for word in re.findall(r"[\w./@-]+", failures))
        names = {name_of(word) for word in words if not any(name in word for name in self._installed)}
        tests = [path for path in files if self.is_test(path)]
        named = [path for path in tests if self.is_runnable_test(path) and name_of(path) in names]
        text = b"\n".join(read(path) or b"" for path in named[:_MOST_READ])
        roots = {self.test_root(path) for path in named}
        support = (
            path for path in tests if not self.is_runnable_test(path) and self.test_root(path) in roots
        )
        return named + [path for path in support if os.fsencode(PurePosixPath(path).stem) in text]
