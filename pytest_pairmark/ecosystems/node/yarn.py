"""Yarn's Plug'n'Play, which has no node_modules: a map says where each package lies, by relative paths."""

import os
import re
from collections.abc import Callable
from pathlib import Path

PACKAGE_MAPS = (".pnp.cjs", ".pnp.data.json")
# What `yarn install` leaves beside yarn.lock. A project may track any of it, or ignore it.
INSTALLED = (
    *PACKAGE_MAPS,
    ".pnp.loader.mjs",
    ".yarn/cache",
    ".yarn/install-state.gz",
    ".yarn/plugins",
    ".yarn/releases",
    ".yarn/unplugged",
)

_LOCATION = re.compile(r'(?<="packageLocation": ")[^"]+')
# A package with peer dependencies has a made-up path: go up `steps` from `base`, then follow `rest`.
_VIRTUAL = re.compile(r"(?P<base>.*)/__virtual__/(?P<name>[^/]+)/(?P<steps>\d+)/(?P<rest>.*)")


def moved(package_map: str, old: Path, new: Path, relocate: Callable[[str], str]) -> str:
    """The map of the project at `old`, for its copy at `new`. `relocate` moves an absolute path."""

    def rewrite(found: re.Match[str]) -> str:
        location = found[0]
        target = relocate(_target(location, old))
        if target == _target(location, new):
            return location
        virtual = _VIRTUAL.fullmatch(location)
        if not virtual:
            return f"{os.path.relpath(target, new)}/"
        parts = Path(os.path.relpath(target, new / virtual["base"])).parts
        steps = parts.count("..")
        return f"{virtual['base']}/__virtual__/{virtual['name']}/{steps}/{'/'.join(parts[steps:])}/"

    return _LOCATION.sub(rewrite, package_map)


def caches_outside(package_map: str, project: Path, repo: Path) -> set[Path]:
    """The folders outside the repo, such as Yarn's global cache, whose archives a project's map names."""
    caches = set()
    for location in _LOCATION.findall(package_map):
        archive, is_in_archive, _ = _target(location, project).partition(".zip/")
        if is_in_archive and not archive.startswith(f"{repo}/"):
            caches.add(Path(archive).parent)
    return caches


def _target(location: str, project: Path) -> str:
    """The absolute path that a location stands for."""
    if virtual := _VIRTUAL.fullmatch(location):
        location = f"{virtual['base']}/{'../' * int(virtual['steps'])}{virtual['rest']}"
    return os.path.normpath(project / location)
