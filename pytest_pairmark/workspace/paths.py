"""Paths in a repo, and putting files in a tree that an agent may have shaped."""

import os
import shutil
import stat
import subprocess
from collections.abc import Iterable
from pathlib import Path

from ..errors import PairmarkError
from ..text import one_line

# Dependency folders and standard tool caches: in no base and no patch, unless git tracks the file.
NEVER_CAPTURED = (
    "node_modules",
    "__pycache__",
    ".hypothesis",
    ".mypy_cache",
    ".nox",
    ".nyc_output",
    ".pairmark",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".turbo",
    ".coverage",
    ".DS_Store",
    ".eslintcache",
    "*.egg-info",
    "*.tsbuildinfo",
)
# A folder that holds one of these is a virtual environment or a build cache, whatever its name.
CACHE_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG")


def is_below(path: str, folders: Iterable[str]) -> bool:
    """Whether a repo path is one of `folders`, or inside one."""
    return any(path == folder or path.startswith(f"{folder}/") for folder in folders)


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder that leads to one of `paths`."""
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def inside(repo: Path, paths: Iterable[Path | None]) -> list[str]:
    """Those of `paths` that lie in the repo, as repo paths."""
    return sorted({p.relative_to(repo).as_posix() for p in paths if p and repo in p.parents})


def remove(path: Path) -> None:
    """Delete a file, a link or a folder, whatever its permissions."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        subprocess.run(["chmod", "-R", "u+rwX", path], check=False, capture_output=True)
        shutil.rmtree(path)


def clear(root: Path, path: str) -> Path:
    """Make room for a file below `root`. A link on the way is replaced, never followed."""
    place = root
    for name in path.split("/")[:-1]:
        place /= name
        if not os.path.lexists(place) or not stat.S_ISDIR(place.lstat().st_mode):
            place.unlink(missing_ok=True)
            place.mkdir()
    remove(root / path)
    return root / path


def discard(root: Path, path: str) -> None:
    """Delete a file below `root` and, as git does, the folders that this leaves empty."""
    place = root / path
    if place.parent.resolve() != root.resolve() / Path(path).parent or not os.path.lexists(place):
        return
    remove(place)
    while (place := place.parent) != root and not any(place.iterdir()):
        place.rmdir()


def copy(source: Path, target: Path) -> None:
    """A real copy with its links and times, copy-on-write where the file system can."""
    if source.is_symlink() or not source.is_dir():
        shutil.copy2(source, target, follow_symlinks=False)
        return
    # cp is twice as fast as shutil.copytree.
    program = ["/bin/cp", "-ac"] if os.uname().sysname == "Darwin" else ["cp", "-a", "--reflink=auto"]
    done = subprocess.run([*program, "--", source, target], capture_output=True, check=False)
    if done.returncode:
        raise PairmarkError(f"cannot copy {source} into a tree: {one_line(os.fsdecode(done.stderr), 400)}")
