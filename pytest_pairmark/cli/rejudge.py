"""Judge stored patches again, into a new run. No agent and no check runs."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

import pytest

from ..errors import PairmarkError
from ..text import some
from .project import Project
from .session import race_with_pytest
from .stored import race_named, run_arguments


def arguments(parser: ArgumentParser) -> None:
    run_arguments(parser)
    parser.add_argument("--judges", metavar="A,B", help="who judges (default: the run's flag, or the task's)")


def main(options: Namespace) -> int:
    project = Project.here()
    run = project.store.load(options.run)
    races = [race for race in ([race_named(run, options.race)] if options.race else run.races) if race.duels]
    if not races:
        raise PairmarkError(f"run {run.id} has no duel to judge: name another with --run")
    files = {race.name: Path(os.path.normpath(project.top / (race.task_file or ""))) for race in races}
    if lost := [file for file in files.values() if not file.is_file()]:
        raise PairmarkError(f"the task file {lost[0]} is gone, and it names the judges: restore it")
    args = [f"{files[races[0].name]}::{races[0].name}"] if options.race else [*map(str, {*files.values()})]
    args = [*sorted(args), f"--pairmark-rejudge={run.id}"]
    if options.judges is not None:
        args.append(f"--pairmark-judges={options.judges}")
    ini = {key: value for key, value in project.race_options.items() if "dirs" in key or "max" in key}
    code, latest = race_with_pytest(project, args, files[races[0].name], ini), project.store.load()
    judged = {race.name for race in latest.races} if latest.rejudged_from == run.id else set()
    if (judged or code == pytest.ExitCode.NO_TESTS_COLLECTED) and (left_out := files.keys() - judged):
        raise PairmarkError(f"not judged: {some(sorted(left_out))}: restore the task's `name` and `repeat`")
    return code
