"""Race the task files. Takes pytest's arguments, for installs that expose only this command."""

import os
from pathlib import Path

from .project import Project
from .session import as_pytest_reads, race_with_pytest


def run(args: list[str]) -> int:
    project = Project.here()
    parsed = as_pytest_reads(project, args)
    paths = [Path(os.path.normpath(Path.cwd() / arg.partition("::")[0])) for arg in parsed.file_or_dir]
    if {"-h", "--help"} & {*args}:
        paths = [project.top]
    elif not paths or paths == [project.top]:
        paths = _task_files(project, parsed.pairmark_resume) or project.need_folders()
        args = [*map(str, paths), *(arg for arg in args if arg not in parsed.file_or_dir)]
    is_one_off = paths[0].is_relative_to(project.store.root)
    return race_with_pytest(project, args, paths[0], project.race_options if is_one_off else project.ini)


def _task_files(project: Project, resumed: str | None) -> list[Path]:
    planned = project.store.load(resumed).planned if resumed else []
    files = dict.fromkeys(project.rootdir / race_id.partition("::")[0] for race_id in planned)
    return [file for file in files if file.is_file()]
