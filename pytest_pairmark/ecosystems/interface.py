"""What an ecosystem tells pairmark. It overrides only what applies to it."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from ..runners.protocol import Read
from ..sandbox.toolchains import Toolchain
from .conventions import Conventions


class Ecosystem:
    """A language with its package managers and build tools."""

    name: str
    suffixes: tuple[str, ...]  # of its source files
    manifests: tuple[str, ...]  # how the paths end, with a slash in front, of the files that name a package
    toolchain = Toolchain()
    conventions = Conventions()
    package_folders: tuple[str, ...] = ()  # globs for where an installation of its tools keeps packages

    # What a seal shows and hides

    def is_manifest(self, path: str) -> bool:
        return f"/{path}".endswith(self.manifests)

    def package_name(self, manifest: str, text: str) -> str:
        """The name that a manifest gives its package. It may raise an error if there is none."""
        raise NotImplementedError

    def required_names(self, manifests: Iterable[str], read: Read) -> set[str]:
        """The packages that the project takes from elsewhere, given the texts of its manifests."""
        return set()

    def is_dependency_folder(self, folder: Path) -> bool:
        """Whether a package manager installs into this folder."""
        return False

    def linked_from(self, folder: Path) -> Iterable[Path]:
        """The folders elsewhere that a dependency folder needs."""
        return ()

    def copies_in(self, folder: Path, names: Collection[str]) -> Iterable[Path]:
        """The copies of these packages, and the build caches, in a folder that may hold packages."""
        return ()

    def caches(self, home: Path, env: Mapping[str, str]) -> Iterable[Path]:
        """The folders outside a tree from which builds read their dependencies."""
        return ()

    def copies_in_cache(self, cache: Path, names: Collection[str]) -> Iterable[Path]:
        """The downloads of these packages in one of `caches`."""
        return ()
