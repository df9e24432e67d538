"""Finding what an agent changed in its tree, by one scan. Odd files stay out, and never stop the race."""

import os
import stat
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .git import GITLINK
from .manifest import MODE, SIZE, TREE, Stamp, is_folder, scan
from .paths import Generated, name_of
from .template import RepoTemplate

DEEPEST_PATH = 256
# Another tree or a checkout may lie at a longer path than this one, and the files must fit there too.
_PATH_MARGIN = 300
_GIT = f"{TREE}/.git"


@dataclass
class Changes:
    """How a tree differs from the base. Paths go from the top of the tree."""

    written: dict[str, int] = field(default_factory=dict)  # ignored files too; with their sizes
    gone: list[str] = field(default_factory=list)
    too_deep: list[str] = field(default_factory=list)  # not looked at
    wrote_to_git: bool = True  # whether anything in the tree's `.git` may be new or changed


def changes_in(
    tree: Path, template: RepoTemplate, stamps: Mapping[str, Stamp], copies: Collection[str]
) -> Changes:
    """What differs from `stamps`, apart from the `copies` of dependencies. Both go by a manifest's keys."""
    changes = Changes()
    prefix_length = len(f"{TREE}/")
    longest = os.pathconf("/", "PC_PATH_MAX") - len(os.fsencode(tree)) - _PATH_MARGIN

    def visit(key: str, stamp: Stamp) -> bool:
        path = key[prefix_length:]
        if key in copies:
            return False
        is_in_base = path in template.files or path in template.folders
        if not is_in_base and (path.count("/") >= DEEPEST_PATH or len(os.fsencode(path)) > longest):
            changes.too_deep.append(path)
            return False
        if is_folder(stamp):
            _allow(tree / path, stamp[MODE], stat.S_IRWXU)
            return path in template.folders or _may_hold_source(tree / path, template.generated)
        if _is_file_or_link(stamp[MODE]) and name_of(path) != ".git":
            _allow(tree / path, stamp[MODE], stat.S_IRUSR)
            changes.written[path] = stamp[SIZE]
        return False

    unchanged = []
    if tree.parent.is_dir():
        _allow(tree.parent, tree.parent.stat().st_mode, stat.S_IRWXU)
    if tree.is_dir() and not tree.is_symlink():
        _allow(tree, tree.stat().st_mode, stat.S_IRWXU)
        unchanged = scan(tree, TREE, visit, known=stamps, skip=copies)
    absent = template.files.keys() - [key[prefix_length:] for key in unchanged] - changes.written.keys()
    changes.gone = [path for path in absent if template.files[path].mode != GITLINK]
    changes.wrote_to_git = _GIT not in unchanged or _was_written_to(tree / ".git", _GIT, stamps)
    return changes


def _was_written_to(folder: Path, key: str, stamps: Mapping[str, Stamp]) -> bool:
    written: list[str] = []

    def note(key: str, stamp: Stamp) -> bool:
        written.append(key)
        return False

    scan(folder, key, note, known=stamps)
    return bool(written)


def _is_file_or_link(mode: int) -> bool:
    return stat.S_ISREG(mode) or stat.S_ISLNK(mode)


def _allow(path: Path, mode: int, needed: int) -> None:
    """Give back a permission that the agent took away."""
    if mode & needed != needed and not stat.S_ISLNK(mode):
        path.chmod(mode | needed)


def _may_hold_source(folder: Path, generated: Generated) -> bool:
    """Whether a new folder is no cache, no virtual environment and no second work tree of the repo."""
    if folder.name in (".git", *generated.large) or generated.is_marked(folder):
        return False
    return not _is_linked_worktree(folder)


def _is_linked_worktree(folder: Path) -> bool:
    pointer = folder / ".git"
    if pointer.is_symlink() or not pointer.is_file() or not os.access(pointer, os.R_OK):
        return False
    with pointer.open("rb") as file:
        return b"/worktrees/" in file.readline(8192)
