"""A HOME for a seal that cannot mount one: a folder elsewhere, with links to the user's tools."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from .. import files
from ..policy import Policy, is_within
from .rules import Rules


class Homes:
    """The stand-ins of a confined process for HOME, /tmp and a CLI's folders."""

    def __init__(self, policy: Policy, home: Path | None, folder: Path) -> None:
        """The stand-ins lie in `folder`, which the process may change."""
        self._policy = policy
        self._folder = folder
        self._stand_ins: dict[Path, Path] = {}  # by the user's folder, each as a name in `folder`
        self._links: list[Path] = []
        if home:
            self._add(home, "home")
        for each in (Path("/tmp"), *policy.profile.homes):  # a variable may name a cache in /tmp
            if not is_within(each, list(self._stand_ins)):
                self._add(each, hashlib.sha256(os.fsencode(each)).hexdigest()[:12])
        needed = filter(None, map(self._below, policy.profile.homes))
        for below in {Path("home"), *self._stand_ins.values(), *needed}:
            with files.opened(folder, below):
                pass

    def link(self, paths: Iterable[Path]) -> None:
        """Have these paths of the user's appear in the stand-ins, where tools look for them."""
        for path in sorted(paths, key=lambda path: len(path.parts)):
            below = self._below(path)
            if below is None or path in self._stand_ins or not os.path.exists(path):  # noqa: PTH110
                continue
            self._links.append(path)
            # A folder that an earlier process made there, or closed, stays.
            with suppress(OSError), files.opened(self._folder, below.parent) as parent:
                files.remove(parent, below.name)
                os.symlink(path, below.name, dir_fd=parent)

    def place(self, path: Path) -> tuple[Path, Path] | None:
        """Where the seal keeps its own version of a user's path: a top, and the path below that."""
        below = self._below(path)
        return (self._folder, below) if below else None

    def origin(self, path: Path) -> Path:
        """The user's path that a path in a stand-in stands for. Any other path is returned as it is."""
        for users, name in self._stand_ins.items():
            if path.is_relative_to(self._folder / name):
                return users / path.relative_to(self._folder / name)
        return path

    def environment(self, env: Mapping[str, str], rules: Rules) -> dict[str, str]:
        """The variables that name a folder of the user's, such as CODEX_HOME, pointed at its stand-in."""
        moved = {"HOME": str(self._folder / "home")}
        for name, value in env.items():
            if name == "HOME" or not value.startswith("/") or os.pathsep in value:
                continue
            path = Path(value)
            place = self.place(path)
            if place and rules.access(path) == "none" and not is_within(path, self._policy.hidden):
                moved[name] = str(Path(*place))
        return moved

    def _add(self, users: Path, name: str) -> None:
        self._stand_ins |= dict.fromkeys([users, Path(os.path.realpath(users))], Path(name))

    def _below(self, path: Path) -> Path | None:
        if is_within(path, self._links) or ".." in path.parts:
            return None
        users = next((each for each in (path, *path.parents) if each in self._stand_ins), None)
        return self._stand_ins[users] / path.relative_to(users) if users else None


@contextmanager
def mirrored(home: Path, folder: Path, rules: Rules) -> Iterator[Path]:
    """A HOME for a guarded process: a new folder in `folder`, with a link to each entry of the user's.

    Landlock cannot let a process add to a folder that holds the checkout. So what the process adds to the
    mirror is moved to the user's HOME afterwards.
    """
    mirror = Path(tempfile.mkdtemp(prefix="home-", dir=folder))
    for entry in home.iterdir():
        (mirror / entry.name).symlink_to(entry)
    with files.opened(mirror, Path()) as made:
        try:
            yield mirror
        finally:
            with suppress(OSError):
                if os.path.samestat(os.fstat(made), mirror.lstat()):  # and not a link to the checkout
                    _move_additions(mirror, home, rules)


def _move_additions(mirror: Path, home: Path, rules: Rules) -> None:
    for entry in mirror.iterdir():
        users = home / entry.name
        is_new = not os.path.lexists(users)
        is_rewritten = entry.is_file() and users.is_file() and not (entry.is_symlink() or users.is_symlink())
        if is_new and entry.is_symlink() and entry.readlink() == users:
            continue  # the user has deleted it since
        if (is_new or is_rewritten) and rules.access(users) == "write":
            with suppress(OSError):
                shutil.move(entry, users)
