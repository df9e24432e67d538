"""One commit, or one merged pull request, split into the hidden tests and the solution of a task."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path

from ..ecosystems import kinds
from ..text import decode, slug
from ..workspace.git import Git, users
from .shipped import is_shipped

# Whatever the user's own diff settings are.
DIFF = ("diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv")
EXECUTABLE = "100755"
_NOT_CODE = (".md", ".rst", ".txt", ".lock", "-lock.json", "-lock.yaml", ".png", ".svg")
_NEWS_FRAGMENT = re.compile(
    r"(changelog(\.d)?|changes|news(fragments)?)/[^/]+\.(feature|bugfix|doc|removal|misc)"
)
# What tests load from among the product's files. No patch could guess a change to it.
_FOR_TESTS = re.compile(r"(^|/)(fixtures|settings)/test(s|ing)?([._-]\w+)+$")
_HUNK = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_MERGE_NOTICE = re.compile(r"Merged? (pull request|branch|remote-tracking branch|in) .*|See merge request .*")


@dataclass(frozen=True)
class ChangedFile:
    """A text file as a commit leaves it. Bytes that are not UTF-8 survive as surrogates."""

    path: str
    before: str | None  # None: the commit adds it
    after: str
    hunks: tuple[tuple[range, range], ...]  # the old lines and the new ones, counted from 1

    @cached_property
    def added_lines(self) -> frozenset[int]:
        return frozenset(number for _, new in self.hunks for number in new)

    @cached_property
    def added_text(self) -> str:
        lines = self.after.split("\n")
        return "\n".join(lines[number - 1] for number in sorted(self.added_lines))


@dataclass(frozen=True)
class Commit:
    repo: Path
    id: str
    parent: str  # of a merge, the branch that it was merged into
    changes: Mapping[str, str]  # A, D, M or T, by path
    modes: Mapping[str, str]  # git's mode after the commit, by path
    shipped: Sequence[str] = ()  # folders that are named like tests, and are part of the product
    merged: Sequence[str] = ()  # of a merge, the commits that it brings in, oldest first
    copies: Sequence[str] = ()  # the ids of its backports and cherry-picks

    @property
    def git(self) -> Git:
        return users(self.repo).using(GIT_LITERAL_PATHSPECS="1")

    @cached_property
    def message(self) -> str:
        """Its message. That of a merge is the pull request's title, followed by its commits' messages."""
        own = self._message_of(self.id)
        if not self.merged:
            return own
        messages = [_MERGE_NOTICE.sub("", own).strip(), *map(self._message_of, self.merged)]
        return "\n\n".join(dict.fromkeys(filter(None, messages)))

    @cached_property
    def day(self) -> date:
        """When it was committed, in UTC."""
        seconds = self.git.text("log", "-1", "--no-show-signature", "--format=%ct", self.id)
        return datetime.fromtimestamp(int(seconds or 0), UTC).date()

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def stem(self) -> str:
        """The name of its task."""
        words = self.subject.lower().replace("_", "-").replace(".", "-")
        return f"{slug(words, 50, 'task')}-{self.id[:7]}"

    @cached_property
    def tests(self) -> list[str]:
        """The paths that become `hidden`."""
        return [path for path, change in self.changes.items() if change != "D" and self._is_test(path)]

    @property
    def rest(self) -> list[str]:
        """The paths that become `solution`."""
        return sorted(self.changes.keys() - self.tests)

    @cached_property
    def code(self) -> list[str]:
        """The paths of the solution that are neither documentation nor configuration."""
        return [path for path in self.rest if self._is_code(path)]

    @property
    def allowed(self) -> list[str]:
        """The configuration that it changes, and the tests that it changes or removes."""
        paths = []
        for path, change in self.changes.items():
            edits_a_test = (kinds.is_test(path) or path in self.tests) and change != "A"
            if edits_a_test or kinds.changes_checks(path, self.before, self.after):
                paths.append(path)
        return paths

    @cached_property
    def code_files(self) -> list[ChangedFile]:
        return self._text_files(self.code)

    @cached_property
    def test_files(self) -> list[ChangedFile]:
        return self._text_files(self.tests)

    def diff(self, paths: Sequence[str]) -> bytes:
        return self.git(*DIFF, "--patch", "--binary", "--full-index", self.parent, self.id, "--", *paths)

    def before(self, path: str) -> bytes | None:
        return None if self.changes[path] == "A" else self.git("cat-file", "blob", f"{self.parent}:{path}")

    def after(self, path: str) -> bytes | None:
        return None if self.changes[path] == "D" else self.git("cat-file", "blob", f"{self.id}:{path}")

    def _message_of(self, commit: str) -> str:
        shown = self.git("log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%B", commit)
        return decode(shown).strip()

    def _is_test(self, path: str) -> bool:
        return bool(_FOR_TESTS.search(path)) or (kinds.is_test(path) and not is_shipped(path, self.shipped))

    def _is_code(self, path: str) -> bool:
        if path.endswith(_NOT_CODE) or path.startswith((".", "docs/")) or kinds.is_in_other_suite(path):
            return False
        if _NEWS_FRAGMENT.fullmatch(path):  # as towncrier names them
            return False
        if "." not in path and self.modes[path] != EXECUTABLE:  # such as LICENSE
            return False
        return not (self._is_test(path) or kinds.is_configuration(path) or kinds.is_mixed(path))

    def _text_files(self, paths: Sequence[str]) -> list[ChangedFile]:
        """Those of `paths` that are regular text files after the commit."""
        files = []
        for path in paths:
            after = self.after(path) if self.modes[path].startswith("100") else None
            if after is None or b"\0" in after:
                continue
            before = self.before(path)
            old_text = None if before is None else before.decode(errors="surrogateescape")
            new_text = after.decode(errors="surrogateescape")
            files.append(ChangedFile(path, old_text, new_text, self._hunks(path)))
        return files

    def _hunks(self, path: str) -> tuple[tuple[range, range], ...]:
        diff = self.git(*DIFF, "--patch", "--text", "--unified=0", self.parent, self.id, "--", path)
        return tuple((_lines(*found[:2]), _lines(*found[2:])) for found in _HUNK.findall(diff))


def _lines(start: bytes, count: bytes) -> range:
    """Git gives an empty side of a hunk the number of the line before it."""
    length = int(count or 1)
    first = int(start) if length else int(start) + 1
    return range(first, first + length)
