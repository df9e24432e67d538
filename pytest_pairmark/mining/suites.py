"""Which checks a commit's task gets in a repo of several projects, which come and go in its history."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from ..ecosystems.projects import MARKS
from ..model import Check
from ..proving.trial import Trial
from ..proving.unfit import Reason, UnfitTaskError
from ..runners.calls import folders_of_command
from ..workspace.paths import is_below


def checks_of_its_time(trial: Trial) -> list[Check]:
    """The checks, less those for a project that the base does not have yet."""
    template = trial.checker.template

    def is_there(check: Check) -> bool:
        folders = folders_of_command(check.run, trial.task.workdir)
        return not check.name.startswith("test:") or {*folders} <= {".", *template.folders}

    return list(filter(is_there, trial.checks))


def refuse_unchecked_tests(trial: Trial, tests: Sequence[str]) -> None:
    """Drop a commit whose tests all belong to projects that no check goes to, such as a frontend."""
    checked = [folders_of_command(check.run, trial.task.workdir)[-1] for check in trial.checks]
    projects = {_project_of(path, trial) for path in tests}
    if not projects or "." in (*checked, *projects):
        return
    if not any(is_below(one, [other]) or is_below(other, [one]) for one in projects for other in checked):
        raise UnfitTaskError(Reason.CANNOT_RUN, f"no check runs the tests of {min(projects)}")


def _project_of(path: str, trial: Trial) -> str:
    """The nearest folder above a file in which the base has a manifest."""
    files = trial.checker.template.files
    folders = PurePosixPath(path).parents
    return str(next((each for each in folders if any(str(each / name) in files for name in MARKS)), "."))
