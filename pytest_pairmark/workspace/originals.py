"""The user's files that trees get copies of, held as they were when the run first saw them.

People go on working while a run lasts. Carried files and small dependency folders are copied to a private
folder at once. A large one would slow the first race, so it is copied in the background a little later.
Until then trees copy from the checkout, and each copy is compared with a listing made at the start.
"""

import math
import os
import re
import shutil
import tempfile
import threading
from bisect import bisect_left
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil

from .. import process
from ..errors import PairmarkError
from .manifest import KEPT_BY_A_COPY, SIZE, Stamp, is_folder, stamp_of, stamps_below
from .paths import copy, copy_command, remove

_SMALL_COUNT = 1000
_SMALL_SIZE = 20 << 20
_BACKGROUND_DELAY = 10.0  # seconds; by then the first trees are built, and the agents wait for their models
_ROOM_TO_SPARE = 4  # times its size: a private copy must not take the room that trees need


class Original:
    """A file or folder to copy into trees, which nobody else changes.

    A part of it is named by what continues its path: "" is the whole, and "/a/b" a file in it.
    """

    def __init__(self, origin: Path, source: Path | None = None) -> None:
        self.origin = origin  # where the user has it, and so what its relative links start from
        self.source = source or origin  # where it is read

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Original) and (self.origin, self.source) == (other.origin, other.source)

    def copy_to(self, target: Path, part: str = "") -> dict[str, Stamp]:
        """Copy a part, and return the stamps of the copy."""
        copy(Path(f"{self.source}{part}"), target)
        return stamps_below(target)


def private_copy(path: Path, scratch: Path) -> Original:
    """A path of the user's as it is now, whatever its size."""
    origin = path.resolve()
    source = _new_place(origin, scratch)
    copy(origin, source)
    return Original(origin, source)


class LiveOriginal(Original):
    """A file or folder of the user's, which may change until there is a private copy of it."""

    def __init__(self, origin: Path, scratch: Path, rewritten: re.Pattern[str]) -> None:
        """`rewritten` finds the parts that may change without changing what is installed."""
        super().__init__(origin)
        self._rewritten = rewritten
        self._scratch = scratch
        try:
            self.listing = stamps_below(origin)
        except FileNotFoundError:
            raise self._changed("") from None
        except OSError as error:
            raise PairmarkError(f"cannot read {origin} to copy it into a tree: {error}") from None
        self._size = sum(stamp[SIZE] for stamp in self.listing.values() if not is_folder(stamp))
        self.is_small = len(self.listing) <= _SMALL_COUNT and self._size <= _SMALL_SIZE

    @cached_property
    def suits_an_overlay(self) -> bool:
        """Whether mounting saves time and works. It takes a folder of our own with no mount below it."""
        if self.is_small or not self.origin.is_dir() or self.origin.stat().st_uid != os.getuid():
            return False
        mounts = psutil.disk_partitions(all=True)
        return not any(self.origin in Path(mount.mountpoint).parents for mount in mounts)

    def keep_copy_now(self) -> None:
        """Make the private copy."""
        private = _new_place(self.origin, self._scratch)
        self.copy_to(private)
        self.source = private

    def keep_copy_soon(self) -> None:
        """Make the private copy in the background, if the run lasts and there is room."""
        timer = threading.Timer(_BACKGROUND_DELAY, self._keep_copy_quietly)
        timer.daemon = True
        timer.start()

    def copy_to(self, target: Path, part: str = "") -> dict[str, Stamp]:
        if self.source != self.origin:
            # A cache file of the listing may have gone before the private copy was made.
            if self._rewritten.search(part) and not os.path.lexists(f"{self.source}{part}"):
                return {}
            return super().copy_to(target, part)
        try:
            copy(Path(f"{self.origin}{part}"), target)
        except (OSError, PairmarkError):
            if not self._differences():
                raise  # the cause lies with the target, such as a full disk
        return self._verified(target, part)

    def link_at(self, part: str) -> Path:
        """The target of a part that is a link."""
        try:
            return Path(f"{self.source}{part}").readlink()
        except OSError:
            raise self._changed(part) from None

    def refuse_changed(self) -> None:
        """Raise an error if trees read the user's folder, and it is no longer what the run started with."""
        if self.source != self.origin:
            return
        for part in self._differences():
            if not self._rewritten.search(part):
                raise self._changed(part)

    def _differences(self) -> list[str]:
        """The parts that the user has added, changed or deleted."""
        now = stamps_below(self.origin) if os.path.lexists(self.origin) else {}
        added = now.keys() - self.listing.keys()
        altered = [part for part in self.listing if not self._is_as_listed(part, now.get(part))]
        return sorted([*added, *altered])

    def _verified(self, target: Path, start: str) -> dict[str, Stamp]:
        """The stamps of a copy of the part `start`, after making sure that it holds just what was listed."""
        stamps = stamps_below(target) if os.path.lexists(target) else {}
        for below in sorted(below for below in stamps if start + below not in self.listing):
            remove(Path(f"{target}{below}"))
            del stamps[below]
        for part in self._parts_from(start):
            copied = stamps.get(part[len(start) :])
            if self._is_as_listed(part, copied) or self._rewritten.search(part):
                continue
            # The copy's file system may keep coarser times, so the user's own file decides.
            if copied is None or not self._is_as_listed(part, _stamp_or_none(f"{self.origin}{part}")):
                raise self._changed(part)
            if not is_folder(copied) and copied[SIZE] != self.listing[part][SIZE]:
                raise self._changed(part)
        return stamps

    def _is_as_listed(self, part: str, stamp: Stamp | None) -> bool:
        return stamp is not None and stamp[KEPT_BY_A_COPY] == self.listing[part][KEPT_BY_A_COPY]

    def _parts_from(self, start: str) -> list[str]:
        """A part and all that was listed below it."""
        if not start:
            return list(self.listing)
        first = bisect_left(self._sorted_parts, f"{start}/")
        last = bisect_left(self._sorted_parts, f"{start}0")  # "0" follows "/"
        return [start, *self._sorted_parts[first:last]]

    @cached_property
    def _sorted_parts(self) -> list[str]:
        return sorted(self.listing)

    def _keep_copy_quietly(self) -> None:
        """Where this fails, trees go on copying from the checkout."""
        with suppress(OSError):
            if shutil.disk_usage(self._scratch).free < self._size * _ROOM_TO_SPARE:
                return
            private = _new_place(self.origin, self._scratch)
            # As a managed process, it ends with the run.
            command = ["nice", *copy_command(self.origin, private)]
            process.ask(command, cwd=self._scratch, env=process.environment(), timeout=math.inf)
            try:
                self._verified(private, "")
            except PairmarkError:
                remove(private.parent)
            else:
                self.source = private

    def _changed(self, part: str) -> PairmarkError:
        return PairmarkError(
            f"{self.origin}{part} changed after the run had started, so the contestants cannot be given "
            "the same dependencies: let the install finish, then resume the run"
        )


def _new_place(origin: Path, scratch: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=scratch), origin.name)


def _stamp_or_none(path: str) -> Stamp | None:
    try:
        return stamp_of(os.lstat(path))
    except OSError:
        return None
