"""Merging a patch into the user's checkout: the only code that writes there.

`git apply --3way` refuses a dirty checkout, so each file is merged by itself: once with the working
file and once with the staged one. All is worked out before anything is written.
"""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..errors import PairmarkError
from . import source
from .git import SYMLINK, Entry, Git, users
from .paths import clear, discard, folders_of

_EXECUTABLE, _PLAIN = "100755", "100644"


class File(NamedTuple):
    mode: str
    content: bytes


class Change(NamedTuple):
    before: File | None
    after: File | None


class _Merged(NamedTuple):
    file: File | None
    clean: bool = True


def changes_between(git: Git, before: Mapping[str, Entry], after: Mapping[str, Entry]) -> dict[str, Change]:
    paths = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
    return {path: Change(_blob(git, before.get(path)), _blob(git, after.get(path))) for path in paths}


class Merge:
    def __init__(self, repo: Path, changes: dict[str, Change], name: str, scratch: Path) -> None:
        self._repo, self._changes, self._name, self._scratch = repo, changes, name, scratch
        self._removed = {path for path, change in changes.items() if change.after is None}
        self._working = {path: _read(repo, path) for path in changes}
        self._results = {
            path: None if self._is_in_the_way(path) else self._merged(self._working[path], change)
            for path, change in changes.items()
        }
        self.blocked = [path for path, result in self._results.items() if result is None]
        self.conflicts = [path for path, result in self._results.items() if result and not result.clean]
        self.is_empty = all(result and result.file == self._working[p] for p, result in self._results.items())

    def carry_out(self) -> dict[str, str]:
        """Write and stage. Return the files that could not be staged, with the reason."""
        if not source.is_repo(self._repo):
            self._write()
            return dict.fromkeys(self._changes, "this folder is not the top of a git repo")
        git = Git(self._repo, users(self._repo).env, {"core.hooksPath": os.devnull})  # with their filters
        if (lock := git.path("index.lock")).exists():
            raise PairmarkError(f"another git is at work ({lock} exists): wait, or remove it if none is")
        whole, parts, unstaged = self._plan_staging(git)
        self._write()
        present = {path for path in whole if _read(self._repo, path)}
        gone = [path for path, file in parts.items() if file is None]
        git.update(add=sorted(present), remove=[*(whole - present), *gone])
        hash_raw = ("hash-object", "-w", "--no-filters", "--stdin")
        git.stage({p: Entry(f.mode, git.text(*hash_raw, input=f.content)) for p, f in parts.items() if f})
        return unstaged

    def _plan_staging(self, git: Git) -> tuple[set[str], dict[str, File | None], dict[str, str]]:
        """The files to stage whole, those to stage without the user's unstaged edits, and those to leave."""
        if unmerged := git.fields("ls-files", "--unmerged", "-z"):
            raise PairmarkError(f"{unmerged[0].partition(chr(9))[2]} has a merge conflict: resolve it first")
        index, edited = git.index(), set(git.fields("ls-files", "--modified", "-z"))
        staged = set(git.fields("diff-index", "--cached", "--name-only", "-z", "HEAD", "--", ok=128))
        whole, parts, unstaged = set[str](), dict[str, File | None](), dict[str, str]()
        for path, change in self._changes.items():
            if any(source.is_repo(self._repo / folder) for folder in folders_of([path])):
                unstaged[path] = "it lies in a submodule"
            elif path in self.conflicts:
                unstaged[path] = "it has conflict markers: resolve them, then `git add` it"
            elif path not in edited:
                whole.add(path)
            elif (part := self._merged(_blob(git, index[path]), change)) and part.clean:
                parts[path] = part.file
            elif path in staged:
                unstaged[path] = "that would replace the version that you had staged"
            else:
                whole.add(path)  # the patch builds on the user's edits, so they are staged with it
        return whole, parts, unstaged

    def _write(self) -> None:
        results = {path: result.file for path, result in self._results.items() if result}
        for path in (path for path, file in results.items() if file is None and self._working[path]):
            discard(self._repo, path)
        for path, file in results.items():
            if file and file != self._working[path]:
                _write(self._repo, path, file, self._working[path])

    def _is_in_the_way(self, path: str) -> bool:
        """Whether writing the file would destroy something of the user's that the patch does not remove."""
        repo, removed = self._repo, self._removed
        if path in removed:
            return False
        if any(_read(repo, folder) and folder not in removed for folder in folders_of([path])):
            return True
        below = (repo / path).rglob("*") if self._working[path] is None else ()
        return any(
            _read(repo, name) and name not in removed for name in (str(p.relative_to(repo)) for p in below)
        )

    def _merged(self, ours: File | None, change: Change) -> _Merged | None:
        """None for a conflict that markers cannot show."""
        base, theirs = change
        if ours in (base, theirs):
            return _Merged(theirs)
        if ours and base and b"\r\n" in ours.content and not any(b"\r" in f.content for f in change if f):
            return self._merged_as_crlf(ours, change)
        if not (ours and theirs) or SYMLINK in (ours.mode, theirs.mode):
            return None
        mode = ours.mode if base and base.mode == theirs.mode else theirs.mode
        versions = {"yours": ours.content, "base": base.content if base else b"", "patch": theirs.content}
        if len(differing := {*versions.values()} - {versions["base"]}) <= 1:
            return _Merged(File(mode, differing.pop() if differing else versions["base"]))
        if any(b"\0" in content for content in versions.values()):
            return None
        for name, content in versions.items():
            (self._scratch / name).write_bytes(content)
        labels = ("-L", "yours", "-L", "base", "-L", self._name)
        text = Git(self._scratch)("merge-file", "--stdout", *labels, *versions, ok=127)
        return _Merged(File(mode, text), clean=f">>>>>>> {self._name}".encode() not in text)

    def _merged_as_crlf(self, ours: File, change: Change) -> _Merged | None:
        """Git gave this checkout CRLF line endings, where the base has none."""
        merged = self._merged(ours._replace(content=ours.content.replace(b"\r", b"")), change)
        if not (merged and merged.file):
            return merged
        return merged._replace(file=File(merged.file.mode, merged.file.content.replace(b"\n", b"\r\n")))


def _blob(git: Git, entry: Entry | None) -> File | None:
    return File(entry.mode, git("cat-file", "blob", entry.oid)) if entry else None


def _read(repo: Path, path: str) -> File | None:
    place = repo / path
    if place.parent.resolve() != repo / Path(path).parent:
        return None
    if place.is_symlink():
        return File(SYMLINK, os.fsencode(place.readlink()))
    if not place.is_file():
        return None
    return File(_EXECUTABLE if place.stat().st_mode & stat.S_IXUSR else _PLAIN, place.read_bytes())


def _write(repo: Path, path: str, file: File, old: File | None) -> None:
    permissions = (repo / path).stat().st_mode if old and old.mode != SYMLINK else None
    place = clear(repo, path)
    if file.mode == SYMLINK:
        place.symlink_to(os.fsdecode(file.content))
        return
    place.write_bytes(file.content)
    plain = (permissions or place.stat().st_mode) & ~0o111
    place.chmod(plain | (plain & 0o444) >> 2 if file.mode == _EXECUTABLE else plain)
