"""The task files as they are today, and which of them -k, -m and a `skip` mark leave in."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import PurePath

from ..agents import CLIS
from ..errors import OptionError, PairmarkError
from ..model import Race
from ..stats.task_names import is_outdated
from ..tasks.fingerprint import task_fingerprint, task_parts
from ..tasks.loader import Loader
from ..text import one_line
from .project import Project

_DEFAULT_MARKS = "not review"


def add_selection(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-k", dest="keywords", metavar="EXPRESSION", help="only tasks whose names match, as in pytest")
    add("-m", dest="marks", metavar="EXPRESSION", help="only tasks with these marks (default: not review)")


def marks_wanted(options: Namespace) -> str:
    return _DEFAULT_MARKS if options.marks is None else str(options.marks)


class TodaysTasks:
    """Selects tasks as a comparison's pytest session would, without starting one or loading a conftest."""

    def __init__(self, project: Project | None, options: Namespace) -> None:
        self.outlines: dict[str, Race] = {}  # by name
        self.left_out: set[str] = set()  # of the tasks that were asked about
        self.edited: set[str] = set()  # those that were raced with another prompt or base
        self._marks: dict[str, list[str]] = {}
        self._keywords_match = _compiled("-k", options.keywords or "")
        self._marks_match = _compiled("-m", marks_wanted(options))
        if project:
            self._read(project)

    def is_wanted(self, task: str, race: Race) -> bool:
        """Whether a stored race of a task counts. A task whose file is gone has its name, and no marks."""
        marks = self._marks.get(task, [])
        file = self.outlines[task].task_file if task in self.outlines else None
        words = [word.lower() for word in (task, *PurePath(file or "").parts, *marks)]
        wanted = (
            "skip" not in marks
            and self._marks_match(lambda mark, **_: mark in marks)
            and self._keywords_match(lambda part, **_: any(part.lower() in word for word in words))
        )
        if not wanted:
            self.left_out.add(task)
        elif task in self.outlines and is_outdated(race, self.outlines[task]):
            self.edited.add(task)
            return False
        return wanted

    def _read(self, project: Project) -> None:
        loader = Loader(project.folders, CLIS)
        for file in (file for folder in project.folders for file in loader.task_files(folder)):
            try:
                task = loader.load(file, hooked=("agents", "judges"))
                self.outlines[task.name] = Race(
                    id="",
                    task=task.name,
                    task_file=os.path.relpath(file, project.rootdir),
                    task_fingerprint=task_fingerprint(task),
                    task_parts=task_parts(task),
                )
            except (PairmarkError, OSError) as error:
                print(f"pairmark: a task's marks are unknown: {one_line(str(error), 400)}", file=sys.stderr)
            else:
                self._marks[task.name] = list(task.marks)


def _compiled(flag: str, text: str) -> Callable[[Callable[..., bool]], bool]:
    """An expression of pytest's, as a function of the test for one word. An empty one takes everything."""
    if not text.strip():
        return lambda _: True

    from _pytest.mark.expression import Expression  # the public way would collect, and so load conftests

    try:
        return Expression.compile(text).evaluate
    except Exception as error:  # its class differs between versions of pytest
        raise OptionError(
            f"{flag} takes an expression such as 'a and not b', not `{text}`: {error}"
        ) from None
