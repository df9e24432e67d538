"""Finding the folders that the user's tools need, so that a seal can show those and no others.

Only the user's own files are looked at. A tree is never searched: a link or path file that an agent put
there could name anything.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from .policy import SYSTEM, holds, is_within
from .toolchains import Toolchain

_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
# What version managers need, such as which versions the shims on PATH start.
_IN_HOME = (".config/mise", ".local/share/mise", ".tool-versions", ".asdfrc")
_SHARED_IN_HOME = (".cache", ".config", "Library/Application Support", "Library/Caches")
# What installations keep beside their programs that may hold any project's code, or a login.
_NOT_TOOLS = (".git", ".pairmark", "store", "pkgs", "install/cache", "credentials", "credentials.toml")


class Tools:
    """Collects the paths to show."""

    def __init__(
        self,
        toolchain: Toolchain,
        *,
        home: Path,
        closed: Sequence[Path],
        scratch: Path,
        transcripts: Sequence[str],
    ) -> None:
        """Nothing in a `closed` folder is taken for a tool, nor anything in `scratch`, where trees lie.

        `transcripts` are the agent CLIs' folders below `home`. A tool may lie in one, but none is a tool.
        """
        self._toolchain = toolchain
        self._scratch = scratch
        self._home = home.resolve()
        self._closed = closed
        self._too_wide = [scratch, *(self._home / name for name in (*_SHARED_IN_HOME, *transcripts))]
        self._too_wide.append(Path("/opt"))
        self._found: dict[Path, Path] = {}  # each path as it was named, and without links
        self._searched: set[Path] = set()

    @property
    def paths(self) -> list[Path]:
        """What was found, without what another of the paths holds."""
        folders = [*SYSTEM, *self._found.values()]
        return [
            path for path, real in self._found.items() if path != real or not is_within(real.parent, folders)
        ]

    @property
    def folders(self) -> list[Path]:
        """Every folder that was found, without links. Each may have packages installed."""
        return [real for real in dict.fromkeys(self._found.values()) if real.is_dir()]

    def leftovers(self) -> list[Path]:
        """What lies in the folders that were found, and must be covered."""
        inside = (path / name for path in self.folders for name in _NOT_TOOLS)
        return [path for path in inside if os.path.lexists(path)]

    def add_environment(self, env: Mapping[str, str]) -> None:
        """All that PATH and the tools' variables lead to."""
        for folder in _absolute(env.get("PATH", "")):
            self.add_programs(folder)
        for name in self._toolchain.path_variables.split():
            self.add(*_absolute(env.get(name, "")))
        self.add(*(self._home / name for name in _IN_HOME))

    def add(self, *paths: Path) -> None:
        for path in paths:
            if path not in self._found and self._is_fit(path):
                self._found[path] = path.resolve()

    def add_programs(self, folder: Path) -> None:
        """A folder of programs, the installation that it is part of, and those that its links lead to."""
        if folder in self._searched or not self._is_fit(folder):
            return
        self._searched.add(folder)
        real = folder.resolve()
        if holds(real, self._closed):
            return
        self.add(folder, *self._installation(real))
        self.add_needs(real.parent)
        for link in _links_out_of_the_system(real):
            self.add_linked(link)

    def add_needs(self, installation: Path) -> None:
        """What an installation or a dependency folder needs outside itself, such as its interpreter."""
        for show_needs in self._toolchain.show_needs:
            show_needs(self, installation)

    def add_linked(self, link: Path) -> None:
        """The program that a link leads to, with its installation."""
        target = Path(os.path.realpath(link))
        if is_within(target, SYSTEM) or not self._is_fit(target):
            return
        # The path as the link spells it may lead through further links, which the seal needs too.
        if link.is_symlink():
            self.add(Path(os.path.normpath(link.parent / link.readlink())))
        self.add(*self._installation(target.parent))
        # An installer puts a program there with the files that it needs. Elsewhere lie the user's projects.
        installed = str(target).startswith(("/opt/", f"{self._home}/.", f"{self._home}/Library/"))
        if installed:
            self.add(target.parent)
        if target.parent.name in _PROGRAM_FOLDERS:
            self.add_needs(target.parents[1])
            if installed:
                self.add(target.parents[1])

    def _installation(self, programs: Path) -> list[Path]:
        """The folders that the programs in a folder need beside themselves."""
        for folder in (*reversed(programs.parents), programs):
            if folder.name in self._toolchain.installation_names.split():
                return [folder]
        top = programs.parent
        if programs.name not in _PROGRAM_FOLDERS:
            return []
        if holds(top, [*self._too_wide, *self._closed]):
            return [top / "lib"]
        if any(os.path.lexists(top / name) for name in self._toolchain.installation_marks.split()):
            return [top]
        return []

    def _is_fit(self, path: Path) -> bool:
        if not os.access(path, os.R_OK):
            return False
        real = path.resolve()
        is_closed = is_within(real, [*self._closed, self._scratch])
        return not is_closed and not holds(real, self._too_wide)


def _absolute(search_path: str) -> list[Path]:
    return [Path(entry) for entry in search_path.split(os.pathsep) if entry.startswith("/")]


def _links_out_of_the_system(folder: Path) -> Iterable[Path]:
    # The system's folders are large, and do not change during a run.
    return _system_links(folder) if is_within(folder, SYSTEM) else _links(folder)


def _links(folder: Path) -> list[Path]:
    if not folder.is_dir():
        return []
    with os.scandir(folder) as entries:
        links = [entry.path for entry in entries if entry.is_symlink()]
    system = tuple(f"{path}/" for path in SYSTEM)
    return [Path(link) for link in links if not os.path.realpath(link).startswith(system)]


_system_links = cache(_links)
