"""Private folders outside the checkout."""

import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..process import watcher
from .paths import remove

_PREFIX = "pairmark-"


def scratch_root() -> Path:
    """The temporary folder, unless a tree there would inherit from a repo or lie below a dot-folder."""
    chosen = Path(tempfile.gettempdir()).resolve()
    unfit = any(each.name.startswith(".") or (each / ".git").exists() for each in (chosen, *chosen.parents))
    return Path("/tmp").resolve() if unfit else chosen


def scratch_pattern() -> re.Pattern[str]:
    """Matches the path of any private folder, ours or another worker's."""
    return re.compile(re.escape(str(scratch_root() / _PREFIX)) + r"\w{8}\b")


def new_folder() -> Path:
    """A folder of mode 0700 that goes when this process does."""
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=scratch_root()))
    watcher.delete_at_exit(folder)
    return folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = new_folder()
    try:
        yield folder
    finally:
        _delete(folder)


def delete_later(folder: Path) -> None:
    threading.Thread(target=_delete, args=(folder,), daemon=True).start()


def _delete(folder: Path) -> None:
    with suppress(OSError):  # the watcher tries again
        remove(folder)
        watcher.delete_at_exit(folder, doomed=False)
