"""The Python environment that a project's trees get.

The project's own environment is copied. Any other Python is borrowed through a thin environment laid
over it, so that an agent's `pip install` still lands in the tree and not with the user.
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .. import process
from ..errors import PairmarkError
from ..model import Task
from ..selection import STANDALONE
from ..text import one_line
from . import source
from .paths import inside
from .template import RepoTemplate

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_PATH_FILES = ("*.pth", "*.egg-link", "_*editable*.py")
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
class Python:
    folder: Path  # the virtual environment to copy
    programs: tuple[str, ...] = ()  # where a borrowed Python keeps programs such as ruff


@dataclass(frozen=True)
class _Interpreter:
    executable: str
    version: str
    library: str
    programs: str
    sites: list[str]
    has_pytest: bool


def environments_in(task: Task, template: RepoTemplate) -> list[str]:
    """The virtual environments in the checkout, the one for the workdir first."""
    projects = sorted(path.rpartition("/")[0] for path in template.files if path.endswith(MANIFESTS))
    upward = [task.workdir, *map(str, Path(task.workdir).parents)]
    folders = dict.fromkeys(task.repo / name for name in (*upward, *projects))
    found = [config.parent for folder in folders for config in sorted(folder.glob("*/pyvenv.cfg"))]
    return [place for venv in found for place in inside(task.repo, [venv]) if place not in template.folders]


def find_python(task: Task, template: RepoTemplate, scratch: Path) -> Python | None:
    if own := next(_own_environments(task, template), None):
        return Python(own.resolve())
    if source.is_repo(task.repo) and not any(
        path.endswith(".py") for path in (*template.files, *task.hidden_files())
    ):
        return None
    on_path = shutil.which("python3") if STANDALONE in os.environ and source.is_repo(task.repo) else None
    chosen = on_path if on_path and _describe(on_path).has_pytest else sys.executable
    return _laid_over(chosen, scratch)


def _own_environments(task: Task, template: RepoTemplate) -> Iterator[Path]:
    workdir, running = task.repo / task.workdir, Path(sys.prefix)
    active = Path(os.environ.get("VIRTUAL_ENV") or running)
    nearby = [task.repo / place for place in environments_in(task, template)]
    nearby = [venv for venv in nearby if workdir.is_relative_to(venv.parent)]
    yield from sorted(nearby, key=lambda venv: (venv != active, -len(venv.parts)))
    outside = [task.repo / os.environ.get("UV_PROJECT_ENVIRONMENT", ".")]
    outside += [venv for venv in (active, running) if _installs(venv, task.repo)]
    if source.is_repo(task.repo) and any(
        (folder / name).exists() for folder in (workdir, task.repo) for name in MANIFESTS
    ):
        outside += _poetry_environment(workdir)
        outside += [active] if "VIRTUAL_ENV" in os.environ else []
    yield from (venv for venv in outside if (venv / "pyvenv.cfg").is_file())


def _installs(venv: Path, repo: Path) -> bool:
    """Whether the environment has an editable install of the repo."""
    files = (file for pattern in _PATH_FILES for file in venv.glob(f"lib/*/site-packages/{pattern}"))
    return any(os.fsencode(repo) in file.read_bytes() for file in files)


@cache
def _poetry_environment(project: Path) -> list[Path]:
    if not ((project / "poetry.lock").exists() and shutil.which("poetry")):
        return []
    env = process.environment({"VIRTUAL_ENV": None})
    answer = process.ask(["poetry", "env", "info", "--path"], cwd=project, env=env)
    return [Path(answer.stdout.strip())] if answer.returncode == 0 and answer.stdout.strip() else []


@cache
def _describe(python: str) -> _Interpreter:
    answer = process.ask([python, "-c", _DESCRIBE], cwd=Path("/"), env=process.environment())
    if answer.returncode:
        raise PairmarkError(f"{python} does not start ({one_line(answer.stderr)}): give the project a .venv")
    return _Interpreter(**json.loads(answer.stdout.splitlines()[-1]))


@cache
def _laid_over(python: str, scratch: Path) -> Python:
    outer, venv = _describe(python), Path(tempfile.mkdtemp(dir=scratch))
    library, programs = venv / outer.library, venv / "bin"
    library.mkdir(parents=True)
    programs.mkdir()
    home = Path(outer.executable).parent
    (venv / "pyvenv.cfg").write_text(
        f"home = {home}\ninclude-system-site-packages = false\nversion = {outer.version}\n"
    )
    for name in ("python", "python3", f"python{outer.version}"):
        (programs / name).symlink_to(outer.executable)
    # The outer path files are copied, not read in place, so that they are relocated like any others.
    (library / "00-borrowed.pth").write_text(
        "".join(f"import sys; sys.path.append({_literal(site)})\n" for site in outer.sites)
    )
    for file in (
        file for site in outer.sites for pattern in _PATH_FILES for file in Path(site).glob(pattern)
    ):
        shutil.copyfile(file, library / file.name)
    for script in Path(outer.programs).glob("*"):
        if not (programs / script.name).exists() and (body := _script_body(script)):
            (programs / script.name).write_bytes(b"#!/usr/bin/env python\n" + body)
            (programs / script.name).chmod(0o755)
    return Python(venv, (outer.programs,))


def _literal(path: str) -> str:
    """A Python expression for a path that relocation does not see, even if it lies in the checkout."""
    return f"bytes.fromhex({path.encode().hex()!r}).decode()"


def _script_body(script: Path) -> bytes | None:
    """All but the first line of a console script."""
    if not (script.is_file() and os.access(script, os.R_OK) and script.stat().st_size < 4096):
        return None
    first, _, body = script.read_bytes().partition(b"\n")
    return body if first.startswith(b"#!") and (b"python" in first or body.startswith(b"'''exec'")) else None
