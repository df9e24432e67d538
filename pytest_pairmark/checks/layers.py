"""What lies over the base for one run of the checks: a patch or a part of it, hidden tests, other files."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ..ecosystems.installs import with_dependencies_kept
from ..workspace.patch import Patch
from ..workspace.paths import clear, copy, discard


class TreeLayer(Protocol):
    """Layers are laid in order. The task's `setup` runs between the two halves."""

    def before_setup(self, top: Path) -> None:
        """Lay what setup should build."""

    def after_setup(self, top: Path) -> None:
        """Lay what setup must not overwrite."""


@dataclass(frozen=True)
class PatchLayer:
    """A patch, less the paths that are `left_out`, which stay as the base has them."""

    patch: Patch
    left_out: Collection[str] = ()
    installs: bool = True  # whether the dependencies that it declares are installed

    def before_setup(self, top: Path) -> None:
        self.patch.lay(top, self._paths() - self.patch.start.touched)
        for path in self.left_out:
            if merged := with_dependencies_kept(self.patch, path):
                clear(top, path).write_bytes(merged)

    def after_setup(self, top: Path) -> None:
        """Where the agent edited what setup had written, the agent's version counts."""
        self.patch.lay(top, self._paths() & self.patch.start.touched)

    def _paths(self) -> set[str]:
        return set(self.patch.paths) - set(self.left_out)


@dataclass(frozen=True)
class FilesLayer:
    """Files by their repo path: a copy of a file, some bytes, or None to remove it."""

    files: Mapping[str, Path | bytes | None]

    def before_setup(self, top: Path) -> None:
        """Setup never sees them."""

    def after_setup(self, top: Path) -> None:
        for path, content in self.files.items():
            if content is None:
                discard(top, path)
            elif isinstance(content, bytes):
                clear(top, path).write_bytes(content)
            else:
                copy(content.resolve() if content.is_file() else content, clear(top, path))
                (top / path).touch()  # a build tool must not take it for older than its output


@dataclass(frozen=True)
class AppendedLayer:
    """Texts for the ends of files, by their repo path."""

    texts: Mapping[str, str]

    def before_setup(self, top: Path) -> None:
        """Setup never sees them."""

    def after_setup(self, top: Path) -> None:
        for path, text in self.texts.items():
            file = top / path
            if file.is_file() and file.resolve().is_relative_to(top.resolve()):
                content = file.read_bytes()
                clear(top, path).write_bytes(content + text.encode())
