"""Private folders outside the checkout."""

import os
import re
import stat
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import PairmarkError
from ..process import watcher
from .paths import remove

_SYSTEM_FOLDERS = ("/tmp", "/var/tmp")
# Tools look for these in every folder above a project, so a stray one would change a tree's checks.
# They are listed here, and not by ecosystem, because all layers must choose the same root.
_FOUND_FROM_BELOW = (
    ".cargo",
    ".editorconfig",
    ".eslintrc.json",
    ".prettierrc",
    ".pytest.ini",
    ".ruff.toml",
    ".yarnrc.yml",
    "Cargo.toml",
    "Gemfile",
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
    """The folder that holds all private folders of this user. One folder is easy for a seal to cover.

    It lies in the temporary folder, or else in a system one, where a tree inherits nothing from above.
    """
    usable = [folder for folder in _candidates() if _can_hold_trees(folder)]
    return _root_in(min(usable, key=_count_stray_settings, default=Path(_SYSTEM_FOLDERS[0]).resolve()))


def scratch_roots() -> list[Path]:
    """Every place where `scratch_root` may be, for this process or another."""
    return list(dict.fromkeys(map(_root_in, _candidates())))


def scratch_pattern() -> re.Pattern[str]:
    """A pattern that matches the path of any private folder, ours or another worker's."""
    roots = "|".join(re.escape(str(root)) for root in scratch_roots())
    return re.compile(rf"(?:{roots})/\w{{8}}\b")


def new_folder() -> Path:
    """A new folder of mode 0700 that goes when this process does."""
    root = scratch_root()
    while True:
        root.mkdir(mode=0o700, exist_ok=True)
        with suppress(FileNotFoundError):  # a process that ends removes the root if it is empty
            _refuse_if_foreign(root)
            folder = Path(tempfile.mkdtemp(prefix="", dir=root))
            break
    watcher.delete_at_exit(folder)
    watcher.delete_at_exit_if_empty(root)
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


def _root_in(temporary_folder: Path) -> Path:
    return temporary_folder / f"pairmark-{os.getuid()}"


def _refuse_if_foreign(root: Path) -> None:
    """Anyone can make a folder or a link of this name in a shared temporary folder."""
    facts = root.lstat()
    if facts.st_uid != os.getuid() or not stat.S_ISDIR(facts.st_mode):
        raise PairmarkError(f"{root} is not a folder of yours: remove it, or set TMPDIR to another place")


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
