"""Which checks and setup a commit's task gets, as projects and their manifests come and go in a history."""

from collections.abc import Collection
from pathlib import PurePosixPath

from ..ecosystems import CONVENTIONS
from ..ecosystems.projects import MARKS
from ..model import Check, Task
from ..proving.trial import Trial
from ..proving.unfit import Reason, UnfitTaskError
from ..runners.calls import folders_of_command
from ..workspace.paths import is_below
from ..workspace.template import RepoTemplate


def checks_of_its_time(trial: Trial) -> list[Check]:
    """The checks, less those for a project that the base does not have yet."""
    template = trial.checker.template

    def is_there(check: Check) -> bool:
        folders = folders_of_command(check.run, trial.task.workdir)
        return not check.name.startswith("test:") or {*folders} <= {".", *template.folders}

    return list(filter(is_there, trial.checks))


def setup_of_its_time(task: Task, base: RepoTemplate) -> list[str]:
    """The task's `setup`, after what makes up for a manifest that the base does not have yet."""

    def read_base(name: str) -> bytes | None:
        return base.read(str(PurePosixPath(task.workdir, name)))

    folder = task.repo / task.workdir
    first = [command for each in CONVENTIONS for command in each.setup_before_manifest(folder, read_base)]
    return [*first, *task.setup]


def refuse_unchecked_tests(task: Task, base: RepoTemplate, tests: Collection[str]) -> None:
    """Drop a commit whose tests all belong to projects that no check goes to, such as a frontend."""
    if task.workdir not in (".", *base.folders):
        raise UnfitTaskError(Reason.CANNOT_RUN, f"its base has no {task.workdir}")
    checked = [folders_of_command(check.run, task.workdir)[-1] for check in task.checks or ()] or [
        task.workdir
    ]
    projects = {_project_of(path, base) for path in tests}
    if not projects or "." in (*checked, *projects):
        return
    if not any(is_below(one, [other]) or is_below(other, [one]) for one in projects for other in checked):
        raise UnfitTaskError(Reason.CANNOT_RUN, f"no check runs the tests of {min(projects)}")


def _project_of(path: str, base: RepoTemplate) -> str:
    """The nearest folder above a file in which the base has a manifest."""
    folders = PurePosixPath(path).parents
    return str(next((each for each in folders if any(str(each / name) in base.files for name in MARKS)), "."))
