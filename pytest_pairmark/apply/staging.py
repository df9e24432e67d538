"""Staging the patch's change, and as little as can be of the user's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..workspace.git import Entry, Git, lines, nul
from ..workspace.paths import folders_of, is_below
from .checkout import Checkout
from .merging import Merged, Merger, converted, copied
from .stored import PatchedFiles

_REPLACES_STAGED = "that would replace the version that you had staged"
_MOST_LOOSE_OBJECTS = 100  # as git's own `transfer.unpackLimit`


@dataclass
class Staging:
    """What becomes of each path in the index. An entry of None removes the path."""

    whole: dict[str, Entry | None] = field(default_factory=dict)  # as the working file will be
    partly: dict[str, Entry | None] = field(default_factory=dict)  # without the user's unstaged edits
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason

    def write(self, index: Path, checkout: Checkout, merger: Merger) -> None:
        """Change a copy of the user's index. The working files are the new ones by now."""
        git = checkout.git.using(GIT_INDEX_FILE=index)
        git.update(remove=[path for path, entry in (self.whole | self.partly).items() if entry is None])
        _pack_if_many(_present(self.whole), checkout, merger)
        _add_working_files(git, _present(self.whole), checkout.staged_entries)
        _add_blobs(git, _present(self.partly), checkout, merger)


def plan_staging(
    checkout: Checkout, merger: Merger, changes: PatchedFiles, working: Mapping[str, Entry], merged: Merged
) -> Staging:
    """Decide what to stage. `merged` is the patch merged with the `working` files."""
    if not checkout.is_repo:
        return Staging(
            left_out=dict.fromkeys(sorted(changes.paths), "this folder is not the top of a git repo")
        )
    considered = changes.paths | working.keys()
    edited = considered & checkout.unstaged_changes
    staged = {path: working[path] for path in working.keys() & checkout.staged_entries.keys() - edited}
    staged |= merger.read_staged(edited)
    merged_staged = merged if staged == working else merger.merge(changes, staged)

    paths = changes.paths | {path for path in working if merged.differs(path, working)}
    submodules = checkout.nested_repos(paths)
    displacing = _displacing(paths & merged.files.keys(), checkout.staged_entries.keys() - paths)
    staging = Staging()
    for path in sorted(paths):
        as_working, as_staged = merged.files.get(path), merged_staged.files.get(path)
        if is_below(path, submodules):
            staging.left_out[path] = "it lies in a submodule"
        elif path in merged.conflicts:
            staging.left_out[path] = "it has conflict markers: resolve them, then `git add` it"
        elif path in displacing:
            staging.left_out[path] = _REPLACES_STAGED
        elif merged_staged.is_clean(path) and not _loses_staged_work(path, changes, staged, merged_staged):
            if as_staged == as_working and path not in checkout.unwatched:
                staging.whole[path] = as_working
            else:
                staging.partly[path] = as_staged
        elif path in checkout.unwatched:
            staging.left_out[path] = "the patch builds on edits that you told git to overlook"
        elif path in edited and path in checkout.staged_changes:
            staging.left_out[path] = _REPLACES_STAGED
        else:
            staging.whole[path] = as_working  # the patch builds on the user's edits, which go with it
    return staging


def _loses_staged_work(path: str, changes: PatchedFiles, staged: Mapping[str, Entry], merged: Merged) -> bool:
    """Whether a file with staged edits goes, while the file that it is renamed to may not get them."""
    has_edits = path in staged and staged[path] != changes.before.get(path)
    return has_edits and path not in merged.files and bool(merged.conflicts or merged.blocked)


def _displacing(added: set[str], others: set[str]) -> set[str]:
    """Those of `added` that the index has as a folder of `others`, or that lie below one of `others`."""
    files_as_folders = folders_of(added) & others
    return (added & folders_of(others)) | {path for path in added if is_below(path, files_as_folders)}


def _present(entries: Mapping[str, Entry | None]) -> dict[str, Entry]:
    return {path: entry for path, entry in entries.items() if entry}


def _pack_if_many(entries: Mapping[str, Entry], checkout: Checkout, merger: Merger) -> None:
    """Give the repo the new blobs as one pack, which saves git from writing a file for each."""
    if len(entries) <= _MOST_LOOSE_OBJECTS:
        return
    # A filter may encrypt, and then the plain content must stay out of the repo.
    unfiltered = entries.keys() - checkout.filtered(entries)
    blobs = lines(entries[path].oid for path in unfiltered)
    name = str(checkout.git.path("objects/pack/pack"))
    packer = checkout.git.borrowing(*merger.object_folders)
    packer("pack-objects", "--quiet", "--window=0", "--non-empty", name, input=blobs)


def _add_working_files(git: Git, entries: Mapping[str, Entry], staged: Mapping[str, Entry]) -> None:
    # Where the disk has no modes or links, git keeps the mode that it finds in the index.
    new_modes = {}
    for path, entry in entries.items():
        old = staged.get(path, Entry("100644", entry.oid))
        if old.mode != entry.mode:
            new_modes[path] = Entry(entry.mode, old.oid)
    git.stage(new_modes)
    git.update(add=entries)


def _add_blobs(git: Git, entries: Mapping[str, Entry], checkout: Checkout, merger: Merger) -> None:
    if not entries:
        return
    filtered = checkout.filtered(entries)
    blobs = {path: converted(path, entries[path], merger.reader, git) for path in filtered}
    for path in entries.keys() - filtered:
        blobs[path] = copied(entries[path], merger.git, git)
    git.stage(blobs)
    marks = {"--assume-unchanged": checkout.assume_unchanged, "--skip-worktree": checkout.skip_worktree}
    for option, marked in marks.items():
        git("update-index", option, "-z", "--stdin", input=nul(marked & entries.keys()))
