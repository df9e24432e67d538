"""Race the task files. Takes pytest's arguments, for installs that expose only this command."""

import os
from pathlib import Path

from ..selection import folder_of
from .project import Project
from .session import race_with_pytest


def run(args: list[str]) -> int:
    project = Project.here()
    folders = project.folders if {"-h", "--help"} & {*args} else project.need_folders()
    typed = (Path(os.path.abspath(arg.partition("::")[0])) for arg in args if arg and arg[0] != "-")  # noqa: PTH100
    # What names a file of another kind in a races folder is an option's value, such as a baseline.
    tasks = [path for path in typed if path.suffix.lower() not in (".json", ".html", ".md", ".xml")]
    named = [folder for path in tasks if (folder := folder_of(path, folders))]
    if not named:
        args = [*map(str, folders), *args]
    return race_with_pytest(project, args, [*named, *folders, project.top][0], project.ini)
