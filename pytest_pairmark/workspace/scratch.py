"""Private folders outside the checkout."""

import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..process import watcher
from .paths import remove

_PREFIX = "pairmark-"
_SYSTEM_FOLDERS = ("/tmp", "/var/tmp")
# Tools look for these in every folder above a project, so a stray one would change a tree's checks.
_FOUND_FROM_BELOW = (
    ".cargo",
    ".editorconfig",
    ".eslintrc.json",
    ".prettierrc",
    ".pytest.ini",
    ".ruff.toml",
    ".yarnrc.yml",
    "Cargo.toml",
    "go.mod",
    "go.work",
    "node_modules",
    "package.json",
    "pnpm-workspace.yaml",
    "pyproject.toml",
    "pytest.ini",
    "pytest.toml",
    "ruff.toml",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "tsconfig.json",
)


def scratch_root() -> Path:
    """The temporary folder, or else a system one, where a tree inherits nothing from the folders above."""
    usable = [folder for folder in _candidates() if _can_hold_trees(folder)]
    return min(usable, key=_count_stray_settings, default=Path(_SYSTEM_FOLDERS[0]).resolve())


def scratch_pattern() -> re.Pattern[str]:
    """A pattern that matches the path of any private folder, ours or another worker's."""
    roots = "|".join(re.escape(str(folder)) for folder in _candidates())
    return re.compile(rf"(?:{roots})/{_PREFIX}\w{{8}}\b")


def new_folder() -> Path:
    """A new folder of mode 0700 that goes when this process does."""
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=scratch_root()))
    watcher.delete_at_exit(folder)
    return folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new folder that goes when the block ends."""
    folder = new_folder()
    try:
        yield folder
    finally:
        _delete(folder)


def delete_later(folder: Path) -> None:
    """Delete a folder in the background."""
    threading.Thread(target=_delete, args=(folder,), daemon=True).start()


def _delete(folder: Path) -> None:
    with suppress(OSError):  # the watcher tries again
        remove(folder)
        watcher.delete_at_exit(folder, doomed=False)


def _candidates() -> list[Path]:
    return [Path(folder).resolve() for folder in (tempfile.gettempdir(), *_SYSTEM_FOLDERS)]


def _can_hold_trees(folder: Path) -> bool:
    """Tools would take a repo above a tree for the project, and many skip all below a dot-folder."""
    for each in (folder, *folder.parents):
        if each.name.startswith(".") or os.path.lexists(each / ".git"):
            return False
    return os.access(folder, os.W_OK)


def _count_stray_settings(folder: Path) -> int:
    """How many settings in and above a folder a tool would read from a tree below it."""
    # What lies in the home folder was put there on purpose.
    searched = [each for each in (folder, *folder.parents) if str(each) != os.environ.get("HOME")]
    return sum(os.path.lexists(f"{each}/{name}") for each in searched for name in _FOUND_FROM_BELOW)
