"""Fixing the base: the files that the user sees, or a revision, as one git tree in the run's folder.

Submodules and LFS files become ordinary files, so that a tree needs no network and a patch holds
every edit. The user's repository is only read.
"""

import os
import re
from itertools import count
from pathlib import Path

from ..errors import PairmarkError
from ..model import Base
from . import source
from .git import GITLINK, Entry, Git, GitError, create, lines, nul, users
from .paths import CACHE_MARKERS, NEVER_CAPTURED, is_below
from .scratch import scratch_folder

OBJECTS = "objects"
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\n")


def fix_base(repo: Path, revision: str | None, omitted: list[str], home: Path, run_folder: Path) -> Base:
    commit = source.commit_of(repo, revision)
    if commit and not revision:
        source.refuse_unfinished_work(repo)
    anchor = commit if revision else commit and source.pushed_ancestor(repo, commit)
    with scratch_folder() as scratch:
        reader = _Reader(create(scratch / "git", like=commit), omitted)
        files = reader.revision(repo, commit) if revision and commit else reader.checkout(repo)
        reader.git.stage(files)
        tree = reader.git.text("write-tree", "--missing-ok")
        packs = run_folder / OBJECTS / "pack"
        packs.mkdir(parents=True, exist_ok=True)
        wanted = lines([tree, f"^{anchor}^{{tree}}"] if anchor else [tree])
        packer = reader.git.borrowing(scratch / "git" / OBJECTS, *reader.borrowed)
        packer.using(GIT_OBJECT_DIRECTORY=packs.parent)(
            "pack-objects",
            "--quiet",
            "--revs",
            "--window=0",
            "--non-empty",
            str(packs / "pack"),
            input=wanted,
        )
    return Base(
        repo=os.path.relpath(repo, home),
        name=repo.name,
        revision=revision,
        commit=commit,
        dirty=reader.dirty and commit is not None,
        tree=tree,
        omitted=omitted,
        anchor=anchor,
    )


class _Reader:
    """Lists the files of a repo and its submodules, hashing into `git` what no repository holds."""

    def __init__(self, git: Git, omitted: list[str]) -> None:
        self.git = git
        self.borrowed: list[Path] = []
        self.dirty = False
        self._omitted = omitted
        self._indexes = count()

    def revision(self, repo: Path, commit: str, prefix: str = "") -> dict[str, Entry]:
        theirs = users(repo)
        self.borrowed.append(theirs.path(OBJECTS))
        files = self._kept(theirs.listing(commit), prefix)
        for path, kind in self._filtered(files).items():
            if kind == "lfs":
                files[path] = self._lfs_content(theirs, path, files[path])
        for path, entry in list(files.items()):
            if entry.mode == GITLINK and source.is_repo(repo / path):
                del files[path]
                try:
                    files |= _below(path, self.revision(repo / path, entry.oid, f"{prefix}{path}/"))
                except GitError:
                    raise PairmarkError(
                        f"submodule {path} lacks commit {entry.oid[:12]}: run `git -C {repo / path} fetch`"
                    ) from None
        return files

    def checkout(self, folder: Path, prefix: str = "") -> dict[str, Entry]:
        ours = self._new_index().within(folder)
        files: dict[str, Entry] = {}
        edited: set[str] = set()
        if source.is_repo(folder):
            theirs = users(folder)
            self.borrowed.append(theirs.path(OBJECTS))
            ours = ours.using(config=_how_files_are_read(theirs))
            files = self._kept(theirs.index(), prefix)
            edited = self._edited(theirs, files, prefix)
        new = [path for path in self._untracked(folder, ours) if not is_below(prefix + path, self._omitted)]
        self.dirty |= bool(new)
        nested = [path.rstrip("/") for path in new if path.endswith("/")]
        nested += [
            path for path, entry in files.items() if entry.mode == GITLINK and source.is_repo(folder / path)
        ]
        if unhashed := (edited | {path for path in new if not path.endswith("/")}) - set(nested):
            files = self._hash(ours, files, unhashed)
        for path in nested:
            files.pop(path, None)
            files |= _below(path, self.checkout(folder / path, f"{prefix}{path}/"))
        return files

    def _edited(self, theirs: Git, files: dict[str, Entry], prefix: str) -> set[str]:
        """The tracked paths where the file on disk may not be what the index holds."""
        modified = files.keys() & set(theirs.fields("ls-files", "--modified", "-z"))
        staged = theirs.fields("diff-index", "--cached", "--name-only", "-z", "HEAD", "--", ok=128)
        self.dirty |= bool(modified) or not all(is_below(prefix + path, self._omitted) for path in staged)
        unwatched = {row[2:] for row in theirs.fields("ls-files", "-v", "-z") if row[0] != "H"}
        unsure = files.keys() & (unwatched | self._filtered(files).keys())
        return modified | {path for path in unsure if (theirs.cwd / path).is_file()}

    def _untracked(self, folder: Path, ours: Git) -> list[str]:
        lister = users(folder) if source.is_repo(folder) else ours
        excludes = (f"--exclude={name}" for name in NEVER_CAPTURED)
        paths = lister.fields("ls-files", "--others", "--exclude-standard", "-z", *excludes)
        caches = [path.rpartition("/")[0] for path in paths if path.rpartition("/")[2] in CACHE_MARKERS]
        links = {path for path in paths if (folder / path / CACHE_MARKERS[0]).exists()}
        return [path for path in paths if path not in links and not is_below(path, caches)]

    def _hash(self, ours: Git, files: dict[str, Entry], paths: set[str]) -> dict[str, Entry]:
        # Git decides on line endings by the blob that a file had, so those blobs come first.
        if earlier := [files[path].oid for path in paths & files.keys() if files[path].mode != GITLINK]:
            packs = self.git.cwd / OBJECTS / "pack" / "pack"
            ours.borrowing(*self.borrowed)(
                "pack-objects", "-q", "--window=0", str(packs), input=lines(earlier)
            )
        ours.stage(files)
        present = {path for path in paths if _is_file_of(ours.cwd, path)}
        ours.update(add=sorted(present), remove=paths - present)
        return ours.index()

    def _filtered(self, files: dict[str, Entry]) -> dict[str, str]:
        """The files whose blob is not their content, with the name of the filter."""
        if not any(path.endswith(".gitattributes") for path in files):
            return {}
        git = self._new_index().borrowing(*self.borrowed)
        git.stage(files)
        rows = git.fields("check-attr", "--cached", "-z", "--stdin", "filter", input=nul(files))
        return {path: kind for path, kind in zip(rows[::3], rows[2::3], strict=True) if kind[:2] != "un"}

    def _lfs_content(self, theirs: Git, path: str, entry: Entry) -> Entry:
        if not (pointer := _LFS_POINTER.match(theirs("cat-file", "blob", entry.oid))):
            return entry
        oid = pointer[1].decode()
        stored = theirs.path(OBJECTS).parent / "lfs" / OBJECTS / oid[:2] / oid[2:4] / oid
        if not stored.is_file():
            raise PairmarkError(
                f"the LFS content of {path} at the base is not here: run `git lfs fetch --all`"
            )
        return Entry(entry.mode, self.git.text("hash-object", "-w", "--no-filters", "--", str(stored)))

    def _kept(self, files: dict[str, Entry], prefix: str) -> dict[str, Entry]:
        omitted = tuple(f"{path}/" for path in self._omitted)
        return {path: entry for path, entry in files.items() if not f"{prefix}{path}/".startswith(omitted)}

    def _new_index(self) -> Git:
        return self.git.using(GIT_INDEX_FILE=self.git.cwd / f"index-{next(self._indexes)}")


def _how_files_are_read(theirs: Git) -> dict[str, str]:
    rows = theirs.text("config", "--get-regexp", r"^core\.(autocrlf|filemode|symlinks)$", ok=1).splitlines()
    return {key: value or "true" for key, _, value in (row.partition(" ") for row in rows)}


def _is_file_of(folder: Path, path: str) -> bool:
    place = folder / path
    return (place.is_symlink() or place.is_file()) and place.parent.resolve() == folder.resolve() / Path(
        path
    ).parent


def _below(folder: str, files: dict[str, Entry]) -> dict[str, Entry]:
    return {f"{folder}/{path}": entry for path, entry in files.items()}
