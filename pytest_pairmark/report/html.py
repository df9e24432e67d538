"""The report: one HTML file that makes no request."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markupsafe import Markup

from ..model import Attempt, Citation, FileChange, Race, Run
from ..store import write_whole
from . import diff, words
from .receipt import receipt
from .stored import StoredFiles
from .templating import template

# Once the races shown in full have filled this many characters, the rest keep their verdict and a few links.
FULL_RACES_SIZE = 5_000_000
# The bytes of diff that all attempts share, and the least and the most that one of them gets.
DIFFS_SIZE, LEAST_ROOM, MOST_ROOM = 3_000_000, 30_000, 300_000
LARGEST_DIFF_READ = 16_000_000


@dataclass
class RaceView:
    """A race with the stored material that its section shows."""

    race: Race
    anchor: str
    files: StoredFiles
    room: int  # the bytes of one diff that may be shown; feeds and logs are sized by it
    full: bool

    @cached_property
    def diffs(self) -> dict[str, dict[str, diff.FileDiff]]:
        """By agent, then by path."""
        return {attempt.agent: self._diff(attempt) for attempt in self.race.attempts}

    def _diff(self, attempt: Attempt) -> dict[str, diff.FileDiff]:
        stored = self.files.start(attempt.diff, LARGEST_DIFF_READ)
        return diff.parse(stored.text, self.room) if stored else {}

    @cached_property
    def changes(self) -> dict[str, list[FileChange | None]]:
        """What each attempt did to each path that is shown. Paths that several changed come first."""
        sides = [{file.path: file for file in attempt.files} for attempt in self.race.attempts]
        paths = {path for side in sides for path in list(side)[: diff.MAX_FILES]}
        rows = {path: [side.get(path) for side in sides] for path in sorted(paths)}
        return dict(sorted(rows.items(), key=lambda row: row[1].count(None)))

    @property
    def logged(self) -> bool:
        return bool(self.race.base_checks or any(each.steps or each.checks for each in self.race.attempts))

    def line_anchor(self, agent: str, citation: Citation) -> str | None:
        place = diff.locate(self.diffs.get(agent, {}), citation)
        return f"{self.anchor}-{list(self.diffs).index(agent)}-{place}" if place else None


def write_report(run: Run, path: Path) -> None:
    write_whole(path, _Page(run, path).render())


class _Page:
    def __init__(self, run: Run, path: Path) -> None:
        self.run = run
        self.files = StoredFiles(run.folder, path)
        self.batch = len(run.races) != 1
        self.labels = words.agent_labels(run)
        self.hues = words.hues(run)
        self.anchors = {race.id: f"r{number}" for number, race in enumerate(run.races, 1)}

    def render(self) -> str:
        sections, shortened = self._sections()
        tasks: dict[str, list[Race]] = {}
        for race in self.run.races:
            tasks.setdefault(race.task, []).append(race)
        return template("report.html").render(
            vars(self),
            sections=[sections[race.id] for race in self.run.races],
            shortened=shortened,
            tasks=tasks,
            cost=self.run.cost_usd,
        )

    def _sections(self) -> tuple[dict[str, Markup], int]:
        """Each race's HTML by its id, and how many of them are not shown in full."""
        attempts = sum(len(race.attempts) for race in self.run.races)
        room = max(LEAST_ROOM, min(MOST_ROOM, DIFFS_SIZE // max(attempts, 1)))
        sections = {}
        size = shortened = 0
        for race in words.by_urgency(self.run.races):
            view = RaceView(race, self.anchors[race.id], self.files, room, full=size < FULL_RACES_SIZE)
            drawing = receipt(self.run, race, self.hues) if view.full and race.attempts else None
            html = template("race.html").render(vars(self), view=view, race=race, receipt=drawing)
            sections[race.id] = Markup(html)
            size += len(html)
            shortened += not view.full
        return sections, shortened
