"""Installing all that a commit's Python project declares, with uv, Poetry or pip."""

import os
import re
import shlex
from datetime import date
from pathlib import Path

from ...text import read_text
from ...workspace.dependencies import Installed
from ...workspace.paths import name_of, parent_of
from ..files import dig
from ..recipes import TREE, Declared, InstallError, Recipe, end_of, joined, minutes_since, require
from . import machine
from .installed import normalized
from .pip import REQUIREMENTS_FILE, index_name, lines_of, names_a_source, package_named_by
from .pyproject import (
    MAIN,
    SOURCE_SETTINGS,
    Section,
    exclusive_sections,
    in_pyproject,
    in_tox_ini,
    parse_toml,
    table,
)

_VENV = "venv"
_FOR_TESTS = ("test", "tests", "testing")
_FOR_DEVELOPERS = ("dev", "develop", "development", "local")
_FOR_ALL = ("", "base", "common", "main")
# All of a pyproject.toml that an install goes by, beside its dependencies.
_INSTALL_KEYS = (
    *("build-system", "project.name", "project.requires-python", "project.scripts", "project.entry-points"),
    *("tool.uv", "tool.poetry.extras", "tool.poetry.scripts", "tool.poetry.plugins", *SOURCE_SETTINGS),
)
_SIGNS_OF_A_PACKAGE = ("build-system", "tool.uv.package", "project.scripts", "project.entry-points")
_PATH_IN_TOML = re.compile(r"""\bpath\s*=\s*["']([^"']+)["'](?![^\n]*(?:editable|develop)\s*=\s*true)""")
_PATH_IN_REQUIREMENTS = re.compile(r"(?m)^(?:(?:-f|--find-links|-c|--constraint|-r)[\s=]*|file:)?([\w./-]+)")
_PIN = re.compile(r"(?m)^(\w[\w.\[\], -]*)== *[^\s;#]+")
_MINUTES_A_DAY = 24 * 60
_PYTHON_3_12 = date(2023, 10, 2)  # until then each environment had setuptools, so few projects declared it
# Whatever the user has set, nothing is installed anywhere but in the new environment.
_ENTER = f"""\
unset CONDA_DEFAULT_ENV PIP_PREFIX PIP_PYTHON PIP_ROOT PIP_TARGET UV_PYTHON UV_SYSTEM_PYTHON
export VIRTUAL_ENV="$ROOT/{_VENV}" UV_PROJECT_ENVIRONMENT="$ROOT/{_VENV}" PATH="$ROOT/{_VENV}/bin:$PATH"
export PIP_USER=false UV_LINK_MODE=copy
rm -rf "$VIRTUAL_ENV"
"""
_UV_PYTHON = '--python "$VIRTUAL_ENV/bin/python"'


def find_recipe(declared: Declared) -> Recipe | None:
    """For the nearest project that declares a dependency. None if there is none."""
    recipes = (_PythonRecipe(declared, folder) for folder in declared.upward)
    return next((recipe for recipe in recipes if recipe.declares_any), None)


class _PythonRecipe(Recipe):
    def __init__(self, declared: Declared, folder: str) -> None:
        self.folder = folder
        self._declared = declared
        self._settings = parse_toml(declared.text(folder, "pyproject.toml") or "")
        self._dependencies = in_pyproject(self._settings)
        self._files = _requirements_files(declared, folder)
        self._python = machine.todays_python(declared.today)

        above = declared.upward[declared.upward.index(folder) :]
        with_uv = [each for each in above if _uses_uv(declared, each)]
        self._manager = self._find_manager(is_in_uv_project=bool(with_uv))
        root = folder
        if self._manager == "uv":
            root = next((each for each in with_uv if declared.has(each, "uv.lock")), with_uv[-1])
        self._lock_file = joined(root, f"{self._manager}.lock")
        self.is_locked = self._lock_file in declared.texts

        texts = {path: text for path, text in declared.below(root).items() if name_of(path) != "tox.ini"}
        local = {place for path, text in texts.items() for place in _local_paths(path, text)}
        self.inputs = [
            *(self._manager, folder, str(self._python)),
            {path: _for_install(path, text) for path, text in texts.items()},
            declared.contents(local - {*above, *texts}),
            *self._for_tox,
        ]

    @property
    def declares_any(self) -> bool:
        lines = [line for path in self._files for line in lines_of(self._declared.texts[path])]
        return bool(self._dependencies or self._for_tox or lines or self._is_dynamic)

    def attempts(self, day: date) -> list[str]:
        """Old packages may not build for today's Python. An index need not say when it got its files."""
        if self._manager != "pip":
            require(self._manager)
        days = (None, day) if self.is_locked else (day, None)
        attempts = [self._script(python, each) for each in days for python in self._pythons(day)]
        if self._unpinning():
            attempts.append(self._script(self._python, None, unpinned=True))
        return attempts

    def programs(self, day: date) -> list[Path]:
        return [python.parent for python in self._pythons(day)]

    def finish(self, root: Path) -> None:
        (site,) = (root / _VENV).glob("lib/*/site-packages")
        project = root / TREE / self.folder
        if (project / "src").is_dir():  # for a project that could not be installed itself
            (site / "_project.pth").write_text(f"{project / 'src'}\n")
        for record in site.glob("*.dist-info/direct_url.json"):
            if re.search(r'"editable":\s*true', read_text(record)):
                # Its README may describe what the tasks of older commits ask for.
                metadata = record.with_name("METADATA")
                metadata.write_text(read_text(metadata).partition("\n\n")[0] + "\n", "utf-8")
        machine.lend_pytest(self._declared.today, site)

    def results(self, root: Path) -> list[Path]:
        return [root / _VENV]

    def installed(self, root: Path) -> Installed:
        """It lies where the checkout's does, as a check may name that."""
        venv, today = root / _VENV, self._declared.today
        used = today.variables.get("VIRTUAL_ENV", "")
        place = max((each for each in today.places if used.endswith(f"/{each}")), key=len, default="../venv")
        variables = {"VIRTUAL_ENV": str(venv), "UV_PROJECT_ENVIRONMENT": str(venv)}
        return Installed(elsewhere={place: venv}, variables=variables, programs=[f"{venv}/bin"], cache=root)

    def _find_manager(self, *, is_in_uv_project: bool) -> str:
        if self._declared.has(self.folder, "poetry.lock"):
            return "poetry"
        if self._declared.has(self.folder, "uv.lock"):
            return "uv"
        if table(self._settings, "tool.poetry"):
            return "poetry"
        return "uv" if is_in_uv_project and self._dependencies else "pip"

    def _pythons(self, day: date) -> list[Path]:
        return list(dict.fromkeys(filter(None, [self._python, machine.python_of(day)])))

    def _unpinning(self) -> list[str]:
        """Commands that free each package from its exact version."""
        top = f'"$ROOT/{TREE}"'
        if self.is_locked:
            return [f"rm {top}/{shlex.quote(self._lock_file)}"]
        return [
            f"printf %s {shlex.quote(_without_pins(text))} > {top}/{shlex.quote(path)}"
            for path, text in self._declared.below(self.folder).items()
            if REQUIREMENTS_FILE.search(path) and _without_pins(text) != text
        ]

    def _script(self, python: Path, day: date | None, *, unpinned: bool = False) -> str:
        """Without a day, it keeps to the lock file or takes today's releases."""
        by_uv = self._manager == "uv" or machine.prefers_uv(self._declared.today)
        install = f"uv pip install {_UV_PYTHON}" if by_uv else "python -m pip install"
        options = "--without-pip" if by_uv else ""
        steps = self._unpinning() if unpinned else []
        steps.append(f'{shlex.quote(str(python))} -m venv {options} "$VIRTUAL_ENV"')
        if self._manager == "uv":
            steps.append(self._uv_sync(day, keeps_lock=self.is_locked and not unpinned))
        elif self._manager == "poetry":
            steps += self._poetry_install(day)
        elif day is None:
            steps.append(f"{install} {self._pip_arguments()}")
        elif by_uv:
            steps.append(f"{install} --exclude-newer {end_of(day)} {self._pip_arguments()}")
        else:
            steps.append(f"{install} 'pip>=26'")  # the first that takes a date
            steps.append(f"{install} --uploaded-prior-to {end_of(day)} {self._pip_arguments()}")
        if self._manager == "pip" and self._is_dynamic:
            # It was installed as a copy, since the setuptools of its day may know no editable install.
            steps.append(f"{install} --no-deps -e .")
        elif self._is_package:  # many an application names a build system, and cannot be built
            steps.append(f"{install} --no-deps -e . || true")
        if day and day < _PYTHON_3_12:
            steps.append(f"python -c 'import pkg_resources' 2>/dev/null || {install} 'setuptools<81' || true")
        if python != self._python:  # today's pytest is for today's Python
            steps.append(f"python -c 'import pytest' 2>/dev/null || {install} pytest")
        return "\n".join(["set -e", _ENTER, *steps])

    def _uv_sync(self, day: date | None, *, keeps_lock: bool) -> str:
        exclusive = exclusive_sections(self._settings)
        options = [f"--{each.kind}={each.name}" for each in self._sections if each not in exclusive]
        if day:
            options.append(f"--exclude-newer={end_of(day)}")
        elif keeps_lock:
            options.append("--frozen")
        return f"uv sync --no-install-project {_UV_PYTHON} {shlex.join(options)}"

    def _poetry_install(self, day: date | None) -> list[str]:
        extras = [name for name in table(self._settings, "tool.poetry.extras") if name in _FOR_TESTS]
        extras += [each.name for each in self._sections if each.kind == "extra"]
        options = [f"--extras={name}" for name in extras]
        options += [f"--with={each.name}" for each in self._sections if each.kind == "group"]
        install = f"poetry install --no-interaction --no-root {shlex.join(options)}"
        if day is None:
            return [install]
        age = minutes_since(day) // _MINUTES_A_DAY
        return [f"POETRY_SOLVER_MIN_RELEASE_AGE={age} poetry lock --no-interaction", install]

    def _pip_arguments(self) -> str:
        texts = [self._declared.texts[path] for path in self._files]
        arguments = [word for path in self._files for word in ("-r", os.path.relpath(path, self.folder))]
        itself = normalized(str(dig(self._settings, "project.name") or ""))
        listed = [each.text for each in self._dependencies if each.section in (MAIN, *self._sections)]
        listed += self._for_tox
        listed = [text for text in listed if index_name(text) != itself]
        if not any("--hash" in text for text in texts):  # pip takes nothing beside those
            arguments += [*listed, *([f".[{self._dynamic_extras}]"] if self._is_dynamic else [])]
        self._refuse_wrong_source([*listed, *(line for text in texts for line in lines_of(text))])
        return shlex.join(arguments)

    def _refuse_wrong_source(self, requirements: list[str]) -> None:
        """pip must not take a stranger's package for one that the project keeps elsewhere."""
        for name in SOURCE_SETTINGS:
            if dig(self._settings, name):
                raise InstallError(f"pip cannot read [{name}], which says where packages come from")
        own = {package_named_by(path, self._declared.texts.get(path, "")) for path in self._declared.files}
        confused = [name for name in map(index_name, requirements) if name and name in own]
        if confused and not any(map(names_a_source, requirements)):
            raise InstallError(f"the repo has its own {confused[0]}, which is never taken from an index")

    @property
    def _sections(self) -> list[Section]:
        """The extras and groups for tests, or else those for developers."""
        sections = list(dict.fromkeys(each.section for each in self._dependencies if each.section != MAIN))
        for_tests = [each for each in sections if each.name in _FOR_TESTS]
        return for_tests or [each for each in sections if each.name in _FOR_DEVELOPERS]

    @property
    def _for_tox(self) -> list[str]:
        """What tox installs, if nothing else says what the tests need."""
        has_files = any(re.search("test|dev", os.path.relpath(path, self.folder)) for path in self._files)
        if self._manager != "pip" or self._sections or has_files:
            return []
        return in_tox_ini(self._declared.text(self.folder, "tox.ini") or "")

    @property
    def _setup_text(self) -> str:
        return "\n".join(self._declared.text(self.folder, name) or "" for name in ("setup.py", "setup.cfg"))

    @property
    def _is_dynamic(self) -> bool:
        """Whether only a build can tell the project's dependencies."""
        is_marked = "dependencies" in (dig(self._settings, "project.dynamic") or ())
        return is_marked or re.search(r"install_requires|extras_require", self._setup_text) is not None

    @property
    def _dynamic_extras(self) -> str:
        keys = re.findall(r"""(?m)["'](\w+)["']\s*:|^(\w+)\s*=""", self._setup_text)
        named = {name for pair in keys for name in pair}
        return ",".join([name for name in _FOR_TESTS if name in named] or ["dev"])

    @property
    def _is_package(self) -> bool:
        is_declared = any(dig(self._settings, key) for key in _SIGNS_OF_A_PACKAGE)
        return is_declared or self._declared.has(self.folder, "setup.py")


def _uses_uv(declared: Declared, folder: str) -> bool:
    settings = parse_toml(declared.text(folder, "pyproject.toml") or "")
    return declared.has(folder, "uv.lock", "uv.toml") or bool(table(settings, "tool.uv"))


def _requirements_files(declared: Declared, folder: str) -> list[str]:
    """The project's main files, with those for tests, or else those for developers."""
    purposes = {}
    for path in declared.below(folder):
        inner = os.path.relpath(path, folder)
        if REQUIREMENTS_FILE.search(inner):
            purposes[path] = re.sub(r"requirements|\.txt$|[-_./]", "", inner)
    more = _FOR_TESTS if set(purposes.values()) & set(_FOR_TESTS) else _FOR_DEVELOPERS
    return [path for path, purpose in purposes.items() if purpose in (*_FOR_ALL, *more)]


def _without_pins(requirements: str) -> str:
    """A file with hashes is left as it is, as its author trusts only those releases."""
    return requirements if "--hash" in requirements else _PIN.sub(r"\1", requirements)


def _local_paths(path: str, text: str) -> list[str]:
    """The places in the repo from which a declaration may have something copied."""
    if name_of(path) == "pyproject.toml":
        settings = parse_toml(text)
        has_sources = dig(settings, "tool.uv.sources") or dig(settings, "tool.poetry")
        named = _PATH_IN_TOML.findall(text) if has_sources else []
    else:
        named = _PATH_IN_REQUIREMENTS.findall(text) if REQUIREMENTS_FILE.search(path) else []
    folder = parent_of(path) or "."
    return [joined(start, each) for each in named for start in (folder, parent_of(folder) or ".")]


def _for_install(path: str, text: str) -> object:
    """What an install reads of a file. A new version number or a linter's setting changes nothing."""
    if name_of(path) == "pyproject.toml":
        settings = parse_toml(text)
        return repr([in_pyproject(settings), *(dig(settings, key) for key in _INSTALL_KEYS)])
    return lines_of(text) if REQUIREMENTS_FILE.search(path) else text
