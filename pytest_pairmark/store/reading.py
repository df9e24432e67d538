"""Reading a stored run. Whatever these functions return is whole, so no later code need doubt it."""

import codecs
import shlex
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import from_json

from ..errors import PairmarkError
from ..model import FORMAT, PaidCall, Race, Run
from ..text import one_line
from .consistency import check_figures, check_race, check_run
from .upgrade import refuse_later_format, upgrade_race, upgrade_run
from .writing import LEDGER


class DamagedRunError(PairmarkError):
    """A `run.json` is cut short, or says what no run would."""

    def __init__(self, path: Path, cause: str) -> None:
        removal = shlex.join(["pairmark", "clean", "--run", path.parent.name, "--runs"])
        super().__init__(
            f"{path} cannot be read ({cause}): restore it, name another run, or remove it with `{removal}`"
        )


def load_run(folder: Path) -> Run:
    """Read a run. One that was cut short also gets the races that ended after `run.json` was written."""
    path = folder / "run.json"
    try:
        data = read_json(path)
        refuse_later_format(path, data, FORMAT)
        run = Run.model_validate(data).but(folder=folder)
        check_run(run)
        return upgrade_run(run if run.finished else _with_later_work(run))
    except (OSError, ValueError) as error:
        raise DamagedRunError(path, _cause(error)) from None


def _with_later_work(run: Run) -> Run:
    """Add the races and the calls that started or ended after `run.json` was written."""
    races = {race.id: race for race in (*run.races, *stored_races(run.folder))}
    run = run.but(races=in_order(races, run.planned))
    path = run.folder / LEDGER
    if not path.is_file():
        return run
    calls = {call.number: call for call in run.ledger}
    for line in path.read_bytes().splitlines():
        try:
            call = PaidCall.model_validate_json(line)
            check_figures(call)
        except ValueError:
            continue  # a crash can leave half a line
        calls[call.number] = call
    return run.but(ledger=list(calls.values()))


def stored_races(run_folder: Path) -> Iterator[Race]:
    """The races that have a readable `race.json`, oldest first, those that a resume repeated included."""
    for path in sorted(run_folder.glob("races/*/race.json")):
        try:
            race = upgrade_race(Race.model_validate(read_json(path)))
            check_race(race)
        except (OSError, ValueError):
            continue  # a power cut can leave an empty file, which must not hide the rest
        yield race


def in_order(races: dict[str, Race], planned: list[str]) -> list[Race]:
    """The races in the order of the planned ids. Any others come last."""
    place = {race_id: index for index, race_id in enumerate(planned)}
    return sorted(races.values(), key=lambda race: place.get(race.id, len(place)))


def read_json(path: Path) -> object:
    """A file's JSON value. Raise ValueError for bad syntax, NaN or endless nesting."""
    return from_json(path.read_bytes().removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)


def _cause(error: OSError | ValueError) -> str:
    """What is wrong with the file, in a few words."""
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the top"
        return one_line(f"its fields are not those of a run; at {field}: {first['msg']}")
    return one_line(str(error))
