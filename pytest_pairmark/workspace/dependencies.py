"""What a tree needs beside its files: `node_modules`, a Python environment and the task's `carry`."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import PairmarkError
from ..model import Task
from .paths import inside, is_below
from .python import Python, environments_in, find_python
from .relocate import Relocation
from .template import RepoTemplate

BESIDE_THE_TREE = "../venv"
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "MYPYPATH")


@dataclass(frozen=True)
class Dependencies:
    copies: dict[str, Path] = field(default_factory=dict)  # by their place, from the top of the tree
    origins: dict[Path, str] = field(default_factory=dict)  # folders whose path the copies may hold
    python: Python | None = None

    @staticmethod
    def of(task: Task, template: RepoTemplate, scratch: Path) -> "Dependencies":
        repo = task.repo
        places = [f"{folder}node_modules" for folder in ("", *(f"{name}/" for name in template.folders))]
        places = [place for place in places if os.path.isdir(f"{repo}/{place}")]  # noqa: PTH112 (one a folder)
        places += environments_in(task, template)
        copies: dict[str, Path] = {}
        for place in sorted({*places, *_carried(task)}):
            if place not in template.files and place not in template.folders and not is_below(place, copies):
                copies[place] = (repo / place).resolve()
        copies |= _carried_among_tracked(task, template, copies)
        python = find_python(task, template, scratch)
        if python and python.folder not in copies.values():
            copies[BESIDE_THE_TREE] = python.folder
        elsewhere = {origin: place for place, origin in copies.items() if origin != repo / place}
        return Dependencies(copies, {repo: ".", **elsewhere}, python)

    def relocation(self, tree: Path) -> Relocation:
        return Relocation(
            {origin: Path(os.path.normpath(tree / place)) for origin, place in self.origins.items()}
        )

    def environment(self, tree: Path) -> dict[str, str | None]:
        relocation = self.relocation(tree)
        env: dict[str, str | None] = {"GIT_CEILING_DIRECTORIES": str(tree.parent)}
        searched = {name: os.environ[name].split(os.pathsep) for name in _SEARCH_PATHS if name in os.environ}
        for name, folders in searched.items():
            moved = ((relocation.text(folder), folder) for folder in folders)
            searched[name] = [new if Path(new).exists() else old for new, old in moved]
        if self.python:
            venv = relocation.text(str(self.python.folder))
            searched["PATH"] = [f"{venv}/bin", *searched.get("PATH", []), *self.python.programs]
            env |= {"VIRTUAL_ENV": venv, "UV_PROJECT_ENVIRONMENT": venv}
        return env | {name: os.pathsep.join(folders) for name, folders in searched.items()}


def _carried(task: Task) -> list[str]:
    found = []
    for wanted in task.carry:
        matches = [task.repo / wanted] if (task.repo / wanted).exists() else list(task.repo.glob(wanted))
        if not matches:
            raise PairmarkError(
                f"`carry: {wanted}` is not in {task.repo}: create it, or take it out of {task.path}"
            )
        found += inside(task.repo, matches)
    return found


def _carried_among_tracked(task: Task, template: RepoTemplate, copies: dict[str, Path]) -> dict[str, Path]:
    """The untracked contents of carried folders that git also has files in, such as a .gitkeep."""
    pending, found = [place for place in _carried(task) if place in template.folders], {}
    while pending:
        for place in inside(task.repo, (task.repo / pending.pop()).iterdir()):
            if place in template.folders:
                pending.append(place)
            elif place not in template.files and place not in copies:
                found[place] = (task.repo / place).resolve()
    return found
