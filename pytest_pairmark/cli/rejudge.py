"""Judge stored patches again, into a new run. No agent and no check runs."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

import pytest

from ..errors import PairmarkError
from ..model import Run
from ..text import some
from .flags import add_flags, typed_values
from .project import Project
from .session import Command
from .stored import race_named, run_arguments


def arguments(parser: ArgumentParser) -> None:
    run_arguments(parser)
    add_flags(parser, "rejudge")


def main(options: Namespace) -> int:
    project = Project.here()
    run = project.store.load(options.run)
    files = _task_files(project, run, options.race)
    first_name, first_file = next(iter(files.items()))
    args = [f"{first_file}::{first_name}"] if options.race else sorted(set(map(str, files.values())))
    command = Command(
        project=project,
        typed=typed_values(options) | {"rejudge": run.id},
        project_values=project.values_for("rejudge"),
        flags=options.flags,
    )
    exit_code = command.run_pytest(args, first_file)

    judged = {race.name for race in command.run.races} if command.run else set()
    left_out = files.keys() - judged
    if left_out and (judged or exit_code == pytest.ExitCode.NO_TESTS_COLLECTED):
        raise PairmarkError(f"not judged: {some(sorted(left_out))}: restore the task's `name` and `repeat`")
    return exit_code


def _task_files(project: Project, run: Run, race_name: str | None) -> dict[str, Path]:
    """The task file of each race to judge, by the race's name."""
    races = [race_named(run, race_name)] if race_name else run.races
    files = {}
    for race in races:
        if not race.duels:
            continue
        file = Path(os.path.normpath(project.top / (race.task_file or "")))
        if not file.is_file():
            raise PairmarkError(f"the task file {file} is gone, and it names the judges: restore it")
        files[race.name] = file
    if not files:
        raise PairmarkError(f"run {run.id} has no duel to judge: name another with --run")
    return files
