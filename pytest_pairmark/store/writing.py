"""Saving a run while it is under way."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import PairmarkError
from ..model import PaidCall, Race, Run
from .files import LEDGER, write_whole

REPORT = "report.html"
BASELINE = "baseline.json"  # a copy of the one that the run is gated by


def save_race(run_folder: Path, race: Race) -> None:
    """Write one race's `race.json`, which outlasts a crash of the run."""
    assert race.folder
    write_whole(run_folder / race.folder / "race.json", race.model_dump_json(indent=1) + "\n")


def save_run(run: Run) -> None:
    """Write `run.json`."""
    write_whole(run.folder / "run.json", run.model_dump_json(indent=1) + "\n")


def save_call(run_folder: Path, call: PaidCall) -> None:
    """Add a line to the ledger, which outlasts a crash of the run. The last line of a call counts."""
    with (run_folder / LEDGER).open("a", encoding="utf-8") as file:
        # The line break comes first, so that a line that a crash cut short spoils no other.
        file.write("\n" + call.model_dump_json(exclude_none=True))


@contextmanager
def reusing(store_folder: Path, if_busy: Callable[[], None]) -> Iterator[None]:
    """Hold the stored runs of a checkout, which one process at a time may reuse or remove.

    If another holds them, call `if_busy` and then wait. The system frees the lock when its process ends.
    """
    with (store_folder / ".lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if_busy()
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def held(run_folder: Path) -> Iterator[None]:
    """While a session writes to a run, no other may resume or delete it."""
    with (run_folder / ".lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PairmarkError(f"run {run_folder.name} is still under way: wait for it to end") from None
        yield
