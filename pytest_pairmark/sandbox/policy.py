"""What one seal shows, keeps out and lets through. How that is done is up to each back end."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .hosts import Host

# Readable in every seal.
SYSTEM = [
    Path("/", name)
    for name in ("usr", "etc", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "sys", "nix/store", "snap")
]
# A back end starts a seal with our own interpreter, so every policy must show it.
PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()


@dataclass(frozen=True)
class Profile:
    """What a program needs of its user's own files and of the network."""

    hosts: Sequence[str] = ()  # its provider's
    telemetry: Sequence[str] = ()  # hosts that it works without: refused, and not reported
    homes: Sequence[Path] = ()  # where it writes: it finds only `files` and `logins`, and changes nothing
    files: Mapping[Path, bytes] = field(default_factory=dict)  # settings, of which it gets copies
    folders: Sequence[Path] = ()  # such as skills: readable, and no change reaches the user's
    needs: Sequence[Path] = ()  # what its settings name, such as a hook's script: readable
    logins: Sequence[Path] = ()  # JSON files whose tokens are kept in step with the user's
    keychain: bool = False  # on macOS, its login is in the Keychain


@dataclass(frozen=True, kw_only=True)
class Policy:
    """What the processes of one step may read, change and reach."""

    root: Path  # the one folder of the machine that can be changed. It holds the tree
    # Keeps HOME and /tmp from one process to the next. It is on the file system of `root`, and not inside
    # it: a CLI's own sandbox does not start where /tmp can be reached by a second path.
    state: Path
    shared: bool = False  # other seals use `root` at the same time, so this one keeps nothing in `state`
    read_only: Sequence[Path] = ()  # folders in `root` that must stay as they are
    keeps_machine: bool = False  # all of the machine is there and writable, but for what is named below
    hosts: Sequence[str] | None = None  # None: the machine's network
    profile: Profile = field(default_factory=Profile)

    tools: Sequence[Path] = ()  # readable, apart from what is `hidden` in them
    hidden: Sequence[Path] = ()  # not readable, even where a readable folder holds them
    checkouts: Sequence[Path] = ()  # the user's: a write there fails, whether or not they are hidden
    exposed: Sequence[Path] = ()  # readable, even if hidden
    answers: Sequence[Path] = ()  # hidden even in an exposed folder: no task key shows them

    caches: Sequence[Path] = ()  # readable; no change reaches the user's, or outlasts the tree
    # A folder in `root`, and the user's folder whose files it seems to hold. Only if `Backend.overlays`.
    overlays: Mapping[Path, Path] = field(default_factory=dict)

    @property
    def allowed_hosts(self) -> list[Host]:
        """All that can be reached, where `hosts` limits the network."""
        return [Host.parse(text) for text in (*(self.hosts or ()), *self.profile.hosts)]


def is_within(path: Path, folders: Sequence[Path]) -> bool:
    """Whether a path is one of `folders`, or inside one."""
    return _with_slash(path).startswith(tuple(map(_with_slash, folders)))


def holds(folder: Path, paths: Sequence[Path]) -> bool:
    """Whether a folder is one of `paths`, or has one inside."""
    start = _with_slash(folder)
    return any(_with_slash(path).startswith(start) for path in paths)


def _with_slash(path: Path) -> str:
    """Paths are compared as text, which is many times quicker than `Path.is_relative_to`."""
    return str(path).rstrip("/") + "/"
