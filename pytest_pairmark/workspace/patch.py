"""Taking a patch from a tree's files, with a git directory that the agent never had."""

import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..errors import PairmarkError
from ..model import FileChange, Flag
from .base import OBJECTS
from .git import Git, GitError, nul
from .paths import discard
from .template import RepoTemplate
from .workspace import Workspace

_Change = Literal["added", "modified", "deleted", "renamed"]
_CHANGES: dict[str, _Change] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
    "M": "modified",
    "T": "modified",
}


@dataclass(frozen=True)
class Snapshot:
    """A tree's files at one moment."""

    git: Git  # its index lists them
    tree: str
    touched: frozenset[str] = frozenset()  # the paths that may differ from the base


def untouched(template: RepoTemplate, folder: Path) -> Snapshot:
    (folder / OBJECTS).mkdir(parents=True, exist_ok=True)
    git = template.git.using(GIT_OBJECT_DIRECTORY=folder / OBJECTS).borrowing(template.git_dir / OBJECTS)
    return Snapshot(git, template.tree)


def snapshot(
    workspace: Workspace, template: RepoTemplate, folder: Path, name: str, *, skip: Collection[str] = ()
) -> Snapshot:
    """Hash what changed in the workspace into `folder`, by the base's ignore rules. Leave out `skip`."""
    written, gone = workspace.changes()
    if new := [f"./{path}" for path in written if path not in template.files]:
        rules = template.git.within(template.rules)
        ignored = rules.fields("check-ignore", "--no-index", "-z", "--stdin", input=nul(new), ok=1)
        skip = {*skip, *(path[2:] for path in ignored)}
    written, gone = ([path for path in paths if path not in skip] for paths in (written, gone))
    base = untouched(template, folder)
    if not (written or gone):
        return base
    git = base.git.using(GIT_INDEX_FILE=shutil.copyfile(template.index, folder / name))
    git.within(workspace.path if written else folder).update(add=written, remove=gone)
    return Snapshot(git, git.text("write-tree"), frozenset(written + gone))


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
        return self.path.read_bytes().decode(errors="replace")

    @property
    def paths(self) -> list[str]:
        """Every path that it adds, edits or removes, the old names of renamed files included."""
        return [path for file in self.files for path in (file.old_path, file.path) if path]

    @property
    def added(self) -> set[str]:
        return {file.path for file in self.files if file.change in ("added", "renamed")}

    @property
    def removed(self) -> set[str]:
        return {file.base_path for file in self.files if file.change in ("deleted", "renamed")}

    def before(self, path: str) -> bytes | None:
        """A file as the agent found it; None if there was none."""
        return _read(self.start, path)

    def after(self, path: str) -> bytes | None:
        return _read(self.end, path)

    def lay(self, tree: Path, paths: Iterable[str]) -> None:
        """Make these paths of another tree what the agent left."""
        wanted = set(paths)
        for path in wanted & self.removed:
            discard(tree, path)
        self.end.git.within(tree).write_out(sorted(wanted - self.removed))

    def readable(self) -> Iterator[bytes]:
        """The patch in pieces, with a note in place of binary data."""
        binary, at_line_start = False, True
        with self.path.open("rb") as file:
            while piece := file.readline(1 << 20):
                if at_line_start and piece == b"GIT binary patch\n":
                    binary = True
                    yield b"Binary files a and b differ\n"
                binary = binary and not piece.startswith(b"diff --git ")
                at_line_start = piece.endswith(b"\n")
                if not binary:
                    yield piece


def _applied(patch: Path, start: Snapshot, folder: Path) -> Snapshot:
    """The snapshot that a stored patch makes of `start`."""
    if patch.is_file() and patch.stat().st_size == 0:
        return start
    git = start.git.using(GIT_INDEX_FILE=Path(tempfile.mkdtemp(dir=folder), "index"))
    git("read-tree", start.tree)
    try:
        git("apply", "--cached", "--whitespace=nowarn", str(patch.absolute()))
    except GitError as error:
        raise PairmarkError(f"the stored patch {patch} does not apply to its base ({error})") from None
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
    _, kind, oid, *_ = listed[0].split() if listed else ("", "", "")
    return snapshot.git("cat-file", "blob", oid) if kind == "blob" else None


def _file_changes(fields: list[str]) -> list[FileChange]:
    """Read `--raw --numstat -z`: first a record a file with its kind of change, then one with its counts."""
    stream, named, changes = iter(fields), list[tuple[str, str | None, str]](), list[FileChange]()
    for record in stream:
        if record.startswith(":"):
            letter = record.split()[-1][0]
            named.append((letter, next(stream) if letter == "R" else None, next(stream)))
            continue
        letter, old_path, path = named[len(changes)]
        if old_path:
            next(stream), next(stream)
        added, removed = (int(count) if count != "-" else None for count in record.split("\t")[:2])
        change = _CHANGES[letter]
        changes.append(FileChange(path=path, added=added, removed=removed, change=change, old_path=old_path))
    return changes
