"""A patch: the difference between two snapshots of a tree, stored as a file."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..errors import PairmarkError
from ..model import FileChange, Flag
from .git import Git, GitError
from .paths import discard
from .snapshot import Snapshot, untouched
from .template import RepoTemplate

_Change = Literal["added", "modified", "deleted", "renamed"]
_CHANGES: dict[str, _Change] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
    "M": "modified",
    "T": "modified",
}

_DAMAGE = {
    rb"\A(\xff\xfe|\xfe\xff)": "it was saved as UTF-16, and not with `git diff --output=FILE`",
    rb"(?m)^\x1b\[": "it holds colour codes, which `git diff --no-color` leaves out",
    rb"(?m)^(diff|---|\+\+\+|@@)\xc2\xa0": "its spaces were turned into no-break spaces",
    rb"(?m)^(diff --git|\+\+\+) [^\n]*\r": "its line ends were changed to those of Windows",
    rb"(?m)^\+\+\+ [^\n]* $": "spaces were added at the ends of its lines",
    rb"[^\n]\Z": "its last line has lost its newline",
}


@dataclass(frozen=True)
class Patch:
    """What an agent changed."""

    path: Path  # the stored patch
    files: list[FileChange]
    start: Snapshot = field(repr=False)
    end: Snapshot = field(repr=False)
    observed: tuple[Flag, ...] = field(default=(), repr=False)  # flags that rest on more than its files

    @staticmethod
    def between(start: Snapshot, end: Snapshot, path: Path) -> "Patch":
        """Write the difference between two snapshots to `path`, and return it."""
        with path.open("wb") as file:
            if start.tree != end.tree:
                compare = ("diff-tree", "-r", "--find-renames", start.tree, end.tree)
                _without_attributes(end.git)(*compare, "--patch", "--binary", "--full-index", into=file)
        return Patch(path, _changes_between(start, end), start, end)

    @staticmethod
    def stored(template: RepoTemplate, folder: Path, path: Path, start_patch: Path | None = None) -> "Patch":
        """Rebuild a patch from its file. `start_patch` leads from the base to what the agent found.

        The result keeps its git objects in `folder`, which must last as long as it is used.
        """
        start = untouched(template, folder)
        if start_patch:
            start = _applied(start_patch, start, folder)
        end = _applied(path, start, folder)
        return Patch(path, _changes_between(start, end), start, end)

    @property
    def text(self) -> str:
        """The patch in git's format."""
        return self.path.read_bytes().decode(errors="replace")

    @property
    def paths(self) -> list[str]:
        """Every path that it adds, edits or removes, the old names of renamed files included."""
        return [path for file in self.files for path in (file.old_path, file.path) if path]

    @property
    def added(self) -> set[str]:
        """The paths that it creates, the new names of renamed files included."""
        return {file.path for file in self.files if file.change in ("added", "renamed")}

    @property
    def removed(self) -> set[str]:
        """The paths that it deletes, the old names of renamed files included."""
        return {file.base_path for file in self.files if file.change in ("deleted", "renamed")}

    def before(self, path: str) -> bytes | None:
        """A file as the agent found it; None if there was none."""
        return _read(self.start, path)

    def after(self, path: str) -> bytes | None:
        """A file as the agent left it; None if there is none."""
        return _read(self.end, path)

    def lay(self, tree: Path, paths: Iterable[str]) -> None:
        """Make these paths of another tree what the agent left."""
        wanted = set(paths)
        for path in wanted & self.removed:
            discard(tree, path)
        self.end.git.within(tree).write_out(sorted(wanted - self.removed))

    def readable(self) -> Iterator[bytes]:
        """The patch in pieces, with a note in place of binary data."""
        binary = False
        at_line_start = True
        with self.path.open("rb") as file:
            while piece := file.readline(1 << 20):
                if at_line_start and piece == b"GIT binary patch\n":
                    binary = True
                    yield b"Binary files a and b differ\n"
                elif piece.startswith(b"diff --git "):
                    binary = False
                at_line_start = piece.endswith(b"\n")
                if not binary:
                    yield piece


def damage_in(patch: Path) -> str | None:
    """What an editor, a terminal or a web page has done to a patch that git refuses, if that shows."""
    content = patch.read_bytes() if patch.is_file() else b""
    return next((damage for sign, damage in _DAMAGE.items() if re.search(sign, content)), None)


def _applied(patch: Path, start: Snapshot, folder: Path) -> Snapshot:
    """The snapshot that a stored patch makes of `start`."""
    if patch.is_file() and patch.stat().st_size == 0:
        return start
    git = start.git.using(GIT_INDEX_FILE=Path(tempfile.mkdtemp(dir=folder), "index"))
    git("read-tree", start.tree)
    try:
        git("apply", "--cached", "--whitespace=nowarn", str(patch.absolute()))
    except GitError as error:
        why = damage_in(patch) or error
        raise PairmarkError(f"the stored patch {patch} does not apply to its base ({why})") from None
    tree = git.text("write-tree")
    differing = git.fields("diff-tree", "-r", "--name-only", "-z", start.tree, tree)
    return Snapshot(git, tree, start.touched.union(differing))


def _without_attributes(git: Git) -> Git:
    """With no index and no work tree, no `.gitattributes` can pass text off as binary."""
    return git.using(GIT_INDEX_FILE=f"{git.cwd}/no-index", config={"core.bare": "true"})


def _changes_between(start: Snapshot, end: Snapshot) -> list[FileChange]:
    if start.tree == end.tree:
        return []
    compare = ("diff-tree", "-r", "--find-renames", start.tree, end.tree)
    return _file_changes(_without_attributes(end.git).fields(*compare, "--raw", "--numstat", "-z"))


def _read(snapshot: Snapshot, path: str) -> bytes | None:
    listed = snapshot.git.using(GIT_LITERAL_PATHSPECS="1").fields("ls-tree", "-z", snapshot.tree, "--", path)
    if not listed:
        return None
    _mode, kind, oid = listed[0].partition("\t")[0].split()
    return snapshot.git("cat-file", "blob", oid) if kind == "blob" else None


def _file_changes(fields: list[str]) -> list[FileChange]:
    """Read `--raw --numstat -z`: a record for each file with its kind of change, then one with its counts."""
    stream = iter(fields)
    named: list[tuple[_Change, str | None, str]] = []
    changes: list[FileChange] = []
    for record in stream:
        if record.startswith(":"):
            change = _CHANGES[record.split()[-1][0]]
            old_path = next(stream) if change == "renamed" else None
            named.append((change, old_path, next(stream)))
            continue
        change, old_path, path = named[len(changes)]
        if old_path:  # the counts of a rename are followed by its two paths
            next(stream)
            next(stream)
        added, removed = map(_line_count, record.split("\t")[:2])
        changes.append(FileChange(path=path, added=added, removed=removed, change=change, old_path=old_path))
    return changes


def _line_count(text: str) -> int | None:
    """A count of `--numstat`, which gives `-` for a binary file."""
    return None if text == "-" else int(text)
