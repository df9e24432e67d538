"""Race the task files. Takes pytest's arguments, for installs that expose only this command."""

import os
from dataclasses import replace
from pathlib import Path

from .project import Project, overridden
from .session import Command, as_pytest_reads


def run(args: list[str]) -> int:
    """Run pytest on the task files that `args` name, or else on all of them, and return its exit code."""
    project = Project.here()
    parsed = as_pytest_reads(project, args)
    project = replace(project, typed=overridden(parsed.override_ini or ()))
    paths = [_path_of(argument) for argument in parsed.file_or_dir]
    if "-h" in args or "--help" in args:
        paths = [project.top]
    elif not paths or paths == [project.top]:
        paths = _task_files_of_run(project, parsed.pairmark_resume) or project.need_folders()
        options = [argument for argument in args if argument not in parsed.file_or_dir]
        args = [*map(str, paths), *options]
    is_one_off = paths[0].is_relative_to(project.store.root)
    values = project.values_for("task" if is_one_off else "run")
    return Command(project=project, project_values=values).run_pytest(args, paths[0])


def _path_of(argument: str) -> Path:
    """The full path in a path or a node id."""
    return Path(os.path.normpath(Path.cwd() / argument.partition("::")[0]))


def _task_files_of_run(project: Project, run_id: str | None) -> list[Path]:
    """The task files, of those that still exist, that a run was to race."""
    if not run_id:
        return []
    planned = project.store.load(run_id).planned
    files = dict.fromkeys(project.rootdir / race_id.partition("::")[0] for race_id in planned)
    return [file for file in files if file.is_file()]
