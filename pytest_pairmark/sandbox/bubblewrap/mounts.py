"""The file system of a seal: only what the policy lists, or the machine less what the policy hides."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from .. import files
from ..interface import Backend
from ..policy import SYSTEM, Policy, is_within

_MOST_LINKS = 40
_EMPTY_FOLDER = ("--tmpfs",)

Kind = Literal["shown", "writable", "private", "covered", "link"]
_VISIBLE = ("shown", "writable")  # the kinds that show the machine's own files


@dataclass(frozen=True)
class Mount:
    kind: Kind
    options: tuple[str | Path, ...]  # of bubblewrap, without the target
    source: Path | None = None  # the folder of the machine that takes its changes


class Mounts:
    """The mounts of one sealed process, by target."""

    def __init__(self, policy: Policy, env: Mapping[str, str], state: Path, backend: Backend) -> None:
        self._state = state
        self._backend = backend
        self._mounts: dict[Path, Mount] = {}
        self._links: dict[Path, Path] = {}
        self._resolved: dict[Path, Path] = {}
        self._checkouts = policy.checkouts
        if policy.keeps_machine:
            self._start_from_the_machine(policy)
        else:
            self._start_from_nothing(policy, env)
        for link, target in self._links.items():
            if self._kind_at(link) not in _VISIBLE and link not in self._mounts:
                self._mounts[link] = Mount("link", ("--symlink", target))

    def _start_from_the_machine(self, policy: Policy) -> None:
        """The nearest of the policy's paths decides. Where one is in two lists, the later list does."""
        self._mounts[Path("/")] = Mount("writable", ("--dev-bind", "/"))
        steps = [
            *((path, self._protect) for path in policy.checkouts),
            *((path, self._cover) for path in policy.hidden),
            *((path, self._show) for path in (*policy.tools, *policy.exposed)),
            *((path, self._cover) for path in policy.answers),
        ]
        for path, lay in sorted(steps, key=lambda step: len(self._real(step[0]).parts)):
            lay(path)
        self._mounts[policy.root] = Mount("writable", ("--bind", policy.root), policy.root)

    def _start_from_nothing(self, policy: Policy, env: Mapping[str, str]) -> None:
        for folder in _private_folders(policy, env):
            real = self._real(folder)
            if real != Path("/") and not real.is_relative_to(policy.root):
                kept = self._kept("private", real)
                self._mounts[real] = Mount("private", ("--bind", kept), kept)
        self._mounts[policy.root] = Mount("writable", ("--bind", policy.root), policy.root)
        for place, origin in policy.overlays.items():
            self._overlay(place, origin)
        for folder in policy.read_only:
            self._mounts[folder] = Mount("shown", ("--ro-bind", folder))

        # resolv.conf is often a link into /run.
        tools = self._outermost_first([*SYSTEM, Path("/etc/resolv.conf"), *policy.tools])
        for path in tools:
            self._show(path)
        for folder in policy.caches:
            self._layer(folder, lasting=not policy.shared)
        for folder in policy.profile.folders:
            self._layer(folder, lasting=False)
        for path in self._outermost_first(policy.hidden):
            self._cover(path)
        for path in policy.checkouts:
            # Without this, an edit by the checkout's path would seem to work, and be in no patch.
            if self._kind_at(path) in (None, "private"):
                self._mounts.setdefault(path, Mount("covered", _EMPTY_FOLDER))
        # A tool that was visible already may lie deeper in a folder that has been covered since.
        for path in tools:
            if self._real(path) not in self._mounts:
                self._show(path)
        for path in self._outermost_first(policy.exposed):
            self._show(path)

    def arguments(self) -> list[str]:
        """Bubblewrap's options. A folder is mounted before what lies in it."""
        arguments: list[str | Path] = []
        for target in sorted(self._mounts, key=lambda path: len(path.parts)):
            arguments += [*self._mounts[target].options, target]
        for target, mount in self._mounts.items():
            if mount.options == _EMPTY_FOLDER and is_within(target, self._checkouts):
                arguments += ["--remount-ro", target]
        return [str(argument) for argument in arguments]

    def withholds(self, path: Path) -> bool:
        """Whether the seal has neither the machine's `path`, nor a folder of its own there."""
        real = path.resolve()
        leads_to_a_mount = any(real in target.parents for target in self._mounts)
        is_private = real in self._mounts and self._mounts[real].kind == "private"
        return not (self._kind_at(real) in _VISIBLE or is_private or leads_to_a_mount)

    def private_place(self, path: Path) -> tuple[Path, Path] | None:
        """Where a folder of the seal lies on the machine: a private folder, and the path below that."""
        path = path.resolve()
        target = self._nearest(path)
        if target is None:
            return None
        mount = self._mounts[target]
        if mount.kind != "private" or mount.source is None:
            return None
        return mount.source, path.relative_to(target)

    @contextmanager
    def cleared(self) -> Iterator[None]:
        """Clear the mount points in private folders before and after a process.

        Before it, of links that an earlier process left: up to version 0.11, bubblewrap would follow them
        out of the seal. After it, of the empty files that bubblewrap made, which the next would come across.
        """
        self._clear()
        yield
        with suppress(OSError):  # the process may have closed a folder, and its work must not be lost
            self._clear()

    def _clear(self) -> None:
        places = {parent: self.private_place(parent) for parent in {each.parent for each in self._mounts}}
        for target in self._mounts:
            place = places[target.parent]
            if place is not None:
                with files.opened(*place) as folder:
                    files.remove(folder, target.name)

    def _show(self, path: Path) -> None:
        real = self._real(path)
        if self._kind_at(real) not in _VISIBLE and os.path.exists(real):  # noqa: PTH110 (never raises)
            self._mounts[real] = Mount("shown", ("--ro-bind", real))

    def _protect(self, real: Path) -> None:
        if self._kind_at(real) == "writable" and real.exists():
            self._mounts[real] = Mount("shown", ("--ro-bind", real))

    def _cover(self, path: Path) -> None:
        real = self._real(path)
        if self._kind_at(real) not in _VISIBLE or not os.path.exists(real):  # noqa: PTH110 (never raises)
            return
        if real.is_dir():
            self._mounts[real] = Mount("covered", _EMPTY_FOLDER)
        else:
            empty = self._state / "empty"
            empty.touch()
            self._mounts[real] = Mount("covered", ("--ro-bind", empty))

    def _layer(self, folder: Path, lasting: bool) -> None:
        """Show a folder, and let the seal write over it where that can be done."""
        real = self._real(folder)
        if not (real.is_dir() and self._backend.overlays) or _has_mounts_below(real):
            self._show(real)
        elif lasting:
            upper, work = self._kept("upper", real), self._kept("work", real)
            self._mounts[real] = Mount("shown", ("--overlay-src", real, "--overlay", upper, work))
        else:
            self._mounts[real] = Mount("shown", ("--overlay-src", real, "--tmp-overlay"))

    def _overlay(self, place: Path, origin: Path) -> None:
        """Put the user's dependencies under the tree's own folder, which takes every change."""
        if place.resolve() != place or not place.is_dir():
            return  # an earlier process, or a patch, has moved it
        work = self._kept("work", place)
        self._mounts[place] = Mount("writable", ("--overlay-src", origin, "--overlay", place, work))

    def _kept(self, purpose: str, path: Path) -> Path:
        """A folder in the state that belongs to `path`."""
        folder = self._state / f"{purpose}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
        folder.mkdir(exist_ok=True)
        folder.chmod(0o700)  # an earlier process may have closed it
        return folder

    def _real(self, path: Path) -> Path:
        """The path without links. The links are noted, so that the path works in the seal as it is."""
        if path not in self._resolved:
            real = self._resolved[path] = Path(os.path.realpath(path))
            if real != path:
                self._links.update(_links_on_the_way(path))
        return self._resolved[path]

    def _outermost_first(self, paths: Iterable[Path]) -> list[Path]:
        return sorted(paths, key=lambda path: len(self._real(path).parts))

    def _nearest(self, path: Path) -> Path | None:
        """The target of the mount that `path` lies on."""
        while path not in self._mounts:
            if not path.name:
                return None
            path = path.parent
        return path

    def _kind_at(self, path: Path) -> Kind | None:
        target = self._nearest(path)
        return self._mounts[target].kind if target else None


def _private_folders(policy: Policy, env: Mapping[str, str]) -> list[Path]:
    """The folders that start empty. The root's parent holds every rival's tree."""
    named = [Path(env[name]) for name in ("HOME", "TMPDIR") if env.get(name, "").startswith("/")]
    return [Path("/tmp"), Path("/var/tmp"), policy.root.parent, *named, *policy.profile.homes]


def _links_on_the_way(path: Path) -> Iterator[tuple[Path, Path]]:
    """Each link that is followed to reach `path`, with what it holds."""
    reached, pending = Path("/"), list(path.parts[1:])
    followed = 0
    while pending and followed < _MOST_LINKS:
        reached = Path(os.path.normpath(reached / pending.pop(0)))
        if os.path.islink(reached):  # noqa: PTH114 (never raises)
            target = reached.readlink()
            yield reached, target
            followed += 1
            pending[:0] = (reached.parent / target).parts[1:]
            reached = Path("/")


def _has_mounts_below(folder: Path) -> bool:
    """The kernel refuses an overlay on such a folder."""
    points = [Path(partition.mountpoint) for partition in psutil.disk_partitions(all=True)]
    return any(point != folder and point.is_relative_to(folder) for point in points)
