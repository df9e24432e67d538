"""Why a commit makes no task, and the file that remembers it."""

import site
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from ..model import Task
from ..store import write_whole
from ..tasks.fingerprint import digest
from ..text import one_line

FILE_NAME = "_dropped.txt"
_HEADER = (
    "# Commits that made no task with the settings {settings}. `pairmark mine --retry` tries them again."
)


class Reason(StrEnum):
    TOO_LARGE = "it is too large"
    PASSES_BEFORE = "the checks pass without its code"
    FAILS_AFTER = "its tests fail with its code too"
    FLAKY = "its tests are flaky"
    HANGS_BEFORE = "its tests hang without its code"
    TIMES_OUT = "its tests time out with its code"
    CANNOT_RUN = "its tests cannot be run"


@dataclass
class DroppedError(Exception):
    reason: Reason
    detail: str = ""
    failing: frozenset[str] = frozenset()  # the tests that failed with its code
    load_error: str = ""  # why none of them could be loaded, such as a package that is no longer installed

    def __str__(self) -> str:
        return f"{self.reason} ({one_line(self.detail, 200)})" if self.detail else self.reason

    @property
    def may_be_interference(self) -> bool:
        """Whether other tests that ran at the same time may be the cause, as by holding a port."""
        return self.reason in (Reason.FAILS_AFTER, Reason.FLAKY, Reason.TIMES_OUT)


class DropLog:
    """One line for each dropped commit. What was dropped under other settings is forgotten."""

    def __init__(self, folder: Path, settings: str, *, forget: bool) -> None:
        self.path = folder / FILE_NAME
        self._header = _HEADER.format(settings=settings)
        self._rows: dict[str, str] = {}
        rows = self.path.read_text("utf-8", "replace").splitlines() if self.path.is_file() else []
        if rows[:1] == [self._header] and not forget:
            self._rows = {row.partition("\t")[0]: row for row in rows[1:] if "\t" in row}

    def __contains__(self, commit_id: str) -> bool:
        return commit_id in self._rows

    def add(self, commit_id: str, subject: str, dropped: DroppedError) -> None:
        cells = [commit_id, dropped.reason, one_line(subject, 80), one_line(dropped.detail)]
        self._rows[commit_id] = "\t".join(cells).rstrip()
        self.save()

    def save(self) -> None:
        if self._rows or self.path.exists():
            write_whole(self.path, "\n".join([self._header, *self._rows.values(), ""]))

    def reasons(self, commit_ids: list[str]) -> Counter[str]:
        """How many of these commits were dropped for each reason."""
        return Counter(self._rows[oid].split("\t")[1] for oid in commit_ids if oid in self._rows)


def settings_of(pattern: Task) -> str:
    """A digest of what decides whether a commit's tests can run: the defaults, and what is installed."""
    checks = [(check.name, check.run) for check in pattern.checks or ()]
    folders = [pattern.repo / "node_modules", *pattern.repo.glob("*/lib/python*/site-packages")]
    folders += map(Path, site.getsitepackages())
    installed = [sorted(path.name for path in folder.glob("[!._]*")) for folder in folders]
    settings = [checks, pattern.setup, pattern.carry, pattern.workdir, pattern.timeouts.check, installed]
    return digest([*settings, *pattern.pass_env])[:8]
