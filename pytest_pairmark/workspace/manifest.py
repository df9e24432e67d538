"""What a folder held when it was pristine, to find what has changed since with one stat a file."""

import os
import stat
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from .paths import remove

Stamp = tuple[int, ...]
Visitor = Callable[[str, Stamp], bool]

# Each stat gives up the interpreter lock, so two scans at once are slower than one after the other.
_ONE_SCAN_AT_A_TIME = threading.Lock()


def is_folder(stamp: Stamp) -> bool:
    return len(stamp) == 1


def _stamp(facts: os.stat_result) -> Stamp:
    # No program can set ctime back, so an edit that keeps size and mtime still shows.
    if stat.S_ISDIR(facts.st_mode):
        return (facts.st_mode,)
    return (facts.st_mode, facts.st_ctime_ns, facts.st_size, facts.st_ino)


class Manifest:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.stamps: dict[str, Stamp] = {}

    def scan(self, start: str, visit: Visitor) -> None:
        """Visit all below `start`, never through a link. A folder is entered if `visit` returns true."""
        pending = [f"{start}/" if start else ""]
        with _ONE_SCAN_AT_A_TIME:
            while pending:
                prefix = pending.pop()
                descriptor = os.open(f"{self.root}/{prefix}", os.O_RDONLY | os.O_DIRECTORY)
                try:
                    for entry in list(os.scandir(descriptor)):
                        path, stamp = prefix + entry.name, _stamp(entry.stat(follow_symlinks=False))
                        if visit(path, stamp) and len(stamp) == 1:
                            pending.append(f"{path}/")
                finally:
                    os.close(descriptor)

    def sweep(self) -> set[str]:
        """Delete all that is not as recorded. Return the recorded paths that are now missing."""
        stamps, intact = self.stamps, set[str]()

        def keep_or_delete(path: str, stamp: Stamp) -> bool:
            if stamps.get(path) == stamp:
                intact.add(path)
                return True
            remove(self.root / path)
            return False

        self.scan("", keep_or_delete)
        missing = stamps.keys() - intact if len(intact) < len(stamps) else set()
        self.forget(missing)
        return missing

    def record(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.stamps[path] = _stamp(os.lstat(f"{self.root}/{path}"))

    def record_all(self, path: str) -> list[str]:
        """Record a path with all below it, and list them."""
        self.record([path])
        found = [path]

        def note(path: str, stamp: Stamp) -> bool:
            self.stamps[path] = stamp
            found.append(path)
            return True

        if is_folder(self.stamps[path]):
            self.scan(path, note)
        return found

    def forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.stamps.pop(path, None)

    def let_the_clock_tick(self) -> None:
        """File times move in steps. A write in the same step as ours would leave no trace."""
        os.utime(self.root)
        recorded = self.root.stat().st_ctime_ns
        while self.root.stat().st_ctime_ns == recorded:
            time.sleep(0.0005)
            os.utime(self.root)
