"""The file that remembers which commits made no task, and why."""

import site
from pathlib import Path

from ..model import Task
from ..proving.unfit import UnfitTaskError
from ..store import write_whole
from ..tasks.fingerprint import digest
from ..text import one_line

FILE_NAME = "_dropped.txt"
_HEADER = (
    "# Commits that made no task with the settings {settings}. `pairmark mine --retry` tries them again."
)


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

    def add(self, commit_id: str, subject: str, dropped: UnfitTaskError) -> None:
        cells = [commit_id, dropped.reason, one_line(subject, 80), one_line(dropped.detail)]
        self._rows[commit_id] = "\t".join(cells).rstrip()
        write_whole(self.path, "\n".join([self._header, *self._rows.values(), ""]))


def settings_of(pattern: Task) -> str:
    """A digest of what decides whether a commit's tests can run: the defaults, and what is installed."""
    checks = [(check.name, check.run) for check in pattern.checks or ()]
    folders = [pattern.repo / "node_modules", *pattern.repo.glob("*/lib/python*/site-packages")]
    folders += map(Path, site.getsitepackages())
    installed = [sorted(path.name for path in folder.glob("[!._]*")) for folder in folders]
    settings = [checks, pattern.setup, pattern.carry, pattern.workdir, pattern.timeouts.check, installed]
    return digest([*settings, *pattern.pass_env])[:8]
