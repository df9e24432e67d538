"""Choosing a stored run and race."""

import gc
import sys
from argparse import ArgumentParser
from pathlib import Path

from ..errors import PairmarkError, did_you_mean
from ..model import Race, Run
from ..selection import git_top
from ..store import STORE, Store
from ..text import plain, some


def store_here() -> Store:
    """The store of the repo that the command is typed in, or else the nearest one above."""
    here = Path.cwd()
    top = git_top(here)
    if top:
        return Store(top)
    for folder in (here, *here.parents):
        if (folder / STORE).is_dir():
            return Store(folder)
    return Store(here)


def all_runs() -> list[Run]:
    """Every run that can be read, oldest first. Standard error says which are left out."""
    gc.disable()  # they stay until the command ends, and scanning them again and again would be slow
    return store_here().readable_runs(lambda warning: print(f"pairmark: {plain(warning)}", file=sys.stderr))


def run_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--run", default="last", metavar="ID", help="a run's id (default: the last)")
    parser.add_argument(
        "--race", metavar="NAME", help="a race's name or a unique part of it, where the run has several"
    )


def race_named(run: Run, name: str | None) -> Race:
    """The race with this name or id, or the only one whose name holds it. With no name, the only race."""
    names = [race.name for race in run.races]
    if not names:
        raise PairmarkError(f"run {run.id} has no finished race: name another with --run")
    if name is None:
        if len(names) > 1:
            raise PairmarkError(f"run {run.id} has several races: add --race with one of {some(names, 12)}")
        return run.races[0]
    for race in run.races:
        if name in (race.name, race.id):
            return race
    matches = [race for race in run.races if name in race.name]
    if not matches:
        matches = [race for race in run.races if name.casefold() in race.name.casefold()]
    if not matches:
        raise PairmarkError(f"run {run.id} has no race `{name}`: {did_you_mean(name, names)}")
    if len(matches) > 1:
        listed = some([race.name for race in matches], 12)
        raise PairmarkError(f"`{name}` is a part of several races' names: give --race one of {listed}")
    return matches[0]
