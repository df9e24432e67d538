"""What a folder held when it was pristine, to find what has changed since with one stat a file."""

import os
import stat
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from .paths import remove

# Of a folder: its mode alone. Of anything else: mode, size, mtime, ctime and inode.
# It is a bare tuple, because a scan makes one for each file.
Stamp = tuple[int, ...]
MODE = 0
SIZE = 1
KEPT_BY_A_COPY = slice(3)

TREE = "."  # the key of the tree's own folder, whatever its present name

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


def scan(
    top: Path, key: str, visit: Visitor, known: Mapping[str, Stamp] = {}, skip: Collection[str] = ()
) -> list[str]:
    """Visit all below `top` that is not as `known` has it, and return the keys of all that is.

    Keys continue `key`, which stands for `top`. No link is followed. A folder is entered if it is as known
    or `visit` returns true, unless it is in `skip`.
    """
    unchanged = []
    pending = [key]
    with _ONE_SCAN_AT_A_TIME:
        while pending:
            folder = pending.pop()
            for name, stamp in _entries(f"{top}{folder.removeprefix(key)}"):
                found = f"{folder}/{name}"
                if known.get(found) == stamp:
                    unchanged.append(found)
                elif not visit(found, stamp):
                    continue
                if is_folder(stamp) and found not in skip:
                    pending.append(found)
    return unchanged


def stamps_below(top: Path) -> dict[str, Stamp]:
    """The stamps of a path and all below it. Keys continue the path: "" is itself, "/a" a file in it."""
    stamps = {"": stamp_of(top.lstat())}

    def note(key: str, stamp: Stamp) -> bool:
        stamps[key] = stamp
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
    """The stamps of all that belongs in a tree and beside it.

    A key is a path from the tree's parent folder: `./src/a.py` lies in the tree, and `venv/bin` beside it.
    """

    def __init__(self, tree: Path, spared: Collection[str] = ()) -> None:
        """`spared` are names beside the tree that a sweep leaves alone."""
        self._spared = spared
        self.root = tree.parent
        self.tree = tree
        self.stamps: dict[str, Stamp] = {}

    def path_of(self, key: str) -> Path:
        return Path(self._text_of(key))

    def sweep(self) -> set[str]:
        """Delete all that is not as recorded. Return the recorded keys that are now missing."""

        def delete(key: str, stamp: Stamp) -> bool:
            remove(self.path_of(key))
            return False

        intact = []
        for name, stamp in _entries(str(self.root)):
            key = TREE if name == self.tree.name else name
            if key in self._spared:
                continue
            if self.stamps.get(key) != stamp:
                delete(key, stamp)
                continue
            intact.append(key)
            if is_folder(stamp):
                intact += scan(self.path_of(key), key, delete, known=self.stamps)
        if len(intact) == len(self.stamps):
            return set()
        missing = self.stamps.keys() - intact
        for key in missing:
            del self.stamps[key]
        return missing

    def record(self, keys: Iterable[str]) -> None:
        """Take these files and folders to be right as they are now."""
        for key in keys:
            self.stamps[key] = stamp_of(os.lstat(self._text_of(key)))

    def outdate(self, keys: Iterable[str]) -> None:
        """Have the next sweep delete these files, and report them as missing."""
        for key in self.stamps.keys() & keys:
            self.stamps[key] = ()  # no file has this stamp

    def let_the_clock_tick(self) -> None:
        """Wait for the next step of file times. A write in the same step as ours would leave no trace."""
        os.utime(self.root)
        recorded = self.root.stat().st_ctime_ns
        while self.root.stat().st_ctime_ns == recorded:
            time.sleep(0.0005)
            os.utime(self.root)

    def _text_of(self, key: str) -> str:
        """The path of a key. Making a `Path` for each of many files would take as long as their stats."""
        if key.partition("/")[0] == TREE:
            return f"{self.tree}{key.removeprefix(TREE)}"
        return f"{self.root}/{key}"
