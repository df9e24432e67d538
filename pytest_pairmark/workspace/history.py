"""The part of the past that a tree may see."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ..model import Record, Task
from .git import Git, lines, users
from .paths import inside, is_below


class Secrets(Record):
    """What no tree and no history may hold."""

    paths: list[str]  # of the hidden tests and known patches, where they lie in the repo
    blobs: list[str]  # ids, or their first digits: of those files, and of the files that the patches make

    @staticmethod
    def of(task: Task) -> "Secrets":
        """The hidden tests, the solution and the entries' patches of a task."""
        patches = [path for path in (task.solution, *(agent.patch for agent in task.agents)) if path]
        blobs: set[str] = set()
        copies = [task.copy_of(patch) for patch in patches]
        for path in (*task.hidden_files().values(), *copies):
            if path.is_file():
                blobs.update(_blob_ids(path.read_bytes()))
        for patch in copies:
            made = re.findall(rb"^index \w+\.\.(\w{7,})", patch.read_bytes(), re.MULTILINE)
            blobs.update(oid.decode() for oid in made)
        return Secrets(paths=inside(task.repo, [task.hidden, *patches]), blobs=sorted(blobs))


@dataclass(frozen=True)
class History:
    """The commits before a base that go into its template."""

    objects: list[str] = field(default_factory=list)
    shallow: list[str] = field(default_factory=list)  # the commits whose parents are left out
    tags: dict[str, str] = field(default_factory=dict)  # version tools such as hatch-vcs need them
    withheld: str = ""  # why there is none


def history_of(
    repo: Path, commit: str, depth: int, secrets: Secrets, omitted: list[str], base_blobs: set[str]
) -> History:
    """Up to `depth` commits from `commit` back, or none if they give the task away."""
    git = users(repo)
    commits, oldest = _walk(git, commit, depth)
    paths = _objects_of(git, commits)
    if any(oid.startswith("?") for oid in paths):
        return History(withheld="this partial clone lacks some of its files")
    secret_blobs = tuple(secrets.blobs)
    for oid, path in paths.items():
        is_secret_content = oid.startswith(secret_blobs) and oid not in base_blobs
        if is_secret_content or is_below(path, secrets.paths) or _may_serve_a_task(path, omitted):
            return History(withheld=f"it holds {path}, which may be a hidden test or a solution")
    tags = _tags(git, commits)
    shallow = oldest | (commits & _shallow_commits(git))
    return History([*paths, *tags.values()], sorted(shallow), tags)


def _blob_ids(content: bytes) -> list[str]:
    """The ids that git would give a file, by either hash. An empty file gives nothing away, and has none."""
    if not content.strip():
        return []
    blob = b"blob %d\0%s" % (len(content), content)
    return [hashlib.new(algorithm, blob).hexdigest() for algorithm in ("sha1", "sha256")]


def _walk(git: Git, commit: str, depth: int) -> tuple[set[str], set[str]]:
    """The commits up to `depth` steps back from `commit`, and the oldest among them."""
    walked = set()
    reached = {commit}
    for row in git.text("rev-list", "--parents", f"--max-count={depth - 1}", commit).splitlines():
        oid, *parents = row.split()
        walked.add(oid)
        reached.update(parents)
    return reached, reached - walked


def _objects_of(git: Git, commits: set[str]) -> dict[str, str]:
    """The ids of commits and all that they hold, each with its path. A missing one starts with `?`."""
    rows = git.text("rev-list", "--objects", "--missing=print", "--no-walk", "--stdin", input=lines(commits))
    paths = {}
    for row in rows.split("\n"):
        oid, _, path = row.partition(" ")
        paths[oid] = path
    return paths


def _may_serve_a_task(path: str, races_folders: list[str]) -> bool:
    """Whether a file may be another task's hidden test or solution, or a report, which holds patches."""
    if not is_below(path, races_folders):
        return False
    file = PurePosixPath(path)
    if file.stem == "_defaults" or file.suffix in ("", ".md"):
        return False
    return file.suffix in (".diff", ".patch", ".html") or any(part.startswith("_") for part in file.parts)


def _tags(git: Git, commits: set[str]) -> dict[str, str]:
    """The tags of these commits, each with the id that it stands for."""
    tags = {}
    listing = git.text("for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", "refs/tags")
    for row in filter(None, listing.split("\n")):
        name, oid, annotated_commit = row.split(" ")
        if (annotated_commit or oid) in commits:
            tags[name] = oid
    return tags


def _shallow_commits(git: Git) -> set[str]:
    """The commits at which the user's own clone ends."""
    file = git.path("shallow")
    return set(file.read_text().split()) if file.exists() else set()
