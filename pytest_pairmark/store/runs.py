"""Finding the runs of a repo."""

import gc
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from ..errors import PairmarkError, did_you_mean
from ..model import Run
from .reading import load_run, read_json
from .writing import STORE, make_folder

LAST = "last"
_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{7}")


def new_id() -> str:
    """An id for a run that starts now. Ids sort by time."""
    now = datetime.now(UTC)
    return f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{secrets.token_hex(2)}"


class Store:
    """The runs of one repo.

    A run's folder is named after its id, but the user may rename it. The run then answers to both names,
    and keeps its id and its place in time.
    """

    def __init__(self, home: Path) -> None:
        self.home = home
        self.root = home / STORE

    def make(self, *parts: str) -> Path:
        """Create a folder in the store, which hides itself from git, and return it."""
        return make_folder(self.root.joinpath(*parts))

    def folder(self, run_id: str) -> Path:
        """The folder that a run has, or that a new run with this id gets."""
        folder = self.root / "runs" / run_id
        if not folder.exists():
            for renamed in self.folders():
                if _id_of(renamed) == run_id:
                    return renamed
        return folder

    def folders(self) -> list[Path]:
        """The folder of every run, readable or not, oldest first. A run comes before its copies."""
        found = [path for path in self.root.glob("runs/*") if path.is_dir()]
        return sorted(found, key=lambda folder: (_id_of(folder), not _ID.fullmatch(folder.name), folder.name))

    def ids(self) -> list[str]:
        """The names of the folders that hold a `run.json`, oldest first."""
        return [folder.name for folder in self.folders() if (folder / "run.json").exists()]

    def find(self, name: str = LAST) -> Path:
        """The folder of the run with this id or folder name, or of the last run. The run is not read."""
        names = self.ids()
        if name == LAST and names:
            return self.folder(names[-1])
        folder = self.folder(name)
        if folder in self.folders():
            return folder
        if not names:
            raise PairmarkError(
                f'there is no run in {self.root}: start one with pairmark "task" or pytest races/'
            )
        raise PairmarkError(f"there is no run `{name}`: {did_you_mean(name, [LAST, *names[-5:]])}")

    def load(self, run_id: str = LAST) -> Run:
        """The run with this id or folder name, or the last one."""
        return load_run(self.find(run_id))

    def readable_runs(self, warn: Callable[[str], object]) -> list[Run]:
        """Every run that can be read, once, oldest first. `warn` is told of each folder that is left out."""
        runs: dict[str, Run] = {}
        with _without_garbage_collection():
            for name in self.ids():
                try:
                    run = load_run(self.folder(name))
                except PairmarkError as error:
                    warn(str(error))
                    continue
                first = runs.setdefault(run.id, run)
                if first is not run:
                    warn(f"{run.folder} is left out, because it is a copy of run {first.folder.name}")
        return list(runs.values())


def _id_of(folder: Path) -> str:
    """The id of the run in a folder. Only a renamed folder is read; if that fails, its id is empty."""
    if _ID.fullmatch(folder.name):
        return folder.name
    try:
        data = read_json(folder / "run.json")
    except (OSError, ValueError):
        return ""
    return str(data.get("id", "")) if isinstance(data, dict) else ""


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the collector. Records hold no cycles, and looking for some would double the time of reading."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
