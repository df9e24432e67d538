"""Keeping Cargo's output in the tree. In a shared folder, it would take a rival's build for its own."""

import os
import tomllib
from pathlib import Path

from ...model import Task
from ...text import decode
from ...workspace.paths import name_of
from ...workspace.template import RepoTemplate

_VARIABLES = {"target-dir": "CARGO_TARGET_DIR", "build-dir": "CARGO_BUILD_BUILD_DIR"}
_CONFIG_NAMES = ("config.toml", "config")


def output_folders(task: Task, template: RepoTemplate) -> dict[str, str]:
    """The variables that override a setting which sends output out of the repo, with a folder in it."""
    if not any(name_of(path) == "Cargo.toml" for path in template.files):
        return {}
    workdir = task.repo / task.workdir
    homes = [folder / ".cargo" for folder in (workdir, *workdir.parents)]
    homes.append(Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo"))
    overridden = {}
    for home in homes:
        for key, folder in _output_settings(home, task.repo, template):
            stays_in_repo = not Path(folder).is_absolute() and "{" not in folder
            stays_in_repo &= Path(os.path.normpath(home.parent / folder)).is_relative_to(task.repo)
            if not (stays_in_repo and home.is_relative_to(task.repo)):
                overridden[_VARIABLES[key]] = str(workdir / "target")
    return overridden


def _output_settings(home: Path, repo: Path, template: RepoTemplate) -> list[tuple[str, str]]:
    """The output folders that the files in one `.cargo` folder set. In the repo, the base's files count."""
    settings = []
    for name in _CONFIG_NAMES:
        file = home / name
        content = template.read(file.relative_to(repo).as_posix()) if file.is_relative_to(repo) else None
        try:
            build = tomllib.loads(decode(content or file.read_bytes())).get("build", {})
        except (OSError, tomllib.TOMLDecodeError):
            continue  # Cargo itself reports a file that is broken
        settings += [(key, str(build[key])) for key in _VARIABLES if key in build]
    return settings
