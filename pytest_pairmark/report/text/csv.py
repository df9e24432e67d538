"""One row for each attempt, for a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ...model import Attempt, Race, Run
from ...stats.counted import counted_attempts
from ...store import write_whole
from ...text import plain

_FROM_ATTEMPT = (
    "agent",
    "status",
    "solved",
    "seconds",
    "context_tokens",
    "output_tokens",
    "cost_usd",
    "cost_estimated",
    "cached_tokens",
    "commands",
    "kind",
    "cli",
    "model",
    "effort",
    "sealed",
    "interrupted",
    "contestant",
    "reused_from",
)
COLUMNS = ("task", "repeat", *_FROM_ATTEMPT, "flags", "base_red", "counted", "retry", "run")
_FORMULA_STARTS = ("=", "+", "-", "@")


class Row(NamedTuple):
    run: str
    race: Race
    attempt: Attempt
    counted: bool = True  # it had a fair race, and so is in the standings if the base was red
    retry: bool = False  # one of the gate's further tries


def write_csv(run: Run, path: Path) -> None:
    """Write every attempt of a run, the gate's further tries included."""
    write_rows(_rows(run), path)


def write_rows(rows: Iterable[Row], path: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for row in rows:
        writer.writerow(map(_cell, _values(row)))
    write_whole(path, text.getvalue())


def _rows(run: Run) -> Iterator[Row]:
    for race in run.races:
        counted = {attempt.agent for attempt in counted_attempts(race)}
        for attempt in race.attempts:
            yield Row(run.id, race, attempt, counted=attempt.agent in counted)
        for attempt in race.retries:
            yield Row(run.id, race, attempt, counted=False, retry=True)


def _values(row: Row) -> list[object]:
    """A row's values, in the order of `COLUMNS`."""
    race, attempt = row.race, row.attempt
    own = [getattr(attempt, name) for name in _FROM_ATTEMPT]
    flags = " ".join(flag.kind for flag in attempt.flags)
    return [race.task, race.repeat, *own, flags, race.base_red, row.counted, row.retry, row.run]


def _cell(value: object) -> object:
    """A value as a spreadsheet should get it: unknown is empty, and text never becomes a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = plain(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
