"""Writing and locking stored runs. A crash leaves no half of a file."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import PairmarkError
from ..model import PaidCall, Race, Run

STORE = ".pairmark"
LEDGER = "ledger.jsonl"
REPORT = "report.html"
BASELINE = "baseline.json"  # a copy of the one that the run is gated by


def make_folder(folder: Path) -> Path:
    """Create a folder and its parents, and return it.

    If it lies in `.pairmark`, that is hidden from git each time: `git clean -x` may have just deleted it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for parent in (folder, *folder.parents):
        if parent.name == STORE:
            _hide_from_git(parent)
            break
    return folder


def share(source: Path | str, target: Path | str) -> None:
    """Give a stored file a second name, which takes no space and outlasts the first one's run."""
    Path(target).unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:  # some file systems have no hard links
        shutil.copy2(source, target)


def unshare(path: Path) -> None:
    """Make a file its run's own, so that writing to it changes no other run."""
    if path.is_file() and path.stat().st_nlink > 1:
        draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        shutil.copyfile(path, draft)
        draft.replace(path)


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
        return
    if path.is_symlink():
        path = path.resolve()
    make_folder(path.parent)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _hide_from_git(folder: Path) -> None:
    rules = folder / ".gitignore"
    if not rules.is_file() or rules.stat().st_size == 0:  # a full disk leaves it empty
        rules.write_text("*\n", encoding="utf-8")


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
def lock_store(store_folder: Path, if_busy: Callable[[], None]) -> Iterator[None]:
    """Lock the stored runs of a checkout, which one process at a time may reuse or remove.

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
def lock_run(run_folder: Path) -> Iterator[None]:
    """Lock a run, so that no other session resumes or deletes it while this one writes."""
    with (run_folder / ".lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PairmarkError(f"run {run_folder.name} is still under way: wait for it to end") from None
        yield
