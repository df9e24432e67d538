"""A patch in a run's folder: whether it is whole, and what it changes."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..errors import PairmarkError
from ..model import Attempt, Base
from ..text import plain
from ..workspace.git import GITLINK, Entry, Git, GitError

_Counts = tuple[int | None, int | None]  # lines added and removed; None for a binary file


@dataclass(frozen=True)
class PatchedFiles:
    """The files that a patch changes, as its agent found them and left them."""

    before: dict[str, Entry]
    after: dict[str, Entry]
    base_paths: frozenset[str]  # every file that the agent found

    @property
    def paths(self) -> set[str]:
        return self.before.keys() | self.after.keys()


@dataclass(frozen=True)
class StoredPatch:
    run_folder: Path
    base: Base
    attempt: Attempt

    def verify(self) -> None:
        """Raise an error unless the file is the patch that was graded."""
        path = self._file(self.attempt.patch)
        if path is None:
            is_whole = not self.attempt.files
        elif self.attempt.patch_digest:
            with path.open("rb") as file:
                is_whole = hashlib.file_digest(file, "sha256").hexdigest() == self.attempt.patch_digest
        else:
            is_whole = self._fits_the_listed_files(path)
        if not is_whole:
            raise PairmarkError(
                f"the stored patch {path or 'of ' + self.attempt.agent} was cut short or edited "
                "after its race: restore it, or race again"
            )

    def advance_to_start(self, git: Git) -> None:
        """Turn an index of the base into what the agent found, after `setup`."""
        _apply(git, self._file(self.attempt.start_patch))

    def advance_to_end(self, git: Git) -> None:
        """Turn an index of what the agent found into what it left."""
        _apply(git, self._file(self.attempt.patch))

    def changes(self, git: Git, staged: Mapping[str, Entry]) -> PatchedFiles:
        """What the patch changes. `git` is a private repository that can read the base's objects."""
        try:
            git("read-tree", self.base.tree)
        except GitError:
            found, left = self._without_the_base(git, staged)
        else:
            self.advance_to_start(git)
            found = git.index()
            self.advance_to_end(git)
            left = git.index()
        return PatchedFiles(_differing(found, left), _differing(left, found), frozenset(found))

    def _without_the_base(
        self, git: Git, staged: Mapping[str, Entry]
    ) -> tuple[dict[str, Entry], dict[str, Entry]]:
        """The files before and after the patch, once a rewritten history has lost the base.

        A patch names the old version of each file that it edits, and the repo mostly has those still.
        """
        try:
            git("read-tree", "--empty")
            git.stage(staged)
            _stage_old_versions(git, self._file(self.attempt.start_patch))
            self.advance_to_start(git)
            _stage_old_versions(git, self._file(self.attempt.patch))
            found = git.index()
            self.advance_to_end(git)
        except PairmarkError:
            commit = self.base.anchor or self.base.commit
            fix = f"fetch commit {commit}" if commit else f"restore {self.run_folder}/objects"
            raise PairmarkError(
                f"the files that the patch started from are gone: {fix}, "
                f"or try `git apply {self._file(self.attempt.patch)}`"
            ) from None
        return found, git.index()

    def _file(self, name: str | None) -> Path | None:
        """The full path of a stored patch; None if there is none or it is empty."""
        if not name:
            return None
        path = self.run_folder / name
        if not path.is_file():
            raise PairmarkError(f"the stored patch {path} is gone: restore it, or race again")
        return path if path.stat().st_size else None

    def _fits_the_listed_files(self, path: Path) -> bool:
        """For a run with no digests: whether the patch has the files and line counts that the run lists."""
        try:
            counts = _line_counts(path)
        except GitError:
            return False
        listed = {plain(file.path): (file.added, file.removed) for file in self.attempt.files}
        if counts.keys() != listed.keys():
            return False
        # A file that became a link, or the reverse, is in the patch twice and is counted otherwise.
        return all(len(parts) > 1 or parts[0] == listed[name] for name, parts in counts.items())


def _line_counts(patch: Path) -> dict[str, list[_Counts]]:
    """The counts of each part of a patch, by the file's new path."""
    counts: dict[str, list[_Counts]] = defaultdict(list)
    # Outside any repo, where git would skip the files that are not below the current folder.
    for row in Git(Path("/")).fields("apply", "--numstat", "-z", "--whitespace=nowarn", str(patch)):
        added, removed, path = row.split("\t", 2)
        counts[plain(path)].append((None, None) if added == "-" else (int(added), int(removed)))
    return counts


def _apply(git: Git, patch: Path | None) -> None:
    if patch is None:
        return
    try:
        git("apply", "--cached", "--whitespace=nowarn", str(patch))
    except GitError as error:
        raise PairmarkError(f"the stored patch {patch} cannot be laid on its base: {error}") from None


def _stage_old_versions(git: Git, patch: Path | None) -> None:
    """Make the index hold what a patch expects to find: the old version of a file, and no added file."""
    if patch is None:
        return
    old_index = git.path("old-versions")
    git("apply", "--whitespace=nowarn", f"--build-fake-ancestor={old_index}", str(patch))
    old_versions = git.using(GIT_INDEX_FILE=old_index).index()
    parts = git.fields("apply", "--numstat", "-z", "--whitespace=nowarn", str(patch))
    git.within(git.cwd).update(remove=[row.split("\t", 2)[2] for row in parts])
    git.stage(old_versions)


def _differing(these: Mapping[str, Entry], others: Mapping[str, Entry]) -> dict[str, Entry]:
    """The files of `these` that `others` lacks or has otherwise. A submodule's commit is no file."""
    return {
        path: entry for path, entry in these.items() if others.get(path) != entry and entry.mode != GITLINK
    }
