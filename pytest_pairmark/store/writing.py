"""Saving a run while it is under way."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import PairmarkError
from ..model import Race, Run
from .files import write_whole

REPORT = "report.html"


def save_race(run_folder: Path, race: Race) -> None:
    """Write one race's `race.json`, which outlasts a crash of the run."""
    assert race.folder
    write_whole(run_folder / race.folder / "race.json", race.model_dump_json(indent=1) + "\n")


def save_run(run: Run) -> None:
    """Write `run.json`."""
    write_whole(run.folder / "run.json", run.model_dump_json(indent=1) + "\n")


@contextmanager
def held(run_folder: Path) -> Iterator[None]:
    """While a session writes to a run, no other may resume or delete it."""
    with (run_folder / ".lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PairmarkError(f"run {run_folder.name} is still under way: wait for it to end") from None
        yield
