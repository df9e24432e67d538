"""Applying a stored patch to the user's checkout: the only code that writes there.

`git apply --3way` refuses a dirty checkout. So git merges the patch twice in a private repository: with
the working files, and with the staged ones. The results then replace the old files all at once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..errors import PairmarkError
from ..text import some
from ..workspace.git import GITLINK
from ..workspace.scratch import scratch_folder
from .checkout import Checkout
from .merging import Merged, Merger
from .spelling import respell_folders
from .staging import plan_staging
from .stored import PatchedFiles, StoredPatch
from .transaction import UndoError, transaction

__all__ = ["Applied", "ConflictError", "StoredPatch", "UndoError", "apply_patch"]


class ConflictError(PairmarkError):
    """The patch conflicts with the checkout."""

    def __init__(self, paths: list[str], markers_would_do: bool) -> None:
        super().__init__(f"the patch conflicts with your changes to {some(paths, 10)}")
        self.markers_would_do = markers_would_do


@dataclass(frozen=True)
class Applied:
    changed: bool  # false if the checkout had the patch already
    conflicts: list[str]  # the files that got conflict markers
    unstaged: dict[str, str]  # the reason, by path
    sparse: list[str]  # staged only, because the sparse checkout leaves them out
    recovered: bool  # whether an earlier apply, which was killed, had to be undone first


def apply_patch(
    patch: StoredPatch, repo: Path, name: str, *, markers: bool, before_commit: Callable[[], None]
) -> Applied:
    """Merge a patch into a checkout and stage it, or raise an error and change nothing.

    A conflict is an error unless `markers` is set. `name` labels the patch's side of a marker.
    `before_commit` is called just before the step that cannot be undone.
    """
    patch.verify()
    checkout = Checkout(repo)
    with scratch_folder() as scratch, transaction(repo, checkout.index_file) as swap:
        checkout.refuse_unmerged()
        merger = Merger.create(scratch, checkout, patch, name)
        changes = patch.changes(merger.git, checkout.staged_entries)
        checkout.refuse_absent_submodules(changes.paths)

        paths = _paths_to_merge(changes, checkout)
        swap.watch(paths)
        working = merger.read_checkout(paths, changes.before)
        merged = merger.merge(changes, working)
        changed = {path for path in paths if merged.differs(path, working)}
        _refuse_conflicts(merged, changed, checkout, markers)
        staging = plan_staging(checkout, merger, changes, working, merged)

        sparse = (changed & checkout.sparse) - merged.conflicts
        written = sorted((changed - sparse) & merged.files.keys())
        removed = sorted((changed - sparse) - merged.files.keys())
        own_work = [path for path in written if merged.differs(path, changes.after)]
        merger.write_out(merged.files, written, swap.drafts)
        swap.replace_files(written, removed, own_work)
        if swap.draft_index:
            staging.write(swap.draft_index, checkout, merger)
        before_commit()
        swap.commit()
        respell_folders(repo, removed, {*written, *checkout.staged_entries} - {*removed})
    return Applied(bool(changed), sorted(merged.conflicts), staging.left_out, sorted(sparse), swap.recovered)


def _paths_to_merge(changes: PatchedFiles, checkout: Checkout) -> set[str]:
    """The patch's paths. If one of its files is gone, also the files to which it may have been renamed."""
    paths = set(changes.paths)
    edited = paths & changes.before.keys() & changes.after.keys()
    if not all(checkout.has_file(path) or path in checkout.sparse for path in edited):
        for path, entry in checkout.staged_entries.items():
            if path not in changes.base_paths and entry.mode != GITLINK:
                paths.add(path)
    return paths


def _refuse_conflicts(merged: Merged, changed: set[str], checkout: Checkout, markers: bool) -> None:
    removed = changed - merged.files.keys()
    blocked = merged.blocked | checkout.in_the_way(changed - removed, removed)
    if blocked or (merged.conflicts and not markers):
        raise ConflictError(sorted(blocked | merged.conflicts), markers_would_do=not blocked)
