"""Three-way merges in a private repository that has the user's attributes and merge drivers.

Its blobs are in the form that a patch has: line endings and encodings as git stores them, but with no
filter applied, so that an LFS file or an encrypted one is merged by its content.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from ..workspace.base import OBJECTS
from ..workspace.git import SYMLINK, Entry, Git, create
from ..workspace.paths import folders_of
from .checkout import Checkout
from .spelling import folded, is_respelt
from .stored import PatchedFiles, StoredPatch

_ATTRIBUTES = ".gitattributes"
_USERS_SETTINGS = (
    r"^core\.(attributesfile|autocrlf|eol|filemode|symlinks)$|^merge\.(conflictstyle|default|.*\.driver)$"
)
_OURS, _THEIRS = "2", "3"  # the index's stages of a conflict


@dataclass(frozen=True)
class Merged:
    files: dict[str, Entry]
    conflicts: set[str] = field(default_factory=set)  # their files hold conflict markers
    blocked: set[str] = field(default_factory=set)  # conflicts that markers cannot show

    def differs(self, path: str, files: Mapping[str, Entry]) -> bool:
        return self.files.get(path) != files.get(path)

    def is_clean(self, path: str) -> bool:
        return path not in self.conflicts and path not in self.blocked


class Merger:
    def __init__(self, git: Git, borrowed: list[Path], scratch: Path, checkout: Checkout, name: str) -> None:
        self.git = git.borrowing(*borrowed)
        self.object_folders = [git.cwd / OBJECTS, *borrowed]
        self._scratch = scratch
        self._checkout = checkout
        self._name = name
        self._numbers = count()
        self._attributes: dict[str, Entry] = {}  # the user's `.gitattributes` files that bear on the paths

    @staticmethod
    def create(scratch: Path, checkout: Checkout, patch: StoredPatch, name: str) -> "Merger":
        git_dir = scratch / "git"
        git = create(git_dir, like=patch.base.tree)
        borrowed = [patch.run_folder / OBJECTS]
        own_attributes = b""
        if checkout.is_repo:
            borrowed.append(checkout.git.path(OBJECTS))
            git = git.using(config=_settings_of(checkout))
            path = checkout.git.path("info/attributes")
            own_attributes = path.read_bytes() if path.is_file() else b""
        (git_dir / "info").mkdir(exist_ok=True)
        (git_dir / "info" / "attributes").write_bytes(own_attributes + b"\n* -filter\n")
        return Merger(git, borrowed, scratch, checkout, name)

    def read_checkout(self, paths: Collection[str], before: Mapping[str, Entry]) -> dict[str, Entry]:
        """The working files at these paths. A file that a sparse checkout leaves out is as it is staged."""
        checkout = self._checkout
        attributes = {_ATTRIBUTES, *(f"{folder}/{_ATTRIBUTES}" for folder in folders_of(paths))}
        wanted = {*paths, *attributes}
        present = {path for path in wanted if checkout.has_file(path)} - self._respelt(paths, before)
        # Git decides on line endings, and on modes where the disk has none, by the entry that a file had.
        earlier = {path: before[path] for path in present & before.keys()}
        git = self._index_of(earlier | self.read_staged(wanted & checkout.sparse))
        git.within(checkout.top).update(add=sorted(present))
        files = git.index()
        self._attributes = {path: files[path] for path in attributes & files.keys()}
        return {path: entry for path, entry in files.items() if path in paths}

    def read_staged(self, paths: Collection[str]) -> dict[str, Entry]:
        """The staged files at these paths."""
        checkout = self._checkout
        files = {path: checkout.staged_entries[path] for path in paths if path in checkout.staged_entries}
        for path in checkout.filtered(files) if files else ():
            files[path] = converted(path, files[path], checkout.git, self.reader)
        return files

    @property
    def reader(self) -> Git:
        """The private repository, with the attributes that the checkout has now."""
        return self.git.within(self._checkout.top)

    def merge(self, changes: PatchedFiles, ours: Mapping[str, Entry]) -> Merged:
        """What `ours` becomes with the patch's changes."""
        before, after = changes.before, changes.after
        if all(ours.get(path) in (before.get(path), after.get(path)) for path in changes.paths):
            untouched = {path: entry for path, entry in ours.items() if path not in before}
            return Merged(untouched | after)
        merged = self._merge_trees(changes, ours)
        if merged.conflicts:
            # A file that was committed with other line endings than its attributes ask for.
            again = self._merge_trees(changes, ours, "--renormalize")
            for path in [path for path in merged.conflicts if again.is_clean(path) and path in again.files]:
                merged.files[path] = again.files[path]
                merged.conflicts.remove(path)
        return merged

    def write_out(self, files: Mapping[str, Entry], paths: Iterable[str], folder: Path) -> None:
        """Write some of the files into a folder, as git would write them into the checkout."""
        self._index_of(self._attributes | dict(files)).within(folder).write_out(sorted(paths))

    def _merge_trees(self, changes: PatchedFiles, ours: Mapping[str, Entry], *options: str) -> Merged:
        shared = {path: entry for path, entry in self._attributes.items() if path not in changes.paths}
        folder = self._scratch / f"merge-{next(self._numbers)}"
        folder.mkdir()
        git = self._index_of(shared | dict(ours)).within(folder)
        git.write_out(sorted(self._attributes.keys() & git.index().keys()), "--index")
        our_tree = git.text("write-tree")
        base_tree = self._index_of(shared | changes.before).text("write-tree")
        their_tree = self._index_of(shared | changes.after).text("write-tree")
        labels = {f"GITHEAD_{our_tree}": "yours", f"GITHEAD_{their_tree}": self._name}
        # These trees hold few of the repo's files, so a folder that seems renamed may not be.
        merging = git.using(config={"merge.directoryRenames": "false"}, **labels)
        merging("merge-recursive", *options, base_tree, "--", our_tree, their_tree, ok=1)

        stages = _unmerged(git)
        written = {path for path in stages if _has_two_files(stages[path]) and (folder / path).is_file()}
        git.update(add=sorted(written), remove=stages.keys() - written)
        files = git.index()
        # For a binary file, git writes no markers: it writes our version, or nothing.
        conflicts = {path for path in written if files[path].oid != stages[path][_OURS].oid}
        wanted = {path: entry for path, entry in files.items() if path in ours or path not in shared}
        return Merged(wanted, conflicts, blocked=stages.keys() - conflicts)

    def _index_of(self, files: Mapping[str, Entry]) -> Git:
        git = self.git.using(GIT_INDEX_FILE=self._scratch / f"index-{next(self._numbers)}")
        git.stage(files)
        return git

    def _respelt(self, paths: Iterable[str], before: Mapping[str, Entry]) -> set[str]:
        """The new names that a disk which ignores case takes for old ones, as in `git mv readme README`."""
        old_names = {folded(path): path for path in before}
        new_names = filter(self._checkout.has_file, set(paths) - before.keys())
        return {
            path for path in new_names if is_respelt(self._checkout.top, old_names.get(folded(path)), path)
        }


def converted(path: str, entry: Entry, source: Git, target: Git) -> Entry:
    """Store in `target` the working file that `source` makes of a blob, and return its entry."""
    if entry.mode == SYMLINK:
        return copied(entry, source, target)
    content = source("cat-file", "--filters", f"--path={path}", entry.oid)
    return Entry(entry.mode, target.text("hash-object", "-w", f"--path={path}", "--stdin", input=content))


def copied(entry: Entry, source: Git, target: Git) -> Entry:
    """Store a blob of `source` in `target` as it is, and return its entry."""
    target("hash-object", "-w", "--no-filters", "--stdin", input=source("cat-file", "blob", entry.oid))
    return entry


def _settings_of(checkout: Checkout) -> dict[str, str]:
    """The user's settings that say how files are read, written and merged."""
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    settings = {"core.attributesfile": str(config_home / "git" / "attributes")}
    for row in checkout.git.fields("config", "-z", "--get-regexp", _USERS_SETTINGS, ok=1):
        key, has_value, value = row.partition("\n")
        settings[key] = value if has_value else "true"
    return settings


def _unmerged(git: Git) -> dict[str, dict[str, Entry]]:
    """The entries of each conflicting path, by stage."""
    stages: dict[str, dict[str, Entry]] = {}
    for row in git.fields("ls-files", "--unmerged", "-z"):
        facts, _, path = row.partition("\t")
        mode, oid, stage = facts.split()
        stages.setdefault(path, {})[stage] = Entry(mode, oid)
    return stages


def _has_two_files(stages: Mapping[str, Entry]) -> bool:
    return all(stage in stages and stages[stage].mode != SYMLINK for stage in (_OURS, _THEIRS))
