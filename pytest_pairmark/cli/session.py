"""Running pytest for races alone: the project's own options and root conftest are for its tests."""

import os
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pytest

from ..errors import PairmarkError
from ..pytest_plugin.settings import read_settings
from ..run.settings import Settings
from ..selection import ONE_OFF_FOLDER, folder_of
from ..step.conftests import Conftests, has_hooks
from .project import Project


class _SeenEnoughError(Exception):
    """Ends a pytest that was started only to read options."""


def race_with_pytest(
    project: Project, args: Sequence[str], first: Path, ini: Mapping[str, str], plugins: Sequence[object] = ()
) -> int:
    """Run pytest, and return its exit code. `first` is the first task file or folder in `args`."""
    if "PAIRMARK_RACE" in os.environ:
        raise PairmarkError("this is inside a race, where no other race may start")
    cache = project.store.make("cache")
    options = [*_isolated(project), *_as_overrides({**ini, "cache_dir": str(cache)})]
    if first.is_relative_to(project.top / ONE_OFF_FOLDER):
        options.append("--noconftest")
        plugins = [*Conftests(project.top).modules(project.hook_folder), *plugins]
    else:
        options.append(f"--confcutdir={_highest_conftest_folder(project, first)}")
    return int(pytest.main([*options, *args], plugins=[*plugins]))


def as_pytest_reads(project: Project, args: Sequence[str]) -> Namespace:
    """The parsed arguments. Only pytest's own parser knows which are paths, and which are values."""
    parsed = Namespace(file_or_dir=[], pairmark_resume=None, override_ini=None)

    class Probe:
        @pytest.hookimpl(tryfirst=True)
        def pytest_load_initial_conftests(self, parser: pytest.Parser) -> None:
            parser.parse_known_args(args, parsed)
            raise _SeenEnoughError

    with suppress(_SeenEnoughError):
        pytest.main(_isolated(project), plugins=[Probe()])
    return parsed


def settings_of(project: Project) -> Settings:
    """What the project's ini options mean to a race. Raise PairmarkError where a race would."""
    found: list[Settings] = []

    class Probe:
        @pytest.hookimpl(tryfirst=True)
        def pytest_cmdline_main(self, config: pytest.Config) -> int:
            found.append(read_settings(config, project.store))
            return 0

    try:
        pytest.main([*_isolated(project), *_as_overrides(project.ini), "--noconftest"], plugins=[Probe()])
    except ValueError as error:  # pytest's own word for a switch that is neither true nor false
        raise PairmarkError(f"a pairmark ini option is wrong ({error}): write true or false") from None
    if not found:
        raise PairmarkError("pytest does not start: see its message above")
    return found[0]


def _highest_conftest_folder(project: Project, first: Path) -> Path:
    """The races folder, or the highest folder above it whose conftest has hooks of ours."""
    folder = folder_of(first, project.folders)
    if folder is None:
        folder = first if first.is_dir() else first.parent
    for above in reversed(folder.parents):
        if above.is_relative_to(project.top) and has_hooks(above / "conftest.py"):
            return above
    return folder


def _as_overrides(ini: Mapping[str, str]) -> list[str]:
    return [f"--override-ini={key}={value}" for key, value in ini.items()]


def _isolated(project: Project) -> list[str]:
    """Take the project's pytest settings out of the environment, and return options that ignore the rest."""
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        os.environ.pop(name, None)
    sys.dont_write_bytecode = True  # no __pycache__ in the checkout
    quiet = ["-W", "ignore::pytest.PytestAssertRewriteWarning"]  # we were imported before pytest started
    return ["-c", os.devnull, f"--rootdir={project.rootdir}", *quiet]
