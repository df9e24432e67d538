"""Check tasks for free: the file is sound, the tree builds, the base is red, the solution solves it,
and the checks are not flaky."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from pathlib import Path

from ..agents import CLIS
from ..engine.hooks import explain
from ..errors import PairmarkError
from ..mining.validator import RUNS, TaskValidator
from ..selection import TASK_SUFFIXES, folder_of
from ..tasks.loader import Loader
from ..text import one_line, plain, plural
from .project import Project


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"`{one_line(text, 40)}` is not a whole number above 0")
    return int(text)


def runs_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--runs", type=positive, default=RUNS, metavar="N", help=f"of the checks (default: {RUNS})"
    )


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="task files or folders (default: all)")
    runs_argument(parser)


def main(options: Namespace) -> int:
    project = Project.here()
    paths = [Path(path).resolve() for path in options.paths] or project.need_folders()
    outside = [
        path if path.is_dir() else path.parent for path in paths if not folder_of(path, project.folders)
    ]
    loader = Loader(
        [*project.folders, *(path for path in outside if not project.top.is_relative_to(path))], CLIS
    )
    validator, files, faulty = (
        TaskValidator(project.top, options.runs),
        list(dict.fromkeys(_files(loader, paths))),
        0,
    )
    names: dict[str, Path] = {}
    for file in files:
        try:
            task = loader.load(file, validator.hooks(file).roles())
            if (other := names.setdefault(task.name, file)) != file:
                raise PairmarkError(
                    f"{other} has the name `{task.name}` too: give one of them another `name`"
                )
            verdict, remarks = "ok", [*task.notes, *validator.validate(task)]
        except Exception as error:
            verdict, remarks, faulty = "FAIL", explain(error).splitlines(), faulty + 1
        print(plain(f"{verdict:5}{os.path.relpath(file)}"), *map(plain, remarks), sep="\n       ", flush=True)
    print(f"{len(files) - faulty} of {plural(len(files), 'task')} valid.")
    return 1 if faulty else 0


def _files(loader: Loader, paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise PairmarkError(f"there is no {path}: name a task file or a folder of them")
        inner = [folder for folder in loader.folders if path in folder.parents]
        if not (files := [file for each in inner or [path] for file in loader.task_files(each)]):
            raise PairmarkError(f"{path} holds no task: a task's name ends in {' or '.join(TASK_SUFFIXES)}")
        yield from files
