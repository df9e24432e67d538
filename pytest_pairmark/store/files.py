"""Writing files so that a crash leaves no half of one."""

import os
from pathlib import Path

STORE = ".pairmark"
LEDGER = "ledger.jsonl"


def make_folder(folder: Path) -> Path:
    """Create a folder and its parents, and return it.

    If it lies in `.pairmark`, that is hidden from git each time: `git clean -x` may have just deleted it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for parent in (folder, *folder.parents):
        if parent.name == STORE:
            _hide_from_git(parent)
            break
    return folder


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
        return
    if path.is_symlink():
        path = path.resolve()
    make_folder(path.parent)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _hide_from_git(folder: Path) -> None:
    rules = folder / ".gitignore"
    if not rules.is_file() or rules.stat().st_size == 0:  # a full disk leaves it empty
        rules.write_text("*\n", encoding="utf-8")
