"""Making copied dependencies resolve to the tree's code and not the user's.

A copied virtual environment with an editable install would import the user's checkout, and its `pip`
would change the user's environment.
"""

import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

_HOLDS_PATHS = re.compile(
    r"/(?:\.?bin/[^/]+|pyvenv\.cfg|direct_url\.json|\.modules\.yaml|\.pnpm-workspace-state[^/]*"
    r"|[^/]+\.(?:pth|egg-link)|site-packages/_[^/]*(?:editable|impl)[^/]*\.py)$"
)
_LARGEST_SCRIPT = 1 << 20


class Relocation:
    def __init__(self, moves: Mapping[Path, Path]) -> None:
        self._moves = {str(old): str(new) for old, new in moves.items()}
        self._moves |= {f"file://{quote(old)}": f"file://{quote(new)}" for old, new in self._moves.items()}
        longest_first = sorted(self._moves, key=len, reverse=True)
        self._pattern = re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w.-])")

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._moves[found[0]], text) if self._moves else text

    def concerns(self, path: str, mode: int) -> bool:
        return stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and _HOLDS_PATHS.search(path) is not None)

    def fix(self, copy: Path, origin: Path) -> bool:
        """Rewrite one copied file or link. Return whether that changed it."""
        return self._fix_link(copy, origin) if copy.is_symlink() else self._fix_file(copy)

    def _fix_file(self, copy: Path) -> bool:
        facts = copy.stat()
        if facts.st_size > _LARGEST_SCRIPT:
            return False
        before = os.fsdecode(copy.read_bytes())
        if "\0" in before or (after := self.text(before)) == before:
            return False
        copy.unlink()  # it may be read-only. Its new time also outdates any .pyc.
        copy.write_bytes(os.fsencode(after))
        copy.chmod(facts.st_mode)
        return True

    def _fix_link(self, copy: Path, origin: Path) -> bool:
        link = copy.readlink()
        meant = os.path.normpath(origin.parent / link)
        if link.is_absolute() and copy.name.startswith("python"):
            return False  # an interpreter that lies in the checkout is in no tree
        target = self.text(meant)
        if target == os.path.normpath(copy.parent / link):
            return False
        copy.unlink()
        copy.symlink_to(target)
        return True
