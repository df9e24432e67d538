"""The checks of a Python project, and whether they would test a tree's own code."""

import configparser
import json
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...errors import PairmarkError
from ...model import Check, Task
from ...runners.pytest import SETTINGS
from ...text import read_text
from ...workspace.template import RepoTemplate
from ...workspace.tree import Tree
from ..files import has_any, is_readable_file, parse_manifest, upward
from ..interface import Detected
from ..projects import projects_below

PROJECT_FILES = (
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"),
    *("pytest.ini", "tox.ini", "manage.py"),
)
_PYTEST = "python -m pytest"
_DJANGO = "python manage.py test --noinput"
_TEST_SETTINGS = ("*/settings/test.py", "*/settings/testing.py", "*/settings_test.py", "*/test_settings.py")
_CHECK_SECTIONS = "coverage: flake8 isort mypy pycodestyle pylint testenv tool: tox:"  # how their names start
_NOT_THE_PROJECT = "benchmarks conftest doc docs examples scripts setup test tests tools"
# In pytest's order, each with the text that makes it pytest's.
_PYTEST_SETTINGS = {
    "pytest.toml": "",
    ".pytest.toml": "",
    "pytest.ini": "",
    ".pytest.ini": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}
_FIND_IMPORTS = """
import sys
del sys.path[0]
import importlib.util, json, os
specs = {name: importlib.util.find_spec(name) for name in sys.argv[1:] if name not in sys.modules}
print(json.dumps({name: os.path.realpath(s.origin) for name, s in specs.items() if s and s.has_location}))
"""


def linters(workdir: Path, top: Path) -> list[Detected]:
    """ruff, if the project or a folder above it has settings for it."""
    for folder in upward(workdir, top):
        if "ruff" in _tools(folder) or has_any([folder], "ruff.toml", ".ruff.toml"):
            return [Detected("python", "ruff", "ruff check --no-fix .")]
    return []


def types_and_tests(workdir: Path) -> list[Detected]:
    """mypy, and Django's runner or pytest, where they apply. pytest also runs unittest's tests."""
    found = []
    tools = _tools(workdir)
    ini = "".join(read_text(workdir / name) for name in ("mypy.ini", ".mypy.ini", "setup.cfg"))
    if "mypy" in tools or "[mypy]" in ini:
        keys = {*tools.get("mypy", ()), *re.findall(r"(?m)^\w+", ini)}
        found.append(
            Detected("python", "mypy", "mypy" if keys & {"files", "packages", "modules"} else "mypy .")
        )
    if _is_django(workdir) and not _has_django_plugin(workdir) and _has_test_files(workdir, r"test.*\.py"):
        found.append(Detected("python", "test", _DJANGO))
    elif _has_tests_for_pytest(workdir):
        found.append(Detected("python", "test", _PYTEST))
    return found


def other_test_commands(workdir: Path) -> list[str]:
    """The runners that the project may use in place of the detected one."""
    if not _has_test_files(workdir, r"test.*\.py|.*_test\.py"):
        return []
    if _is_django(workdir):
        return [_DJANGO, *(f"{_DJANGO} --settings={name}" for name in _test_settings(workdir)), _PYTEST]
    if _configures_pytest(workdir) or any("pytest" in read_text(workdir / name) for name in PROJECT_FILES):
        return [_PYTEST]
    is_plain_folder = (workdir / "tests").is_dir() and not has_any([workdir], "tests/__init__.py")
    return [_PYTEST, f"python -m unittest discover{' -s tests' if is_plain_folder else ''}"]


def _is_django(workdir: Path) -> bool:
    return "django" in read_text(workdir / "manage.py").lower()


def _test_settings(workdir: Path) -> list[str]:
    """The modules that a Django project keeps as settings for its tests."""
    files = sorted(path for pattern in _TEST_SETTINGS for path in workdir.glob(pattern))
    names = (".".join(path.relative_to(workdir).with_suffix("").parts) for path in files)
    return [name for name in names if re.fullmatch(r"\w[\w.]*", name)]


def _has_django_plugin(workdir: Path) -> bool:
    """Whether a Django project has set pytest up to run its tests."""
    manifests = [*(workdir / name for name in PROJECT_FILES), *workdir.glob("requirements*.txt")]
    manifests += workdir.glob("requirements/*.txt")
    return _configures_pytest(workdir) or any("pytest-django" in read_text(file) for file in manifests)


def _configures_pytest(workdir: Path) -> bool:
    return has_any([workdir], "conftest.py") or any(
        has_any([workdir], name) and section in read_text(workdir / name)
        for name, section in _PYTEST_SETTINGS.items()
    )


def _has_tests_for_pytest(workdir: Path) -> bool:
    """Tests that all belong to projects further down run from there, unless pytest is configured here."""
    if any("python_files" in read_text(workdir / name) for name in PROJECT_FILES):
        return True
    below = projects_below(workdir, lambda folder: has_any([folder], *PROJECT_FILES))
    return _has_test_files(
        workdir, r"test_.*\.py|.*_test\.py", () if _configures_pytest(workdir) else set(below)
    )


def _tools(folder: Path) -> dict[str, Any]:
    return parse_manifest(folder / "pyproject.toml", lambda text: tomllib.loads(text).get("tool", {}))


def _has_test_files(workdir: Path, names: str, skipped: Collection[Path] = ()) -> bool:
    pending = [workdir]
    while pending:
        for path in pending.pop().iterdir():
            if re.fullmatch(names, path.name):
                return True
            foreign = path.name[0] == "." or path.name == "node_modules" or path.is_symlink()
            if not foreign and path not in skipped and path.is_dir() and not (path / "pyvenv.cfg").exists():
                pending.append(path)
    return False


def pytest_settings_above(repo: Path) -> list[Path]:
    """The file that pytest takes its settings from, and the conftest.py beside it, if they lie above."""
    for folder in (repo, *repo.parents):
        for name, section in _PYTEST_SETTINGS.items():
            if is_readable_file(folder / name) and section in read_text(folder / name):
                files = [folder / name, folder / "conftest.py"]
                return [] if folder == repo else list(filter(is_readable_file, files))
    return []


def check_sections(setup_cfg: str) -> object:
    """The parts of a setup.cfg that bear on checks. All of it, if it does not parse."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(setup_cfg)
    except configparser.Error:
        return setup_cfg
    return {key: dict(parser[key]) for key in parser if key.startswith(tuple(_CHECK_SECTIONS.split()))}


def refuse_outside_imports(task: Task, template: RepoTemplate, tree: Tree, checks: list[Check]) -> None:
    """Tests that import the project from outside the tree would give every patch the same result."""
    modules = _modules(template, task.workdir) if tree.env.get("VIRTUAL_ENV") else {}
    if not modules:
        return
    printed = tree.run(["python", "-c", _FIND_IMPORTS, *modules]).stdout.splitlines()
    origins = json.loads(printed[-1]) if printed else {}
    settings = [*SETTINGS, *(f"{task.workdir}/{name}" for name in SETTINGS)]
    sets_pythonpath = any(b"pythonpath" in (template.read(path) or b"") for path in settings)
    bare_pytest = any(check.run.startswith("pytest") for check in checks)
    for name, origin in origins.items():
        in_src = modules[name]
        if "/site-packages/" in origin:
            # `python -m pytest` puts the workdir first on the import path, but not its src folder.
            is_outside = not sets_pythonpath and (in_src or bare_pytest)
        else:
            is_elsewhere = not origin.startswith(f"{tree.path}/") and "/lib/python" not in origin
            is_outside = origin.startswith(f"{task.repo}/") or (in_src and is_elsewhere)
        if is_outside:
            raise PairmarkError(
                f"in a tree, `import {name}` finds {origin}, so the checks would not test the agents' code: "
                f"install the project from {task.repo} as editable (`pip install -e .`)"
            )


def _modules(template: RepoTemplate, workdir: str) -> dict[str, bool]:
    """The project's top-level names, and whether each lies in a src folder."""
    start = "" if workdir == "." else f"{workdir}/"
    layout = re.compile(rf"{re.escape(start)}(src/)?([A-Za-z_]\w*)(?:/__init__)?\.py")
    found = filter(None, map(layout.fullmatch, template.files))
    return {match[2]: bool(match[1]) for match in found if match[2] not in _NOT_THE_PROJECT.split()}
