"""What the user's checkout and index hold. Nothing here writes to them."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from ..errors import PairmarkError
from ..workspace import source
from ..workspace.git import GITLINK, Entry, Git, nul, users
from ..workspace.paths import folders_of

_QUIET = {"core.hooksPath": os.devnull, "core.fsmonitor": "false", "core.safecrlf": "false"}


class Checkout:
    """A folder that is not the top of a repo counts as one with nothing staged."""

    def __init__(self, repo: Path) -> None:
        if not repo.is_dir():
            raise PairmarkError(f"the folder of the race, {repo}, is gone: use `pairmark checkout`")
        self.top = repo
        self.is_repo = source.is_repo(repo)
        self.git = Git(repo, users(repo).env, _QUIET)  # unlike `users`, it runs their filters
        self._real_folders = {"": True}

    @property
    def index_file(self) -> Path | None:
        return self.git.path("index") if self.is_repo else None

    @cached_property
    def staged_entries(self) -> dict[str, Entry]:
        return self.git.index() if self.is_repo else {}

    @cached_property
    def staged_changes(self) -> set[str]:
        """The paths where the index differs from the last commit."""
        options = ("--cached", "--ita-invisible-in-index", "--name-only", "-z")
        if not self.git.text("rev-parse", "--verify", "--quiet", "HEAD", ok=1):
            return set(self.staged_entries)
        return set(self._fields("diff-index", *options, "HEAD", "--"))

    @cached_property
    def unstaged_changes(self) -> set[str]:
        """The tracked paths where the file may differ from the index."""
        return set(self._fields("ls-files", "--modified", "-z")) | self.unwatched

    @cached_property
    def assume_unchanged(self) -> set[str]:
        return {path for path, tag in self._tags.items() if tag.islower()}

    @cached_property
    def skip_worktree(self) -> set[str]:
        return {path for path, tag in self._tags.items() if tag in "Ss"}

    @cached_property
    def unwatched(self) -> set[str]:
        """The files whose edits `git status` does not show."""
        return self.assume_unchanged | self.skip_worktree

    @cached_property
    def sparse(self) -> set[str]:
        """The tracked files that a sparse checkout leaves out."""
        return {path for path in self.skip_worktree if not self.has_file(path)}

    @cached_property
    def _tags(self) -> dict[str, str]:
        return {row[2:]: row[0] for row in self._fields("ls-files", "-v", "-z")}

    def has_file(self, path: str) -> bool:
        """Whether a file or a link is at this path, and no link on the way to it."""
        mode = self._mode(path)
        return stat.S_ISREG(mode) or stat.S_ISLNK(mode)

    def filtered(self, paths: Iterable[str]) -> set[str]:
        """Those of `paths` that git stores through a filter, such as LFS."""
        rows = self.git.fields("check-attr", "-z", "--stdin", "filter", input=nul(paths))
        names = zip(rows[::3], rows[2::3], strict=True)
        return {path for path, name in names if name not in ("unset", "unspecified")}

    def nested_repos(self, paths: Iterable[str]) -> set[str]:
        """The submodules, and other repos inside this one, that hold any of `paths`."""
        return {folder for folder in folders_of(paths) if source.is_repo(self.top / folder)}

    def in_the_way(self, written: Collection[str], removed: Collection[str]) -> set[str]:
        """Those of `written` that would destroy something of the user's, other than the `removed` files."""
        taken = set()
        for folder in folders_of(written):
            mode = self._mode(folder)
            if mode and not stat.S_ISDIR(mode) and folder not in removed:
                taken.add(folder)
        blocked = {path for path in written if taken and taken & folders_of([path])}
        for path in written:
            is_no_file = self._mode(path) and not self.has_file(path)
            if is_no_file and any(inner not in removed for inner in self._files_at(path)):
                blocked.add(path)
        return blocked

    def refuse_unmerged(self) -> None:
        for row in self._fields("ls-files", "--unmerged", "-z"):
            path = row.partition("\t")[2]
            raise PairmarkError(f"{path} has a merge conflict: resolve it first")

    def refuse_absent_submodules(self, paths: Iterable[str]) -> None:
        """A file in the empty folder of a submodule would belong to no repo."""
        for folder in sorted(folders_of(paths) & self.staged_entries.keys()):
            if self.staged_entries[folder].mode == GITLINK and not source.is_repo(self.top / folder):
                raise PairmarkError(
                    f"the patch writes in the submodule {folder}, which is not checked out: "
                    f"run `git submodule update --init {folder}` first"
                )

    def _fields(self, *args: str) -> list[str]:
        return self.git.fields(*args) if self.is_repo else []

    def _mode(self, path: str) -> int:
        """The mode of what is at this path; 0 if nothing is, or a link or a file is on the way."""
        folder = path.rpartition("/")[0]
        if folder not in self._real_folders:
            self._real_folders[folder] = stat.S_ISDIR(self._mode(folder))
        if not self._real_folders[folder]:
            return 0
        try:
            return (self.top / path).lstat().st_mode
        except FileNotFoundError:
            return 0

    def _files_at(self, path: str) -> Iterator[str]:
        """The path itself or, for a folder, all below it that is no folder."""
        if not stat.S_ISDIR(self._mode(path)):
            yield path
            return
        for inner in (self.top / path).iterdir():
            yield from self._files_at(f"{path}/{inner.name}")
