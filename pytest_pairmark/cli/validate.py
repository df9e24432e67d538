"""Check tasks for free: the file is sound, the tree builds, the checks fail on the base, the solution
solves it, and the checks are not flaky."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from ..agents import CLIS
from ..checks.base_checks import BaseChecks
from ..errors import PairmarkError
from ..grading.cases import cases_of, red_checks
from ..model import Agent, Attempt, CheckResult, Task
from ..proving.trial import Trial, Workbench
from ..proving.validation import TaskValidator, Validation
from ..race.grade import grade
from ..race.spec import AttemptSpec, Submission
from ..selection import TASK_SUFFIXES, folder_of
from ..step.conftests import Conftests
from ..step.hooks import Hooks, explain
from ..step.redactor import Redactor
from ..tasks.lineup import SOLUTION
from ..tasks.loader import Loader
from ..text import one_line, plain, plural
from ..workspace.patch import Patch
from ..workspace.pool import NAMES
from .project import Project

_RUNS = 3
_MARGIN = " " * 7
_MOST_SHOWN = 20  # failing tests of one task


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"`{one_line(text, 40)}` is not a whole number above 0")
    return int(text)


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="task files or folders (default: all)")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show each prompt, and the tests that fail on the base"
    )
    parser.add_argument(
        "--runs", type=positive, default=_RUNS, metavar="N", help=f"of the checks (default: {_RUNS})"
    )


def main(options: Namespace) -> int:
    project = Project.here()
    paths = [Path(path).resolve() for path in options.paths] or project.need_folders()
    loader = Loader(_races_folders(project, paths), CLIS)
    files = list(dict.fromkeys(_files(loader, paths)))
    conftests = Conftests(project.top)
    validator = TaskValidator(Workbench(project.top), options.runs, _grade)

    names: dict[str, Path] = {}
    valid = 0
    for file in files:
        task, found = None, Validation()
        try:
            hooks = conftests.hooks(file.parent)
            task = loader.load(file, hooks.roles())
            _refuse_namesake(task, names)
            validator.validate(task, hooks, found)
            verdict, remarks = "ok", [*task.notes, *found.remarks, *found.hints]
            valid += 1
        except Exception as error:
            verdict, remarks = "FAIL", [explain(error), *found.hints]
        if task and options.verbose:
            remarks += _for_review(task, found.on_base)
        rows = [f"{verdict:5}{os.path.relpath(file)}", *(indent(remark, _MARGIN) for remark in remarks)]
        print(plain(Redactor(task).text("\n".join(rows))), flush=True)
    print(f"{valid} of {plural(len(files), 'task')} valid.")
    return 0 if valid == len(files) else 1


def _grade(trial: Trial, solution: Patch, base: BaseChecks, hooks: Hooks) -> Attempt:
    spec = AttemptSpec(Agent(name=SOLUTION), brief="", tree=NAMES[0], folder=SOLUTION)
    submission = Submission(spec, Attempt(agent=SOLUTION), solution)
    return grade(
        trial.task, submission, base, trial.checker, hooks, reruns=False
    )  # they would hide a flaky test


def _races_folders(project: Project, paths: list[Path]) -> list[Path]:
    """The project's, and the folder of each path that lies outside them."""
    folders = list(project.folders)
    for path in paths:
        folder = path if path.is_dir() else path.parent
        if not folder_of(path, project.folders) and not project.top.is_relative_to(folder):
            folders.append(folder)
    return folders


def _files(loader: Loader, paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise PairmarkError(f"there is no {path}: name a task file or a folder of them")
        inner = [folder for folder in loader.folders if path in folder.parents]
        files = [file for each in inner or [path] for file in loader.task_files(each)]
        if not files:
            raise PairmarkError(
                f"{path} holds no task: a task's name ends in {' or '.join(TASK_SUFFIXES)}, "
                "and does not start with `_` or `.`. Name a task file or a folder of them"
            )
        yield from files


def _refuse_namesake(task: Task, names: dict[str, Path]) -> None:
    other = names.setdefault(task.name, task.path)
    if other != task.path:
        raise PairmarkError(f"{other} has the name `{task.name}` too: give one of them another `name`")


def _for_review(task: Task, on_base: list[CheckResult]) -> list[str]:
    """The prompt, and what a patch has to make pass."""
    heading = "Prompt, marked `review`:" if "review" in task.marks else "Prompt:"
    rows = [heading, indent(task.prompt, "  | ", lambda line: True)]
    for result in red_checks(on_base):
        rows.append(f"Check `{result.name}` fails on the base:")
        failing = [case for case in cases_of([result]) if case.red]
        for case in failing[:_MOST_SHOWN]:
            rows.append(f"  {case.id}\n{indent(case.message.strip(), '      ')}".rstrip())
        if len(failing) > _MOST_SHOWN:
            rows.append(f"  and {len(failing) - _MOST_SHOWN} more")
        if not failing:
            rows.append(indent(result.log.strip() or f"`{result.run}` printed nothing", "  "))
    return [*rows, ""]
