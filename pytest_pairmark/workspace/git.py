"""Git plumbing: read-only on the user's repository, and deaf to their configuration in ours."""

import json
import logging
import os
import re
import shlex
import signal
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import PairmarkError
from ..text import one_line, plain

logger = logging.getLogger("pytest_pairmark.git")

GITLINK = "160000"
SYMLINK = "120000"
IDENTITY = "pairmark <pairmark@localhost>"
OLDEST_VERSION = (2, 32)  # the first with GIT_CONFIG_GLOBAL, which keeps the user's settings out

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
_SIGNAL_CAUSES: dict[int, str] = {
    signal.SIGXFSZ: "a file grew past the file size limit: raise it with `ulimit -f`",
    signal.SIGXCPU: "it passed the limit on processor time: raise it with `ulimit -t`",
    signal.SIGKILL: "it was killed, perhaps for want of memory",
}


class Entry(NamedTuple):
    """A file in an index or a git tree."""

    mode: str
    oid: str


class GitError(PairmarkError):
    """A git command failed."""


@dataclass(frozen=True)
class Git:
    """The git command, with a folder, variables and settings to run it with."""

    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    config: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None  # seconds for each command

    def __call__(self, *args: str, input: bytes = b"", ok: int = 0, into: IO[bytes] | None = None) -> bytes:
        """Run git and return its output, or write that `into` a file. Exit codes up to `ok` are success."""
        command = ["git"]
        for key, value in self.config.items():
            command += ["-c", f"{key}={value}"]
        logger.debug("git %s (in %s)", plain(shlex.join(args)), plain(str(self.cwd)))
        try:
            done = subprocess.run(
                [*command, *args],
                cwd=self.cwd,
                env={**_inherited_environment(), **self.env},
                input=input,
                stdout=into or subprocess.PIPE,
                stderr=subprocess.PIPE,
                check=False,
                timeout=self.timeout,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"git {args[0]} did not end in {self.cwd}") from None
        except FileNotFoundError as error:
            raise GitError(f"cannot run git in {self.cwd} ({error}): is git installed?") from None
        if not 0 <= done.returncode <= ok:
            raise GitError(f"git {args[0]} failed in {self.cwd}: {cause_of_failure(done)}")
        return done.stdout or b""

    def text(self, *args: str, input: bytes = b"", ok: int = 0) -> str:
        """The output of a command, without its last line break."""
        return os.fsdecode(self(*args, input=input, ok=ok)).removesuffix("\n")

    def fields(self, *args: str, input: bytes = b"", ok: int = 0) -> list[str]:
        """The output of a command that was given `-z`, split up."""
        return os.fsdecode(self(*args, input=input, ok=ok)).split("\0")[:-1]

    def path(self, name: str) -> Path:
        """The path of a file in the git directory, also from a linked worktree."""
        return self.cwd / self.text("rev-parse", "--git-path", name)

    def using(self, *, config: Mapping[str, str] | None = None, **env: str | Path) -> "Git":
        """The same git with more settings and variables."""
        variables = {name: str(value) for name, value in env.items()}
        return replace(self, env={**self.env, **variables}, config={**self.config, **(config or {})})

    def within(self, work_tree: Path) -> "Git":
        """The same git with another work tree."""
        return replace(self, cwd=work_tree, env={**self.env, "GIT_WORK_TREE": str(work_tree)})

    def borrowing(self, *object_folders: Path) -> "Git":
        """The same git, which also reads objects from these folders.

        Git updates the time of a borrowed object that it is asked to write, so only read with the user's.
        """
        quoted = [json.dumps(str(folder), ensure_ascii=False) for folder in object_folders]
        return self.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=":".join(quoted))

    def index(self) -> dict[str, Entry]:
        """The files of the index, by path."""
        entries = {}
        for row in self.fields("ls-files", "--stage", "-z"):
            facts, _, path = row.partition("\t")
            mode, oid, _stage = facts.split()
            entries[path] = Entry(mode, oid)
        return entries

    def listing(self, tree: str) -> dict[str, Entry]:
        """The files of a commit or a git tree, by path."""
        entries = {}
        for row in self.fields("ls-tree", "-r", "-z", tree):
            facts, _, path = row.partition("\t")
            mode, _kind, oid = facts.split()
            entries[path] = Entry(mode, oid)
        return entries

    def attribute(self, name: str, paths: Iterable[str], *options: str) -> dict[str, str]:
        """The value that `.gitattributes` gives an attribute, for those of `paths` that have one."""
        rows = self.fields("check-attr", *options, "-z", "--stdin", name, input=nul(paths))
        values = zip(rows[::3], rows[2::3], strict=True)
        return {path: value for path, value in values if value not in ("unset", "unspecified")}

    def stage(self, entries: Mapping[str, Entry]) -> None:
        """Put entries in the index, without looking at any file."""
        rows = (f"{mode} {oid}\t{path}" for path, (mode, oid) in entries.items())
        self("update-index", "--add", "--replace", "-z", "--index-info", input=nul(rows))

    def update(self, *, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        """Hash the `add` files of the work tree into the index, and drop the `remove` paths from it."""
        if removed := nul(remove):
            self("update-index", "--force-remove", "-z", "--stdin", input=removed)
        if added := nul(add):
            self("update-index", "--add", "--replace", "-z", "--stdin", input=added)

    def write_out(self, paths: Iterable[str], *options: str) -> None:
        """Write files from the index into the work tree."""
        if listed := nul(paths):
            self("checkout-index", "--force", *options, "-z", "--stdin", input=listed)


def users(repo: Path) -> Git:
    """A git for reading the user's repository."""
    config = {name: value for name, value in os.environ.items() if name.startswith("GIT_CONFIG_")}
    quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_NO_REPLACE_OBJECTS": "1"}
    return Git(repo, config | quiet, _NO_SIDE_EFFECTS)


def private(git_dir: Path) -> Git:
    """A git for a directory of ours, which reads none of the user's settings."""
    env = {"GIT_DIR": str(git_dir), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return Git(git_dir, env, _PRIVATE | _NO_SIDE_EFFECTS)


def create(git_dir: Path, like: str | None) -> Git:
    """Make a private git directory, for object ids as long as `like`, and return a git for it."""
    git_dir.mkdir(parents=True)
    git = private(git_dir)
    algorithm = "sha256" if like and len(like) == 64 else "sha1"
    options = ("--quiet", "--bare", "--template=", "--initial-branch=main", f"--object-format={algorithm}")
    try:
        git.using(config={"init.defaultRefFormat": "files"})("init", *options)
    except GitError as error:
        raise GitError(version_problem() or str(error)) from None
    return git


def version_problem() -> str | None:
    """Why the git on PATH will not do, with the fix. None if it will."""
    try:
        said = Git(Path("/")).text("--version")
    except GitError as error:
        return str(error)
    found = re.search(r"(\d+)\.(\d+)", said)
    if found and (int(found[1]), int(found[2])) < OLDEST_VERSION:
        major, minor = OLDEST_VERSION
        return f"{one_line(said)} is too old: install git {major}.{minor} or newer"
    return None


def cause_of_failure(done: subprocess.CompletedProcess[bytes]) -> str:
    """Why a program failed, in one line. One that a signal ended has said nothing itself."""
    if done.returncode < 0:
        number = -done.returncode
        return _SIGNAL_CAUSES.get(number, f"it was ended by signal {number} ({signal.strsignal(number)})")
    return one_line(os.fsdecode(done.stderr), 600) or f"it exited {done.returncode}"


def nul(items: Iterable[str]) -> bytes:
    """Input for a command that was given `-z`."""
    return os.fsencode("".join(f"{item}\0" for item in items))


def lines(items: Iterable[str]) -> bytes:
    """Input with one item a line."""
    return os.fsencode("".join(f"{item}\n" for item in items))


def _inherited_environment() -> dict[str, str]:
    """Our environment, less what would point git at another repository."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name == "GIT_EXEC_PATH"
    }
