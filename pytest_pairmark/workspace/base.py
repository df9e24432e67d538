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
from .git import GITLINK, SYMLINK, Entry, Git, GitError, create, lines, users, version_problem
from .paths import Generated, is_behind_link, is_below, name_of, parent_of
from .scratch import scratch_folder

OBJECTS = "objects"
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\n")
_MOST_BYTES_FOR_SAFETY = 20 << 20  # what a run may store so that its base outlasts a force-push


def fix_base(
    repo: Path, revision: str | None, omitted: list[str], home: Path, run_folder: Path, generated: Generated
) -> Base:
    """Store the base in the run's folder, less the `omitted` paths, and return its record."""
    if problem := version_problem():
        raise PairmarkError(problem)
    commit = source.commit_of(repo, revision)
    if commit and not revision:
        source.refuse_unfinished_work(repo)
    with scratch_folder() as scratch:
        reader = _Reader(create(scratch / "git", like=commit), omitted, generated)
        files = reader.revision(repo, commit) if revision and commit else reader.checkout(repo)
        reader.git.stage(files)
        tree = reader.git.text("write-tree", "--missing-ok")
        git = reader.git.borrowing(scratch / "git" / OBJECTS, *reader.borrowed)
        anchor = _anchor(git, tree, repo, commit, is_named=bool(revision)) if commit else None
        _store(git, tree, anchor, run_folder)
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


def _anchor(git: Git, tree: str, repo: Path, commit: str, *, is_named: bool) -> str | None:
    """The commit whose files the run need not store, because the repo will go on having them.

    Recent commits may be rewritten and pruned, so it is an older one, or none, where that takes little room.
    """
    nearest = commit if is_named else source.pushed_ancestor(repo, commit)
    if nearest is None:
        return None
    settled = source.settled_ancestor(repo, nearest)
    try:
        size = git.text("rev-list", "--objects", "--disk-usage", "--stdin", input=_difference(tree, settled))
    except GitError:  # a partial clone lacks the files of older commits
        return nearest
    return settled if int(size) <= _MOST_BYTES_FOR_SAFETY else nearest


def _store(git: Git, tree: str, anchor: str | None, run_folder: Path) -> None:
    packs = run_folder / OBJECTS / "pack"
    packs.mkdir(parents=True, exist_ok=True)
    packer = git.using(GIT_OBJECT_DIRECTORY=packs.parent)
    options = ("--quiet", "--revs", "--window=0", "--non-empty")
    packer("pack-objects", *options, str(packs / "pack"), input=_difference(tree, anchor))


def _difference(tree: str, anchor: str | None) -> bytes:
    """Input that names the objects of a tree which the anchor's tree lacks."""
    return lines([tree, f"^{anchor}^{{tree}}"] if anchor else [tree])


class _Reader:
    """Lists the files of a repo and its submodules, hashing into `git` what no repository holds.

    A `prefix` is the path of a submodule from the top, with a slash at its end.
    """

    def __init__(self, git: Git, omitted: list[str], generated: Generated) -> None:
        self.git = git
        self.borrowed: list[Path] = []  # the object folders of the repositories that were read
        self.dirty = False
        self._omitted = omitted
        self._generated = generated
        self._numbers = count()

    def revision(self, repo: Path, commit: str, prefix: str = "") -> dict[str, Entry]:
        """The files of a commit, with the content that a checkout would give them."""
        theirs = users(repo)
        self.borrowed.append(theirs.path(OBJECTS))
        files = self._kept(theirs.listing(commit), prefix)
        filters = self._filters(files)
        for name in set(filters.values()):
            paths = [path for path in filters if filters[path] == name]
            if name == "lfs":
                files |= {path: self._lfs_content(theirs, path, files[path]) for path in paths}
            elif _has_smudge_command(theirs, name):
                files = self._smudged(theirs, files, name, paths)
        for path in _filled_submodules(repo, files):
            oid = files.pop(path).oid
            try:
                files |= _below(path, self.revision(repo / path, oid, f"{prefix}{path}/"))
            except GitError:
                raise PairmarkError(
                    f"submodule {path} lacks commit {oid[:12]}: run `git -C {repo / path} fetch`"
                ) from None
        return files

    def checkout(self, folder: Path, prefix: str = "") -> dict[str, Entry]:
        """The files that the user sees in a folder, less the ignored ones."""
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
        # Git lists an untracked repository as a folder, with a slash at its end.
        new_files = {path for path in new if not path.endswith("/")}
        nested = [path.rstrip("/") for path in new if path.endswith("/")]
        nested += _filled_submodules(folder, files)
        if unhashed := (edited | new_files) - set(nested):
            files = self._hash(ours, files, unhashed)
        for path in nested:
            files.pop(path, None)
            files |= _below(path, self.checkout(folder / path, f"{prefix}{path}/"))
        return files

    def _edited(self, theirs: Git, files: dict[str, Entry], prefix: str) -> set[str]:
        """The tracked paths where the file on disk may not be what the index holds."""
        modified = files.keys() & set(theirs.fields("ls-files", "--modified", "-z"))
        staged = theirs.fields("diff-index", "--cached", "--name-only", "-z", "HEAD", "--", ok=128)
        if modified or not all(is_below(prefix + path, self._omitted) for path in staged):
            self.dirty = True
        # Any letter but H marks a file that git was told not to look at.
        unwatched = {row[2:] for row in theirs.fields("ls-files", "-v", "-z") if row[0] != "H"}
        unsure = files.keys() & (unwatched | self._filters(files).keys())
        return modified | {path for path in unsure if (theirs.cwd / path).is_file()}

    def _untracked(self, folder: Path, ours: Git) -> list[str]:
        """The paths that git neither tracks nor ignores, less caches and virtual environments."""
        lister = users(folder) if source.is_repo(folder) else ours
        paths = lister.fields(
            "ls-files", "--others", "--exclude-standard", "-z", *self._generated.git_excludes
        )
        caches = [parent_of(path) for path in paths if name_of(path) in self._generated.markers]
        links_to_environments = {path for path in paths if self._generated.is_marked(folder / path)}
        return [path for path in paths if path not in links_to_environments and not is_below(path, caches)]

    def _hash(self, ours: Git, files: dict[str, Entry], paths: set[str]) -> dict[str, Entry]:
        """The files, with `paths` as they are in the work tree of `ours`."""
        # Git decides on line endings by the blob that a file had, so those blobs come first.
        earlier = [files[path].oid for path in paths & files.keys() if files[path].mode != GITLINK]
        if earlier:
            packs = self.git.cwd / OBJECTS / "pack" / "pack"
            packer = ours.borrowing(*self.borrowed)
            packer("pack-objects", "--quiet", "--window=0", str(packs), input=lines(earlier))
        ours.stage(files)
        present = {path for path in paths if _is_file_of(ours.cwd, path)}
        ours.update(add=sorted(present), remove=paths - present)
        return ours.index()

    def _filters(self, files: dict[str, Entry]) -> dict[str, str]:
        """The files whose blob is not their content, with the name of the filter."""
        if not any(path.endswith(".gitattributes") for path in files):
            return {}
        git = self._new_index().borrowing(*self.borrowed)
        git.stage(files)
        regular = [path for path, entry in files.items() if entry.mode not in (GITLINK, SYMLINK)]
        return git.attribute("filter", regular, "--cached")

    def _smudged(self, theirs: Git, files: dict[str, Entry], name: str, paths: list[str]) -> dict[str, Entry]:
        """The files, with `paths` as the user's filter of this name checks them out."""
        folder = self._new_path("smudged")
        folder.mkdir()
        index = self._new_path("index")
        self.git.using(GIT_INDEX_FILE=index).stage(files)
        # The checkout's attributes come first. These serve a file that is no longer filtered there.
        attributes = self._new_path("attributes")
        attributes.write_bytes(lines([f"* filter={name}"]))
        settings = {
            "core.attributesFile": str(attributes),
            "core.autocrlf": "false",
            f"filter.{name}.required": "true",
        }
        try:
            theirs.using(config=settings, GIT_INDEX_FILE=index).write_out(paths, f"--prefix={folder}/")
        except GitError as error:
            raise PairmarkError(
                f"the git filter `{name}` cannot check out the base's files ({error}): "
                "unlock or repair it, or drop `base`"
            ) from None
        return self._hash(self._new_index().within(folder), files, set(paths))

    def _lfs_content(self, theirs: Git, path: str, entry: Entry) -> Entry:
        """The entry of an LFS file's content, from the user's store. Nothing is downloaded."""
        pointer = _LFS_POINTER.match(theirs("cat-file", "blob", entry.oid))
        if not pointer:
            return entry
        oid = pointer[1].decode()
        stored = theirs.path(OBJECTS).parent / "lfs" / OBJECTS / oid[:2] / oid[2:4] / oid
        if not stored.is_file():
            raise PairmarkError(
                f"the LFS content of {path} at the base is not here: run `git lfs fetch --all`"
            )
        return Entry(entry.mode, self.git.text("hash-object", "-w", "--no-filters", "--", str(stored)))

    def _kept(self, files: dict[str, Entry], prefix: str) -> dict[str, Entry]:
        """The files that are not omitted."""
        omitted = tuple(f"{path}/" for path in self._omitted)
        return {path: entry for path, entry in files.items() if not f"{prefix}{path}/".startswith(omitted)}

    def _new_index(self) -> Git:
        return self.git.using(GIT_INDEX_FILE=self._new_path("index"))

    def _new_path(self, name: str) -> Path:
        return self.git.cwd / f"{name}-{next(self._numbers)}"


def _has_smudge_command(theirs: Git, name: str) -> bool:
    """Whether the user's git does anything for a filter as it checks a file out."""
    return any(theirs.text("config", "--get", f"filter.{name}.{key}", ok=1) for key in ("smudge", "process"))


def _how_files_are_read(theirs: Git) -> dict[str, str]:
    """The user's settings that decide which blob and mode a file gets."""
    settings = {}
    for row in theirs.text(
        "config", "--get-regexp", r"^core\.(autocrlf|filemode|symlinks)$", ok=1
    ).splitlines():
        key, _, value = row.partition(" ")
        settings[key] = value or "true"
    return settings


def _filled_submodules(repo: Path, files: dict[str, Entry]) -> list[str]:
    """The submodules that the user has checked out."""
    return [path for path, entry in files.items() if entry.mode == GITLINK and source.is_repo(repo / path)]


def _is_file_of(folder: Path, path: str) -> bool:
    place = folder / path
    return (place.is_symlink() or place.is_file()) and not is_behind_link(folder, path)


def _below(folder: str, files: dict[str, Entry]) -> dict[str, Entry]:
    return {f"{folder}/{path}": entry for path, entry in files.items()}
