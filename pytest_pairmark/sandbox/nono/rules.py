"""What a sealed process may do with each path of the machine. The nearest rule above a path decides."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from ..policy import SYSTEM, Policy

Access = Literal["none", "read", "write"]
# What a list of the policy does to the access that a path has from above.
Change = Mapping[Access, Access]
_SHOW: Change = {"none": "read"}
_PROTECT: Change = {"write": "read"}
_HIDE: Change = {"read": "none", "write": "none"}
_OPEN: Change = {"none": "write", "read": "write"}

if sys.platform == "darwin":
    # Not all of /System, as the user's own files are mounted below it.
    _READABLE = """
        /System/Library /System/Cryptexes /System/Volumes/Preboot /Library /Applications/Xcode.app
        /var/db /var/select /opt/homebrew
    """
    _DEVICES = "/dev"
else:
    _READABLE = "/proc"
    _DEVICES = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx /dev/pts /dev/shm"


class Rules:
    """The rules of one sealed process. Their paths exist, and are free of links."""

    def __init__(self, policy: Policy, home: Path | None, own: Iterable[Path]) -> None:
        """`home` is the user's. `own` are further folders that the process may change."""
        self.by_path: dict[Path, Access] = {}
        lists = _guarding(policy) if policy.keeps_machine else _confining(policy, home)
        lists += [([policy.root, *own], _OPEN), (policy.read_only, _PROTECT)]
        steps = [(Path(os.path.realpath(path)), change) for paths, change in lists for path in paths]
        # Outer paths come first. Where a path is in two lists, the later list decides.
        for path, change in sorted(steps, key=lambda step: len(step[0].parts)):
            access = change.get(self._at(path))
            if access and os.path.exists(path):  # noqa: PTH110 (never raises)
                self.by_path[path] = access

    def access(self, path: Path) -> Access:
        return self._at(Path(os.path.realpath(path)))

    def is_split(self, folder: Path) -> bool:
        """Whether a writable folder holds something that is not writable."""
        real = Path(os.path.realpath(folder))
        below = [access for path, access in self.by_path.items() if real in path.parents]
        return self._at(real) == "write" and any(access != "write" for access in below)

    def _at(self, real: Path) -> Access:
        return next((self.by_path[each] for each in (real, *real.parents) if each in self.by_path), "none")


def shown_by(policy: Policy) -> list[Path]:
    """The user's paths that a confined process may read, as they are spelt."""
    return [*policy.tools, *policy.caches, *policy.profile.folders, *policy.exposed]


def _guarding(policy: Policy) -> list[tuple[Iterable[Path], Change]]:
    return [
        ([Path("/")], _OPEN),
        (policy.checkouts, _PROTECT),
        (policy.hidden, _HIDE),
        ([*policy.tools, *policy.exposed], _SHOW),
        (policy.answers, _HIDE),
    ]


def _confining(policy: Policy, home: Path | None) -> list[tuple[Iterable[Path], Change]]:
    # resolv.conf is often a link into /run.
    system = [*SYSTEM, Path("/etc/resolv.conf"), *map(Path, _READABLE.split())]
    private = [policy.root.parent, *policy.profile.homes, *filter(None, [home])]
    return [
        ([*system, *shown_by(policy), *_unchanged_settings(policy)], _SHOW),
        ([*private, *policy.hidden], _HIDE),
        (policy.exposed, _SHOW),
        (map(Path, _DEVICES.split()), _OPEN),
    ]


def _unchanged_settings(policy: Policy) -> list[Path]:
    """The settings whose copies leave nothing out. A hook may name one by its full path."""
    return [
        path
        for path, content in policy.profile.files.items()
        if os.access(path, os.R_OK) and path.is_file() and path.read_bytes() == content
    ]
