"""Git plumbing: read-only on the user's repository, and deaf to their configuration in ours."""

import json
import logging
import os
import shlex
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import PairmarkError
from ..text import one_line, plain

logger = logging.getLogger("pytest_pairmark.git")

GITLINK, SYMLINK = "160000", "120000"
IDENTITY = "pairmark <pairmark@localhost>"

_NO_SIDE_EFFECTS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "filter.lfs.clean": "",
    "filter.lfs.process": "",
    "filter.lfs.required": "false",
}
_PRIVATE = {
    "core.attributesFile": os.devnull,
    "core.compression": "1",
    "core.excludesFile": os.devnull,
    "core.protectNTFS": "false",
    "core.quotePath": "false",
    "core.safecrlf": "false",
}


class Entry(NamedTuple):
    mode: str
    oid: str


class GitError(PairmarkError):
    pass


@dataclass(frozen=True)
class Git:
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    config: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, *args: str, input: bytes = b"", ok: int = 0, into: IO[bytes] | None = None) -> bytes:
        """Run git. Exit codes up to `ok` are success."""
        settings = [part for key, value in self.config.items() for part in ("-c", f"{key}={value}")]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k == "GIT_EXEC_PATH"}
        logger.debug("git %s (in %s)", plain(shlex.join(args)), plain(str(self.cwd)))
        try:
            done = subprocess.run(
                ["git", *settings, *args],
                cwd=self.cwd,
                env={**inherited, **self.env},
                input=input,
                stdout=into or subprocess.PIPE,
                stderr=subprocess.PIPE,
                check=False,
            )
        except FileNotFoundError as error:
            raise GitError(f"cannot run git in {self.cwd} ({error}): is git installed?") from None
        if not 0 <= done.returncode <= ok:
            raise GitError(f"git {args[0]} failed in {self.cwd}: {one_line(os.fsdecode(done.stderr), 600)}")
        return done.stdout or b""

    def text(self, *args: str, input: bytes = b"", ok: int = 0) -> str:
        return os.fsdecode(self(*args, input=input, ok=ok)).removesuffix("\n")

    def fields(self, *args: str, input: bytes = b"", ok: int = 0) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self(*args, input=input, ok=ok)).split("\0")[:-1]

    def path(self, name: str) -> Path:
        """A file in the git directory, also from a linked worktree."""
        return self.cwd / self.text("rev-parse", "--git-path", name)

    def using(self, *, config: Mapping[str, str] | None = None, **env: str | Path) -> "Git":
        variables = {name: str(value) for name, value in env.items()}
        return Git(self.cwd, {**self.env, **variables}, {**self.config, **(config or {})})

    def within(self, work_tree: Path) -> "Git":
        return Git(work_tree, {**self.env, "GIT_WORK_TREE": str(work_tree)}, self.config)

    def borrowing(self, *object_folders: Path) -> "Git":
        """Also read objects from other folders. Git touches a borrowed object that it is asked to write."""
        quoted = (json.dumps(str(folder), ensure_ascii=False) for folder in object_folders)
        return self.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=":".join(quoted))

    def index(self) -> dict[str, Entry]:
        rows = (row.partition("\t") for row in self.fields("ls-files", "--stage", "-z"))
        return {path: Entry(*facts.split()[:2]) for facts, _, path in rows}

    def listing(self, tree: str) -> dict[str, Entry]:
        rows = (row.partition("\t") for row in self.fields("ls-tree", "-r", "-z", tree))
        return {path: Entry(*facts.split()[::2]) for facts, _, path in rows}

    def stage(self, entries: Mapping[str, Entry]) -> None:
        rows = (f"{mode} {oid}\t{path}" for path, (mode, oid) in entries.items())
        self("update-index", "--add", "--replace", "-z", "--index-info", input=nul(rows))

    def update(self, *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        """Hash the `add` files of the work tree into the index, and drop the `remove` paths from it."""
        for options, paths in ((["--force-remove"], nul(remove)), (["--add", "--replace"], nul(add))):
            if paths:
                self("update-index", *options, "-z", "--stdin", input=paths)

    def write_out(self, paths: Iterable[str], *options: str) -> None:
        """Write files from the index into the work tree."""
        if listed := nul(paths):
            self("checkout-index", "--force", *options, "-z", "--stdin", input=listed)


def users(repo: Path) -> Git:
    """For reading the user's repository."""
    config = {k: v for k, v in os.environ.items() if k.startswith("GIT_CONFIG_")}
    quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_NO_REPLACE_OBJECTS": "1"}
    return Git(repo, config | quiet, _NO_SIDE_EFFECTS)


def private(git_dir: Path) -> Git:
    env = {"GIT_DIR": str(git_dir), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return Git(git_dir, env, _PRIVATE | _NO_SIDE_EFFECTS)


def create(git_dir: Path, like: str | None) -> Git:
    """A new private git directory, for object ids as long as `like`."""
    git_dir.mkdir(parents=True)
    git = private(git_dir)
    algorithm = "sha256" if like and len(like) == 64 else "sha1"
    git.using(config={"init.defaultRefFormat": "files"})(
        "init", "--quiet", "--bare", "--template=", "--initial-branch=main", f"--object-format={algorithm}"
    )
    return git


def nul(items: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{item}\0" for item in items))


def lines(items: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{item}\n" for item in items))
