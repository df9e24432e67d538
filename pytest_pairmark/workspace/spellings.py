"""Recognising a folder under its other paths.

An installer writes a path as the user typed it: through a link, such as /tmp on a Mac, or in another case.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

_START = re.compile(r"(?:(?<![\w./~-])|(?<=file://))/(?!/|proc/|dev/)")
_NAME = re.compile(r"""/[^/\n\0"':;]{1,255}""")
_WORD = re.compile(r"/[\w.+@-]+")


class Spellings:
    def __init__(self, folders: Iterable[Path]) -> None:
        self._folders = {identity: folder for folder in folders if (identity := _identity(folder))}
        self._known: dict[str, str | None] = {}

    def unify(self, text: str) -> str:
        """The text, with each path that leads into one of the folders spelt as that folder is."""
        pieces, done = [], 0
        for start in _START.finditer(text):
            if start.start() >= done and (found := self._follow(text, start.start())):
                pieces += [text[done : start.start()], found[0]]
                done = found[1]
        return "".join([*pieces, text[done:]])

    def _follow(self, text: str, start: int) -> tuple[str, int] | None:
        """Follow the path at `start`. Once it is in one of the folders, return its spelling and its end."""
        end = start
        while True:
            # A name may hold spaces, or be followed by other words.
            ends = [name.end() for pattern in (_NAME, _WORD) if (name := pattern.match(text, end))]
            end = next((each for each in ends if self._spelling(text[start:each]) is not None), -1)
            if end < 0:
                return None
            if spelling := self._spelling(text[start:end]):
                return spelling, end

    def _spelling(self, path: str) -> str | None:
        """None if the path is no folder, and empty if it lies in none of ours."""
        if path not in self._known:
            self._known[path] = self._look_up(path) if os.path.isdir(path) else None  # noqa: PTH112
        return self._known[path]

    def _look_up(self, path: str) -> str:
        real = Path(os.path.realpath(path))
        for each in (Path(path), real, *real.parents):
            if folder := self._folders.get(_identity(each) or (0, 0)):
                return str(folder if each == Path(path) else folder / real.relative_to(each))
        return ""


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        facts = folder.stat()
    except OSError:
        return None
    return facts.st_dev, facts.st_ino
