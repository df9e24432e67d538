"""Installed copies of the project itself. One may be newer than the base, and so hold the answer.

A copy that another installed package requires is left alone, because the project's own test tools may
be among those.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..runners.protocol import Read
from ..text import decode
from ..workspace.paths import name_of
from . import ECOSYSTEMS
from .interface import Ecosystem

_NOT_THE_PROJECT = re.compile(r"(^|/)(_*(tests?|fixtures?)_*|testdata|examples?|vendor|node_modules)/")
_MOST_MANIFESTS = 100
# Where an installation, or a manager of several, keeps its packages.
_INSTALLATIONS = ("", "local/", "versions/*/", "envs/*/", "installs/*/*/", "cpython-*/")
_SAFE_IN_A_PATH = re.compile(r"@?\w[\w.~-]{0,200}(/\w[\w.~-]{0,200})*")


@dataclass(frozen=True, eq=False)
class ProjectPackages:
    """The names under which a project may be installed, in each ecosystem that it has a manifest of."""

    names: Mapping[Ecosystem, set[str]]

    @staticmethod
    def of(paths: Collection[str], read: Read) -> "ProjectPackages":
        """From the paths of a base, and a function that gives the content of one."""
        manifests = {each: list(filter(each.is_manifest, paths)) for each in ECOSYSTEMS}
        return ProjectPackages({each: _names(each, own, read) for each, own in manifests.items() if own})

    def copies_in(self, folder: Path) -> Iterator[Path]:
        """Its copies and build caches in a dependency folder, or in an installation of a tool."""
        for ecosystem in ECOSYSTEMS:
            patterns = [top + below for top in _INSTALLATIONS for below in ecosystem.package_folders]
            for each in (folder, *(found for pattern in patterns for found in folder.glob(pattern))):
                yield from ecosystem.copies_in(each, self.names.get(ecosystem, set()))

    def caches(self, home: Path, env: Mapping[str, str]) -> dict[Path, list[Path]]:
        """The download caches that its builds read, each with the project's own copies in it."""
        return {
            cache: list(ecosystem.copies_in_cache(cache, names))
            for ecosystem, names in self.names.items()
            for cache in ecosystem.caches(home, env)
            if cache.is_absolute() and os.access(cache, os.R_OK)
        }


def _names(ecosystem: Ecosystem, manifests: list[str], read: Read) -> set[str]:
    own = [path for path in manifests if not _NOT_THE_PROJECT.search(path)]
    own.sort(key=lambda path: (path.count("/"), path))
    texts = {path: decode(read(path)) for path in own[:_MOST_MANIFESTS]}
    names = set()
    for path, text in texts.items():
        # A manifest that cannot be read names nothing. The checks will show that it is broken.
        with suppress(ValueError, TypeError, AttributeError, LookupError):
            name = ecosystem.package_name(name_of(path), text)
            if _SAFE_IN_A_PATH.fullmatch(name):
                names.add(name)
    return names - ecosystem.required_names(texts.values(), read)
