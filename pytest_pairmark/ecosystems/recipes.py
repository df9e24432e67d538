"""How the dependencies that a commit declares are installed from nothing, by the project's own manager."""

import posixpath
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path, PurePosixPath

from ..errors import PairmarkError
from ..workspace.dependencies import Installed
from ..workspace.git import Entry
from ..workspace.paths import is_below

# In a workspace's root and in the cache alike, the project's folder has this name.
TREE = "tree"


class InstallError(PairmarkError):
    """The dependencies of a commit cannot be installed."""


@dataclass(frozen=True)
class Declared:
    """What a commit says of its dependencies. Paths go from the top of the repo, which is `.`."""

    files: Mapping[str, Entry]  # of the base
    texts: Mapping[str, str]  # of the files that package managers read
    start: str  # the folder from which to look upward for the project
    today: Installed  # what the checkout has

    @property
    def upward(self) -> list[str]:
        start = PurePosixPath(self.start)
        return [str(folder) for folder in (start, *start.parents)]

    def text(self, folder: str, name: str) -> str | None:
        return self.texts.get(joined(folder, name))

    def has(self, folder: str, *names: str) -> bool:
        return any(joined(folder, name) in self.texts for name in names)

    def below(self, folder: str) -> dict[str, str]:
        """The texts in a folder and below it."""
        return {path: text for path, text in self.texts.items() if folder == "." or is_below(path, [folder])}

    def contents(self, places: Iterable[str]) -> dict[str, str]:
        """The id of each file at or below some places. An install may hold copies of them."""
        wanted = set(places)
        return {path: entry.oid for path, entry in self.files.items() if is_below(path, wanted)}


class Recipe(ABC):
    """The install of one project. It leaves its results in a root folder, which holds the `TREE`."""

    folder: str  # where its commands run
    is_locked: bool  # if so, the day makes no difference
    inputs: object  # as JSON, all that the result depends on apart from the day

    @abstractmethod
    def attempts(self, day: date) -> list[str]:
        """Shell commands, of which the first that works counts. They find the root in `$ROOT`."""

    @abstractmethod
    def results(self, root: Path) -> list[Path]:
        """What is worth keeping of a finished install."""

    @abstractmethod
    def installed(self, root: Path) -> Installed:
        """What trees get from a root that holds the results."""

    def programs(self, day: date) -> Sequence[Path]:
        """The folders of programs that the commands need, beside those on PATH."""
        return ()

    def prepare(self, root: Path) -> None:  # noqa: B027 (optional)
        """Change the tree before the commands run."""

    def finish(self, root: Path) -> None:  # noqa: B027 (optional)
        """Change the results once a command has worked."""


def joined(folder: str, name: str) -> str:
    return posixpath.normpath(f"{folder}/{name}")


def end_of(day: date) -> str:
    """The day's last second, as package managers take it."""
    return f"{day}T23:59:59Z"


def minutes_since(day: date) -> int:
    """For the managers that take the least age of a release, and no date."""
    return max(0, int((datetime.now(UTC) - datetime.combine(day, time.max, UTC)).total_seconds() // 60))


def require(manager: str) -> None:
    """No other manager stands in: it might take a private package's name from a public index."""
    if not shutil.which(manager):
        raise InstallError(f"the commit's dependencies need {manager}: put it on PATH")
