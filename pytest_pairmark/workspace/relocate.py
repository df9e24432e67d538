"""Making copied dependencies resolve to the tree's code and not the user's.

A copied virtual environment with an editable install would import the user's checkout, and its `pip`
would change the user's environment.
"""

import os
import re
import stat
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from .spellings import Spellings

PROGRAM = r"\.?bin/[^/]+"  # a pattern for the path of an installed one
_LARGEST_SCRIPT = 1 << 20
# It is given a file's text, its old and its new folder, and a function that moves an absolute path.
Rewrite = Callable[[str, Path, Path, Callable[[str], str]], str]


@dataclass(frozen=True)
class PathHolders:
    """What can name the place where dependencies were installed, apart from links."""

    files: tuple[str, ...] = ()  # patterns for the last parts of their paths
    rewrites: Mapping[str, Rewrite] = field(default_factory=dict)  # by name, for files of relative paths
    interpreters: tuple[str, ...] = ()  # how the names of links start that lead to what is in no tree
    variables: tuple[str, ...] = ()  # each lists folders, as PATH does

    def __add__(self, other: "PathHolders") -> "PathHolders":
        return PathHolders(
            self.files + other.files,
            {**self.rewrites, **other.rewrites},
            self.interpreters + other.interpreters,
            self.variables + other.variables,
        )


class Relocation:
    """Rewrites paths, given where each of the user's folders lies in a tree."""

    def __init__(self, moves: Mapping[Path, Path], holders: PathHolders) -> None:
        self._holders = holders
        self._holds_paths = re.compile(f"/(?:{'|'.join([PROGRAM, *holders.files])})$")
        self._spellings = Spellings(moves)
        self._moves = {}
        for old, new in moves.items():
            self._moves[str(old)] = str(new)
            self._moves[f"file://{quote(str(old))}"] = f"file://{quote(str(new))}"
        longest_first = sorted(self._moves, key=len, reverse=True)
        any_path = "|".join(map(re.escape, longest_first))
        self._pattern = re.compile(rf"(?<![\w.-])(?:{any_path})(?![\w.-])")

    def may_change(self, path: str, mode: int) -> bool:
        """Whether a copied file or link is of a kind that can name the place it came from."""
        return stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and self._holds_paths.search(path) is not None)

    def text(self, text: str) -> str:
        """The text, with the tree's paths in place of the user's."""
        if not self._moves:
            return text
        return self._pattern.sub(lambda found: self._moves[found[0]], self._spellings.unify(text))

    def fix(self, copy: Path, origin: Path) -> bool:
        """Rewrite one copied file or link, which the user has at `origin`. Return whether it changed."""
        if copy.is_symlink():
            target = self.link_target(copy.readlink(), copy, origin)
            if target is not None:
                copy.unlink()
                copy.symlink_to(target)
            return target is not None
        content = self._content(copy, origin)
        if content is not None:
            mode = copy.stat().st_mode
            copy.unlink()  # it may be read-only. Its new time also outdates any .pyc.
            copy.write_bytes(os.fsencode(content))
            copy.chmod(mode)
        return content is not None

    def link_target(self, link: Path, copy: Path, origin: Path) -> str | None:
        """Where the copy of a link must lead. None if `link`, its present target, is right."""
        if link.is_absolute() and copy.name.startswith(self._holders.interpreters):
            return None  # an interpreter that lies in the checkout is in no tree
        target = self.text(os.path.normpath(origin.parent / link))
        if target == os.path.normpath(copy.parent / link):
            return None
        return target

    def _content(self, copy: Path, origin: Path) -> str | None:
        """What the copy of a file must hold. None if it is right."""
        rewrite = self._holders.rewrites.get(copy.name)
        if copy.stat().st_size > _LARGEST_SCRIPT and not rewrite:
            return None
        before = os.fsdecode(copy.read_bytes())
        if "\0" in before:
            return None
        after = rewrite(before, origin.parent, copy.parent, self.text) if rewrite else self.text(before)
        return None if after == before else after
