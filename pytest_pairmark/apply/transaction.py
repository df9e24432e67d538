"""Replacing files of the checkout, and its index, all or nothing.

The new files are written first, beside the checkout. Then only renames remain, which need no space and
which the journal can undo. Replacing the index is the last step, and the one that counts.
"""

import fcntl
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import PairmarkError
from ..text import some
from ..workspace.paths import folders_of, is_below
from . import journal
from .journal import LOCK_TEXT, Journal, Places, settle, stamp
from .spelling import folded, is_respelt


class UndoError(PairmarkError):
    """An apply failed, and some of the user's files are not back in their place."""


class Transaction:
    def __init__(self, places: Places, recovered: bool) -> None:
        self.recovered = recovered  # whether an earlier apply had to be undone
        self.drafts = places.new
        self.draft_index = places.pending if places.index else None
        self._places = places
        self._stamps: dict[str, list[int] | None] = {}

    def begin(self) -> None:
        """Lock the index against other gits, and copy it."""
        places = self._places
        places.new.mkdir(parents=True)
        (places.folder / ".gitignore").write_text("*\n")
        if places.index and places.lock:
            _take_lock(places.lock)
            shutil.copy2(places.index, places.pending)  # git doubts files as new as the index's own time
        else:
            places.pending.touch()

    def watch(self, paths: Iterable[str]) -> None:
        """Call this before reading the files: none of them is replaced if it is edited from now on."""
        self._stamps = {path: stamp(self._places.repo / path) for path in paths}

    def replace_files(
        self, written: Collection[str], removed: Collection[str], own_work: Collection[str]
    ) -> None:
        """Move the `written` drafts into the checkout. Those in `own_work` hold edits of the user's."""
        places = self._places
        steps = self._steps(written, removed)
        for folder in ("", *folders_of(steps.moved_out)):
            (places.old / folder).mkdir(parents=True, exist_ok=True)
        for path in own_work:
            _flush(places.new / path)
        _write_journal(steps, places.journal)
        for path in (*written, *removed):
            if stamp(places.repo / path) != self._stamps[path]:
                raise PairmarkError(f"{path} was edited while the patch was merged: try again")

        for path in steps.moved_out:
            (places.repo / path).rename(places.old / path)
        for folder in steps.folders_made:
            (places.repo / folder).mkdir()
        for path in steps.moved_in:
            if os.path.lexists(places.repo / path):
                raise PairmarkError(f"{path} appeared while the patch was merged: try again")
            (places.new / path).rename(places.repo / path)

    def commit(self) -> None:
        places = self._places
        if places.index:
            _flush(places.pending)
            places.pending.replace(places.index)
        else:
            places.pending.unlink()

    def _steps(self, written: Collection[str], removed: Collection[str]) -> Journal:
        repo, new = self._places.repo, self._places.new
        gone = set(removed)
        folders_made = []
        for folder in sorted(folders_of(written)):
            parent = folder.rpartition("/")[0]
            if folder in gone or (parent and parent in gone) or not (repo / folder).is_dir():
                folders_made.append(folder)
                gone.add(folder)
        replaced = [path for path in written if self._stamps[path] and path.rpartition("/")[0] not in gone]
        for path in replaced:
            _keep_permissions(repo / path, new / path)
        # Where the disk takes a new name for a removed one, there is only one file to move out.
        old_names = {folded(path): path for path in removed}
        replaced = [path for path in replaced if not is_respelt(repo, old_names.get(folded(path)), path)]
        # A folder that gives way to a file is moved out as a whole.
        replaced_folders = folders_of(removed) & set(replaced)
        files = [path for path in removed if not is_below(path, replaced_folders)]
        return Journal(files + replaced, folders_made, {path: stamp(new / path) for path in written})


@contextmanager
def transaction(repo: Path, index: Path | None) -> Iterator[Transaction]:
    """Unless the block calls `commit`, the checkout and the index end as they began."""
    places = Places(repo, index)
    with _alone_in(repo) as lock, _guard(places, lock):
        recovered = places.journal.exists() and places.pending.exists()
        _settle(places)
        try:
            started = Transaction(places, recovered)
            started.begin()
            yield started
        finally:
            _settle(places)


@contextmanager
def _alone_in(repo: Path) -> Iterator[int]:
    """Keep any other apply out. Yield the descriptor that holds the lock."""
    descriptor = os.open(repo, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PairmarkError(f"another `pairmark apply` is at work in {repo}: wait for it") from None
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _guard(places: Places, lock: int) -> Iterator[None]:
    """A process in a session of its own that settles the apply if this one is killed."""
    command = [sys.executable, "-I", "-S", journal.__file__, str(places.repo), str(places.index or "")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[lock], start_new_session=True):
        yield


def _settle(places: Places) -> None:
    """Settle the apply, while signals wait."""
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        try:
            stranded = settle(places)
        except OSError:
            stranded = settle(places)  # it goes on from where it failed
    except (OSError, ValueError, TypeError) as error:
        raise UndoError(
            f"an apply could not be cleaned up ({error}). Any file of yours that it replaced is in "
            f"{places.old}: fix the cause and apply again, or copy them back and delete {places.folder}"
        ) from None
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
    if stranded:
        raise UndoError(
            f"an apply was stopped and is undone, except for what was edited since: {some(stranded)}. The "
            f"earlier versions are in {places.old}: take what you need, then delete {places.folder}"
        )


def _take_lock(lock: Path) -> None:
    try:
        file = lock.open("xb", buffering=0)
    except FileExistsError:
        raise PairmarkError(
            f"another git is at work ({lock} exists): wait, or remove it if none is"
        ) from None
    try:
        with file:
            file.write(LOCK_TEXT)
    except BaseException:
        lock.unlink()
        raise


def _write_journal(steps: Journal, path: Path) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(steps._asdict()))
    _flush(draft)
    draft.replace(path)


def _flush(path: Path) -> None:
    """Wait until a file is on the disk, so that a power cut cannot leave it empty."""
    if path.is_file() and not path.is_symlink():
        with path.open("rb") as file:
            os.fsync(file.fileno())


def _keep_permissions(old: Path, new: Path) -> None:
    """A private file stays private. Only whether it is executable comes from the patch."""
    old_mode, new_mode = old.lstat().st_mode, new.lstat().st_mode
    if not (stat.S_ISREG(old_mode) and stat.S_ISREG(new_mode)):
        return
    permissions = stat.S_IMODE(old_mode)
    if not new_mode & stat.S_IXUSR:
        permissions &= ~0o111
    elif not old_mode & stat.S_IXUSR:
        permissions |= (permissions & 0o444) >> 2  # whoever may read it may run it
    new.chmod(permissions)
