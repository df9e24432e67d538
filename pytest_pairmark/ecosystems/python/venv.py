"""The Python environment that a project's trees get.

The project's own environment is copied. Any other Python is borrowed through a thin environment on
top of it, so that an agent's `pip install` still lands in the tree and not with the user.
"""

import json
import os
import posixpath
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from ... import process
from ...errors import PairmarkError
from ...model import Task
from ...selection import STANDALONE
from ...text import one_line
from ...workspace import source
from ...workspace.dependencies import Installed
from ...workspace.paths import inside, is_below, name_of, parent_of
from ...workspace.template import RepoTemplate
from ..interface import FirstLook

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_PATH_FILES = ("*.pth", "*.egg-link", "_*editable*.py")
_LARGEST_SCRIPT = 4096
_DESCRIBE = """
import importlib.util, json, os, site, sys, sysconfig
sites = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
print(json.dumps({
    "executable": os.path.realpath(sys._base_executable),
    "version": "%d.%d" % sys.version_info[:2],
    "library": sysconfig.get_path("purelib", "posix_prefix", {"base": "."}),
    "programs": sysconfig.get_path("scripts"),
    "sites": [folder for folder in sys.path if folder in sites],
    "has_pytest": importlib.util.find_spec("pytest") is not None,
}))
"""


@dataclass(frozen=True)
class _Interpreter:
    executable: str
    version: str
    library: str
    programs: str
    sites: list[str]
    has_pytest: bool


def find_installed(task: Task, template: RepoTemplate, once: FirstLook) -> Installed:
    """The untracked virtual environments of the checkout, and the one that the task's commands use."""
    upward = [task.workdir, *map(str, Path(task.workdir).parents)]
    projects = sorted(parent_of(path) for path in template.files if path.endswith(MANIFESTS))
    folders = dict.fromkeys(task.repo / name for name in (*upward, *projects))
    found = [venv for folder in folders for venv in once(_environments_in, folder)]
    untracked = tuple(
        venv for venv in found if venv.relative_to(task.repo).as_posix() not in template.folders
    )
    installed = Installed(places=inside(task.repo, untracked), package_record="*.dist-info")

    venv = once(
        _own_environment, task.repo, task.repo / _tested_project(task.workdir, projects, template), untracked
    )
    if venv is None:
        python = _python_to_borrow(task, template)
        if python is None:
            return installed
        venv = once(_thin_environment, python, once.scratch)
        outer = _describe(python)
        installed = replace(installed, borrowed_programs=[outer.programs], borrowed_packages=outer.sites)
    real = once(Path.resolve, venv)
    variables = {"VIRTUAL_ENV": str(real), "UV_PROJECT_ENVIRONMENT": str(real)}
    return replace(installed, elsewhere={"../venv": venv}, variables=variables, programs=[f"{real}/bin"])


def _tested_project(workdir: str, projects: list[str], template: RepoTemplate) -> str:
    """The workdir, or the one project below it that holds all the Python tests, such as a backend."""
    if posixpath.normpath(f"{workdir}/poetry.lock") in template.files:
        return workdir
    tests = [path for path in template.files if fnmatchcase(name_of(path), "test*.py")]
    below = [each for each in projects if each and (workdir == "." or is_below(each, [workdir]))]
    return next((each for each in below if tests and all(is_below(path, [each]) for path in tests)), workdir)


def _environments_in(folder: Path) -> list[Path]:
    return [config.parent for config in sorted(folder.glob("*/pyvenv.cfg"))]


def _own_environment(repo: Path, workdir: Path, in_checkout: tuple[Path, ...]) -> Path | None:
    """The project's own virtual environment: one of those `in_checkout`, or else one kept elsewhere."""
    running = Path(sys.prefix)
    active = Path(os.environ.get("VIRTUAL_ENV") or running)
    if around_workdir := [venv for venv in in_checkout if workdir.is_relative_to(venv.parent)]:
        if active in around_workdir:
            return active
        return max(around_workdir, key=lambda venv: len(venv.parts))

    candidates = [repo / os.environ.get("UV_PROJECT_ENVIRONMENT", ".")]
    candidates += [venv for venv in (active, running) if _installs(venv, repo)]
    is_declared = any((folder / name).exists() for folder in (workdir, repo) for name in MANIFESTS)
    if is_declared and source.is_repo(repo):
        candidates += _poetry_environment(workdir)
        if "VIRTUAL_ENV" in os.environ:
            candidates.append(active)
    return next((venv for venv in candidates if (venv / "pyvenv.cfg").is_file()), None)


def _python_to_borrow(task: Task, template: RepoTemplate) -> str | None:
    """The Python for a project that has no environment. None for a repo with no Python in it."""
    is_repo = source.is_repo(task.repo)
    has_python = any(path.endswith(".py") for path in (*template.files, *task.hidden_files()))
    if is_repo and not has_python:
        return None
    # The `pairmark` command may be installed apart from the Python that the user tests with.
    if is_repo and STANDALONE in os.environ:
        on_path = shutil.which("python3")
        if on_path and _describe(on_path).has_pytest:
            return on_path
    return sys.executable


def _installs(venv: Path, repo: Path) -> bool:
    """Whether the environment has an editable install of the repo."""
    for site in venv.glob("lib/*/site-packages"):
        if any(os.fsencode(repo) in file.read_bytes() for file in _path_files(site)):
            return True
    return False


def _path_files(site: Path) -> list[Path]:
    """The files by which a site-packages folder adds to the import path."""
    return [file for pattern in _PATH_FILES for file in site.glob(pattern)]


@cache
def _poetry_environment(project: Path) -> list[Path]:
    """The environment that Poetry keeps for a project, if there is one."""
    if not ((project / "poetry.lock").exists() and shutil.which("poetry")):
        return []
    env = process.environment({"VIRTUAL_ENV": None})
    answer = process.ask(["poetry", "env", "info", "--path"], cwd=project, env=env)
    folder = answer.stdout.strip()
    return [Path(folder)] if answer.returncode == 0 and folder else []


@cache
def _describe(python: str) -> _Interpreter:
    answer = process.ask([python, "-c", _DESCRIBE], cwd=Path("/"), env=process.environment())
    if answer.returncode:
        raise PairmarkError(f"{python} does not start ({one_line(answer.stderr)}): give the project a .venv")
    return _Interpreter(**json.loads(answer.stdout.splitlines()[-1]))


def _thin_environment(python: str, scratch: Path) -> Path:
    """Make an empty virtual environment that also finds the packages and scripts of `python`."""
    outer = _describe(python)
    venv = Path(tempfile.mkdtemp(dir=scratch))
    home = Path(outer.executable).parent
    (venv / "pyvenv.cfg").write_text(
        f"home = {home}\ninclude-system-site-packages = false\nversion = {outer.version}\n"
    )
    _borrow_packages(outer, venv / outer.library)
    _borrow_programs(outer, venv / "bin")
    return venv


def _borrow_packages(outer: _Interpreter, library: Path) -> None:
    library.mkdir(parents=True)
    additions = [f"import sys; sys.path.append({_literal(site)})\n" for site in outer.sites]
    (library / "00-borrowed.pth").write_text("".join(additions))
    # The outer path files are copied, not read in place, so that they are relocated like any others.
    for site in outer.sites:
        for file in _path_files(Path(site)):
            shutil.copyfile(file, library / file.name)


def _borrow_programs(outer: _Interpreter, programs: Path) -> None:
    programs.mkdir()
    for name in ("python", "python3", f"python{outer.version}"):
        (programs / name).symlink_to(outer.executable)
    for script in Path(outer.programs).glob("*"):
        own = programs / script.name
        body = _script_body(script)
        if body and not own.exists():
            own.write_bytes(b"#!/usr/bin/env python\n" + body)
            own.chmod(0o755)


def _literal(path: str) -> str:
    """A Python expression for a path that relocation does not see, even if it lies in the checkout."""
    return f"bytes.fromhex({path.encode().hex()!r}).decode()"


def _script_body(script: Path) -> bytes | None:
    """All but the first line of a console script. None for any other file."""
    if not (script.is_file() and os.access(script, os.R_OK) and script.stat().st_size < _LARGEST_SCRIPT):
        return None
    first, _, body = script.read_bytes().partition(b"\n")
    runs_python = b"python" in first or body.startswith(b"'''exec'")
    return body if first.startswith(b"#!") and runs_python else None
