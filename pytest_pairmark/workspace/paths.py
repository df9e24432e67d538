"""Paths in a repo, and putting files in a tree that an agent may have shaped."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from ..errors import PairmarkError
from ..model import Record
from .git import cause_of_failure


class Generated(Record):
    """Dependency folders and the caches of tools: in no base and no patch, unless git tracks them."""

    names: tuple[str, ...]  # globs
    markers: tuple[str, ...]  # a folder that holds one of these is generated, whatever its name
    large: tuple[str, ...]  # those of the names that are not worth a scan

    def has_name(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.names)

    def is_marked(self, folder: Path) -> bool:
        return any(os.path.lexists(folder / name) for name in self.markers)

    @property
    def git_excludes(self) -> list[str]:
        return [f"--exclude={name}" for name in self.names]


def is_below(path: str, folders: Iterable[str]) -> bool:
    """Whether a repo path is one of `folders`, or inside one."""
    return any(path == folder or path.startswith(f"{folder}/") for folder in folders)


def name_of(path: str) -> str:
    """The last part of a repo path."""
    return path.rpartition("/")[2]


def parent_of(path: str) -> str:
    """The folder of a repo path. The top is the empty string."""
    return path.rpartition("/")[0]


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder that leads to one of `paths`."""
    found: set[str] = set()
    for path in paths:
        folder = parent_of(path)
        while folder and folder not in found:
            found.add(folder)
            folder = parent_of(folder)
    return found


def inside(repo: Path, paths: Iterable[Path | None]) -> list[str]:
    """Those of `paths` that lie in the repo, as repo paths."""
    return sorted({path.relative_to(repo).as_posix() for path in paths if path and repo in path.parents})


def is_behind_link(root: Path, path: str) -> bool:
    """Whether a folder on the way from `root` to a path below it is a link."""
    return (root / path).parent.resolve() != root.resolve() / parent_of(path)


def remove(path: Path) -> None:
    """Delete a file, a link or a folder, whatever its permissions and its depth."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):
        subprocess.run(["chmod", "-R", "u+rwX", path], check=False, capture_output=True)
        done = subprocess.run(["rm", "-rf", "--", path], check=False, capture_output=True)
        if done.returncode:
            raise OSError(f"cannot delete {path}: {cause_of_failure(done)}") from None


def clear(root: Path, path: str) -> Path:
    """Make room for a file below `root`, and return its place. A link on the way is replaced."""
    place = root
    for name in path.split("/")[:-1]:
        place /= name
        if place.is_symlink() or not place.is_dir():
            place.unlink(missing_ok=True)
            place.mkdir()
    remove(root / path)
    return root / path


def discard(root: Path, path: str) -> None:
    """Delete a file below `root` and, as git does, the folders that this leaves empty."""
    if not os.path.lexists(root / path) or is_behind_link(root, path):
        return
    remove(root / path)
    folder = (root / path).parent
    while folder != root and not any(folder.iterdir()):
        folder.rmdir()
        folder = folder.parent


def copy(source: Path, target: Path) -> None:
    """Make a real copy with its links and times, copy-on-write where the file system can."""
    if source.is_symlink() or not source.is_dir():
        shutil.copy2(source, target, follow_symlinks=False)
        return
    done = subprocess.run(copy_command(source, target), capture_output=True, check=False)
    if done.returncode:
        raise PairmarkError(f"cannot copy {source} into a tree: {cause_of_failure(done)}")


def copy_command(source: Path, target: Path) -> list[str]:
    """The command that copies a folder. It is twice as fast as shutil.copytree."""
    program = ["/bin/cp", "-ac"] if os.uname().sysname == "Darwin" else ["cp", "-a", "--reflink=auto"]
    return [*program, "--", str(source), str(target)]
