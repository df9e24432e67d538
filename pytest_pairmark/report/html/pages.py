"""The report, and the page of standings over many runs: each is one HTML file that makes no request."""

from collections.abc import Mapping
from pathlib import Path

from markupsafe import Markup

from ...model import Run, Standings
from ...stats.usage import MeanUsage
from ...store import write_whole
from .. import words
from ..batch import Batch
from ..templating import template
from .race_view import RaceView
from .receipt import batch_receipt, race_receipt
from .stored import StoredFiles

# Once the races shown in full have filled this many characters, the rest keep their verdict and a few links.
FULL_RACES_SIZE = 5_000_000
# The bytes of diff that all attempts share, and the least and the most that one of them gets.
DIFFS_SIZE = 3_000_000
LEAST_ROOM = 30_000
MOST_ROOM = 300_000


def write_report(run: Run, path: Path, receipts: Mapping[str, Markup] = {}) -> None:
    """Write a run's report. Its links to stored files lead from `path` to the run's folder.

    `receipts` are those that have been drawn already, by their races' ids.
    """
    batch = Batch.of(run)
    anchors = {race.id: f"r{number}" for number, race in enumerate(run.races, 1)}
    files = StoredFiles(run.folder, path)
    sections, shortened = _race_sections(run, batch, anchors, files, receipts)
    page = template("report.html").render(
        run=run,
        batch=batch,
        anchors=anchors,
        files=files,
        sections=[sections[race.id] for race in run.races],
        shortened=shortened,
        receipt=batch_receipt(run, batch),
    )
    write_whole(path, page)


def write_standings(standings: Standings, usage: Mapping[str, MeanUsage], runs: int, path: Path) -> None:
    """Write the decision and the standings over a number of runs, with no races."""
    batch = Batch(races=[], standings=standings, usage=usage)
    write_whole(path, template("standings.html").render(batch=batch, runs=runs))


def _race_sections(
    run: Run, batch: Batch, anchors: dict[str, str], files: StoredFiles, receipts: Mapping[str, Markup]
) -> tuple[dict[str, Markup], int]:
    """Each race's HTML by its id, and how many of them are not shown in full."""
    attempts = sum(len(race.attempts) for race in run.races)
    even_share = DIFFS_SIZE // max(attempts, 1)
    room = max(LEAST_ROOM, min(MOST_ROOM, even_share))
    sections = {}
    size = shortened = 0
    for race in words.by_urgency(run.races):
        view = RaceView(race, anchors[race.id], files, room, full=size < FULL_RACES_SIZE)
        receipt = (receipts.get(race.id) or race_receipt(run, race, batch.hues)) if view.full else None
        html = template("race.html").render(
            run=run, race=race, view=view, files=files, hues=batch.hues, receipt=receipt
        )
        sections[race.id] = Markup(html)
        size += len(html)
        shortened += not view.full
    return sections, shortened
