"""A repo's settings for a CLI, as a tree will have them. They can change whom the CLI bills."""

from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from pathlib import Path, PurePosixPath

from ..model import Agent, Task
from ..workspace.git import GitError, nul, users
from ..workspace.paths import is_below
from . import CLIS


def settings_for(agent: Agent, task: Task) -> dict[str, bytes]:
    """The content of each, by path: from the base, under what `carry` and the entry's `files` lay over it."""
    paths = _paths(agent, task.workdir)
    if not paths:
        return {}
    in_checkout = _read(task.repo, paths)
    found: dict[str, bytes] = {}
    with suppress(GitError):  # a bad base or repo is for the race to report
        if task.base:
            found |= _committed(task.repo, task.base, paths)
        else:
            found |= _not_ignored(task.repo, in_checkout)
    for path, content in in_checkout.items():
        if is_below(path, task.carry) or any(fnmatch(path, pattern) for pattern in task.carry):
            found[path] = content
    for path in agent.files.keys() & paths:
        found.pop(path, None)
        origin = agent.files[path]
        if origin and agent.copy_of(origin).is_file():
            found[path] = agent.copy_of(origin).read_bytes()
    return found


def settings_in(agent: Agent, top: Path, workdir: str) -> dict[str, bytes]:
    """The same of a tree that has been built."""
    return _read(top, _paths(agent, workdir))


def _paths(agent: Agent, workdir: str) -> tuple[str, ...]:
    """Where the entry's CLI looks for a repo's settings: in the workdir and in each folder above it."""
    names = CLIS[agent.cli].settings_files if agent.cli in CLIS else ()
    folders = (PurePosixPath(workdir), *PurePosixPath(workdir).parents)
    return tuple(str(folder / name) for folder in folders for name in names)


def _read(top: Path, paths: tuple[str, ...]) -> dict[str, bytes]:
    found = {}
    for path in paths:
        with suppress(OSError):
            if (top / path).is_file():
                found[path] = (top / path).read_bytes()
    return found


def _not_ignored(repo: Path, files: dict[str, bytes]) -> dict[str, bytes]:
    if not files:
        return {}
    ignored = users(repo).fields("check-ignore", "-z", "--stdin", input=nul(files), ok=1)
    return {path: content for path, content in files.items() if path not in ignored}


@cache
def _committed(repo: Path, revision: str, paths: tuple[str, ...]) -> Mapping[str, bytes]:
    git = users(repo)
    found = {}
    for row in git.fields("ls-tree", "-z", "--end-of-options", revision, *paths):
        facts, _, path = row.partition("\t")
        _, kind, oid = facts.split()
        if kind == "blob":
            found[path] = git("cat-file", "blob", oid)
    return found
