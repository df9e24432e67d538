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

from . import yarn

_HOLDS_PATHS = re.compile(
    r"/(?:\.?bin/[^/]+|pyvenv\.cfg|direct_url\.json|\.modules\.yaml|\.pnpm-workspace-state[^/]*"
    r"|[^/]+\.(?:pth|egg-link)|site-packages/_[^/]*(?:editable|impl)[^/]*\.py|\.pnp\.(?:cjs|data\.json))$"
)
_LARGEST_SCRIPT = 1 << 20


def may_hold_paths(path: str, mode: int) -> bool:
    """Whether a copied file or link is of a kind that can name the place it came from."""
    return stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and _HOLDS_PATHS.search(path) is not None)


class Relocation:
    """Rewrites paths, given where each of the user's folders lies in a tree."""

    def __init__(self, moves: Mapping[Path, Path]) -> None:
        self._moves = {}
        for old, new in moves.items():
            self._moves[str(old)] = str(new)
            self._moves[f"file://{quote(str(old))}"] = f"file://{quote(str(new))}"
        longest_first = sorted(self._moves, key=len, reverse=True)
        any_path = "|".join(map(re.escape, longest_first))
        self._pattern = re.compile(rf"(?<![\w.-])(?:{any_path})(?![\w.-])")

    def text(self, text: str) -> str:
        """The text, with the tree's paths in place of the user's."""
        if not self._moves:
            return text
        return self._pattern.sub(lambda found: self._moves[found[0]], text)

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
        if link.is_absolute() and copy.name.startswith("python"):
            return None  # an interpreter that lies in the checkout is in no tree
        target = self.text(os.path.normpath(origin.parent / link))
        if target == os.path.normpath(copy.parent / link):
            return None
        return target

    def _content(self, copy: Path, origin: Path) -> str | None:
        """What the copy of a file must hold. None if it is right."""
        is_package_map = copy.name in yarn.PACKAGE_MAPS
        if copy.stat().st_size > _LARGEST_SCRIPT and not is_package_map:
            return None
        before = os.fsdecode(copy.read_bytes())
        if "\0" in before:
            return None
        if is_package_map:
            after = yarn.moved(before, origin.parent, copy.parent, self.text)
        else:
            after = self.text(before)
        return None if after == before else after
