"""The run folder: `.pairmark/runs/<id>/`."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from ..errors import PairmarkError, did_you_mean
from ..model import FORMAT, Race, Run

STORE = ".pairmark"
REPORT = "report.html"


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
        return
    path = path.resolve() if path.is_symlink() else path
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def new_id() -> str:
    now = datetime.now(UTC)
    return f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{secrets.token_hex(2)}"


class Store:
    """The runs of one repo."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.root = home / STORE

    def make(self, *parts: str) -> Path:
        """Create a folder in the store, which hides itself from git."""
        self.root.mkdir(exist_ok=True)
        if not (self.root / ".gitignore").exists():
            write_whole(self.root / ".gitignore", "*\n")
        folder = self.root.joinpath(*parts)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def folder(self, run_id: str) -> Path:
        return self.root / "runs" / run_id

    def ids(self) -> list[str]:
        """Oldest first."""
        return sorted(path.parent.name for path in self.root.glob("runs/*/run.json"))

    def load(self, run_id: str = "last") -> Run:
        ids = self.ids()
        if not ids:
            raise PairmarkError(
                f'there is no run in {self.root}: start one with pairmark "task" or pytest races/'
            )
        if run_id != "last" and run_id not in ids:
            raise PairmarkError(f"there is no run `{run_id}`: {did_you_mean(run_id, ['last', *ids[-5:]])}")
        return load_run(self.folder(ids[-1] if run_id == "last" else run_id))


def save_race(run_folder: Path, race: Race) -> None:
    assert race.folder
    write_whole(run_folder / race.folder / "race.json", race.model_dump_json(indent=1) + "\n")


def save_run(run: Run) -> None:
    write_whole(run.folder / "run.json", run.model_dump_json(indent=1) + "\n")


def in_order(races: dict[str, Race], planned: list[str]) -> list[Race]:
    place = {race_id: index for index, race_id in enumerate(planned)}
    return sorted(races.values(), key=lambda race: place.get(race.id, len(place)))


def stored_races(run_folder: Path) -> Iterator[Race]:
    """Oldest first, those that a resumed run has repeated included."""
    for path in sorted(run_folder.glob("races/*/race.json")):
        with suppress(ValidationError):  # a power cut can leave an empty file, which must not hide the rest
            yield Race.model_validate_json(path.read_bytes())


@contextmanager
def held(run_folder: Path) -> Iterator[None]:
    """While a session writes to a run, no other may resume or delete it."""
    with (run_folder / ".lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PairmarkError(f"run {run_folder.name} is still under way: wait for it to end") from None
        yield


def load_run(folder: Path) -> Run:
    """Read a run. One that was cut short also gets the races that ended after `run.json` was written."""
    path = folder / "run.json"
    try:
        data = json.loads(path.read_bytes())
        if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
            raise PairmarkError(f"{path} has format {data['format']}: upgrade pytest-pairmark to read it")
        run = Run.model_validate(data).but(folder=folder)
        if run.finished:
            return run
        races = {race.id: race for race in (*run.races, *stored_races(folder))}
        return run.but(races=in_order(races, run.planned))
    except (OSError, ValueError) as error:
        cause = "its fields are not those of a run" if isinstance(error, ValidationError) else error
        raise PairmarkError(f"{path} cannot be read ({cause}): restore it, or name another run") from None
