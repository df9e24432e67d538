"""A race with the stored material that its section of the report shows."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

from ...judging.quotes import looked_up
from ...model import Attempt, CheckResult, Citation, FileChange, Race
from ...text import plain
from ..failures import telling_lines
from . import diff
from .stored import StoredFiles

LARGEST_DIFF_READ = 16_000_000
MOST_COLUMNS = 5  # contestants in one table
_LOG_SEARCHED = 1_000_000  # bytes, from the end


@dataclass
class RaceView:
    race: Race
    anchor: str
    files: StoredFiles
    room: int  # the bytes of one diff that may be shown; feeds and logs are sized by it
    full: bool

    @cached_property
    def diffs(self) -> dict[str, dict[str, diff.FileDiff]]:
        """By agent, then by path after the patch."""
        return {attempt.agent: self._diff(attempt) for attempt in self.race.attempts}

    def _diff(self, attempt: Attempt) -> dict[str, diff.FileDiff]:
        stored = self.files.start(attempt.diff, LARGEST_DIFF_READ)
        shown = {file.path for file in diff.worth_showing(attempt.files)}
        left_out = {plain(file.path) for file in attempt.files if file.path not in shown}
        return diff.parse(stored.text, self.room, left_out) if stored else {}

    @cached_property
    def changes(self) -> dict[str, list[FileChange | None]]:
        """What each attempt did to each file that is shown. Files that several changed come first.

        A file goes by its path on the base, so that a renamed one stands beside a rival's edit of it.
        """
        attempts = self.race.attempts
        rows: dict[str, list[FileChange | None]] = {}
        places: dict[str, int] = {}
        for attempt in attempts:
            for place, file in enumerate(diff.worth_showing(attempt.files)):
                rows[file.base_path] = [None] * len(attempts)
                places[file.base_path] = min(place, places.get(file.base_path, place))
        for column, attempt in enumerate(attempts):
            for file in attempt.files:
                if file.base_path in rows:
                    rows[file.base_path][column] = file
        paths = sorted(rows, key=lambda path: (rows[path].count(None), places[path], path))
        return {path: rows[path] for path in paths}

    def absence(self, attempt: Attempt, path: str) -> str:
        """What to say where an attempt has no change in a file's row."""
        for file in attempt.files:
            if file.path == path:
                return f"made by renaming {file.old_path}, and shown there"
        is_new = any(change and change.change == "added" for change in self.changes[path])
        return "not added" if is_new else "not changed"

    @property
    def tables(self) -> list[range]:
        """The contestants of each table of evidence, by index: evenly as many as stay readable."""
        count = len(self.race.attempts)
        size = ceil(count / ceil(count / MOST_COLUMNS))
        return [range(start, min(start + size, count)) for start in range(0, count, size)]

    @property
    def logged(self) -> bool:
        """Whether any check or step ran."""
        return bool(self.race.base_checks or any(each.steps or each.checks for each in self.race.attempts))

    def failure_lines(self, check: CheckResult) -> list[str]:
        """The first lines of a failing check's log that tell why, where no test's message is stored."""
        if check.passed or any(failure.message for failure in check.failures):
            return []
        log = self.files.end(check.log_file, _LOG_SEARCHED)
        return telling_lines(log.text if log else check.log)

    def located(self, agent: str, citation: Citation) -> Citation:
        """A citation with its `found_at`, which an older run did not store."""
        if citation.found != "patch" or citation.found_at:
            return citation
        files = self.diffs.get(agent, {})
        hunks = {path: file.hunks for path, file in files.items()}
        old_paths = {path: file.old_path for path, file in files.items()}
        again = looked_up(citation, hunks, old_paths, read_base=lambda path: None)
        return citation.but(found_at=again.found_at)

    def line_anchor(self, agent: str, citation: Citation) -> str | None:
        """The id of the line of a patch on which a quote starts, if that line is shown."""
        at = citation.found_at
        if citation.found != "patch" or at is None or at.path not in self.diffs.get(agent, {}):
            return None
        line = self.diffs[agent][at.path].line(at.line, removed=at.removed)
        if line is None:
            return None
        column = list(self.diffs).index(agent)
        return f"{self.anchor}-{column}-{line.place}"
