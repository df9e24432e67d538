"""What a folder held when it was pristine, to find what has changed since with one stat a file."""

import os
import stat
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from .paths import remove

# Of a folder: its mode alone. Of anything else: mode, size, mtime, ctime and inode.
# It is a bare tuple, because a scan makes one for each file.
Stamp = tuple[int, ...]
MODE = 0
SIZE = 1
KEPT_BY_A_COPY = slice(3)

Visitor = Callable[[str, Stamp], bool]

# Each stat gives up the interpreter lock, so two scans at once are slower than one after the other.
_ONE_SCAN_AT_A_TIME = threading.Lock()


def is_folder(stamp: Stamp) -> bool:
    return len(stamp) == 1


def stamp_of(facts: os.stat_result) -> Stamp:
    """What tells one state of a file from another. No program can set ctime back."""
    if stat.S_ISDIR(facts.st_mode):
        return (facts.st_mode,)
    return (facts.st_mode, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino)


def scan(root: Path, start: str, visit: Visitor) -> None:
    """Visit all below `root / start`, never through a link. A folder is entered if `visit` returns true.

    `visit` is given paths from `root`.
    """
    pending = [f"{start}/" if start else ""]
    with _ONE_SCAN_AT_A_TIME:
        while pending:
            prefix = pending.pop()
            for name, stamp in _entries(f"{root}/{prefix}"):
                if visit(prefix + name, stamp) and is_folder(stamp):
                    pending.append(f"{prefix}{name}/")


def stamps_below(top: Path) -> dict[str, Stamp]:
    """The stamps of a path and all below it. Keys continue the path: "" is itself, "/a" a file in it."""
    stamps = {"": stamp_of(top.lstat())}

    def note(path: str, stamp: Stamp) -> bool:
        stamps[f"/{path}"] = stamp
        return True

    if is_folder(stamps[""]):
        scan(top, "", note)
    return stamps


def _entries(folder: str) -> list[tuple[str, Stamp]]:
    """The names in a folder with their stamps, less those that go while it is read."""
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        return []
    found = []
    try:
        for entry in list(os.scandir(descriptor)):
            try:
                found.append((entry.name, stamp_of(entry.stat(follow_symlinks=False))))
            except FileNotFoundError:
                continue
    finally:
        os.close(descriptor)
    return found


class Manifest:
    """The stamps of all that belongs below `root`, by path from there."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.stamps: dict[str, Stamp] = {}

    def sweep(self) -> set[str]:
        """Delete all that is not as recorded. Return the recorded paths that are now missing."""
        stamps = self.stamps
        intact: set[str] = set()

        def keep_or_delete(path: str, stamp: Stamp) -> bool:
            if stamps.get(path) == stamp:
                intact.add(path)
                return True
            remove(self.root / path)
            return False

        scan(self.root, "", keep_or_delete)
        if len(intact) == len(stamps):
            return set()
        missing = stamps.keys() - intact
        self.forget(missing)
        return missing

    def record(self, paths: Iterable[str]) -> None:
        """Take these paths to be right as they are now."""
        for path in paths:
            self.stamps[path] = stamp_of(os.lstat(f"{self.root}/{path}"))

    def forget(self, paths: Iterable[str]) -> None:
        """Have the next sweep delete these paths."""
        for path in paths:
            self.stamps.pop(path, None)

    def let_the_clock_tick(self) -> None:
        """Wait for the next step of file times. A write in the same step as ours would leave no trace."""
        os.utime(self.root)
        recorded = self.root.stat().st_ctime_ns
        while self.root.stat().st_ctime_ns == recorded:
            time.sleep(0.0005)
            os.utime(self.root)
