"""The part of the past that a tree may see."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ..model import Record, Task
from .git import lines, users
from .paths import inside, is_below


class Secrets(Record):
    """What no tree and no history may hold."""

    paths: list[str]  # of the hidden tests and known patches, where they lie in the repo
    blobs: list[str]  # ids, or their first digits: of those files, and of the files that the patches make

    @staticmethod
    def of(task: Task) -> "Secrets":
        patches = [path for path in (task.solution, *(agent.patch for agent in task.agents)) if path]
        contents = [path.read_bytes() for path in (*task.hidden_files().values(), *patches) if path.is_file()]
        blobs = {
            hashlib.new(algorithm, b"blob %d\0%s" % (len(content), content)).hexdigest()
            for content in contents
            for algorithm in ("sha1", "sha256")
            if content.strip()
        }
        for patch in patches:
            made = re.findall(rb"^index \w+\.\.(\w{7,})", patch.read_bytes(), re.MULTILINE)
            blobs.update(oid.decode() for oid in made)
        return Secrets(paths=inside(task.repo, [task.hidden, *patches]), blobs=sorted(blobs))


@dataclass(frozen=True)
class History:
    objects: list[str] = field(default_factory=list)
    shallow: list[str] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)  # version tools such as hatch-vcs need them
    withheld: str = ""  # why there is none


def history_of(
    repo: Path, commit: str, depth: int, secrets: Secrets, omitted: list[str], base: set[str]
) -> History:
    """Up to `depth` commits from `commit` back, or none if they give the task away. `base`: its blobs."""
    git = users(repo)
    walked = git.text("rev-list", "--parents", f"--max-count={depth - 1}", commit).splitlines()
    parents = {oid: rest for oid, *rest in map(str.split, walked)}
    edge = {oid for rest in parents.values() for oid in rest} - parents.keys() if parents else {commit}
    commits = parents.keys() | edge
    rows = git.text("rev-list", "--objects", "--missing=print", "--no-walk", "--stdin", input=lines(commits))
    names = {oid: path for oid, _, path in (row.partition(" ") for row in rows.split("\n"))}
    if any(oid.startswith("?") for oid in names):
        return History(withheld="this partial clone lacks some of its files")
    blobs = tuple(secrets.blobs)
    for oid, path in names.items():
        if (
            (oid.startswith(blobs) and oid not in base)
            or is_below(path, secrets.paths)
            or _is_data(path, omitted)
        ):
            return History(withheld=f"it holds {path}, which may be a hidden test or a solution")
    tags = _tags(
        git("for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", "refs/tags"), commits
    )
    cut = git.path("shallow")
    shallow = edge | (commits & set(cut.read_text().split() if cut.exists() else ()))
    return History([*names, *tags.values()], sorted(shallow), tags)


def _is_data(path: str, races_folders: list[str]) -> bool:
    """Whether a file may be another task's hidden test or solution."""
    if not is_below(path, races_folders):
        return False
    file = PurePosixPath(path)
    harmless = file.stem == "_defaults" or file.suffix in ("", ".md")
    return not harmless and (file.suffix in (".diff", ".patch") or any(part[0] == "_" for part in file.parts))


def _tags(listing: bytes, commits: set[str]) -> dict[str, str]:
    rows = (row.rstrip(" ").split(" ") for row in os.fsdecode(listing).split("\n") if row)
    return {row[0]: row[1] for row in rows if row[-1] in commits}
