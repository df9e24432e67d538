"""Running pytest for races alone: the project's own options and root conftest are for its tests."""

import gc
import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from ..errors import PairmarkError
from ..model import Run
from ..pytest_plugin.front import FRONT, Front
from ..report.run_words import finishing_arguments
from ..run.run_writer import own_command
from ..selection import DEFAULT_FOLDERS, ONE_OFF_FOLDER, folder_of
from ..step.conftests import Conftests, has_hooks
from .project import Project


class _SeenEnoughError(Exception):
    """Ends a pytest that was started only to read options."""


@dataclass(kw_only=True, eq=False)
class Command(Front):
    """A `pairmark` command as the front, and the plugin that hands its options to pytest."""

    project: Project

    def run_pytest(self, args: Sequence[str], first: Path) -> int:
        """Run pytest in this process, and return its exit code. `first` is the first task path in `args`.

        pytest loads `plugin.py` by its entry point. At the end, the controller leaves the run in `self.run`.
        """
        if "PAIRMARK_RACE" in os.environ:
            raise PairmarkError("this is inside a race, where no other race may start")
        project = self.project
        ini = {"cache_dir": project.store.make("cache"), "pairmark_dirs": shlex.join(project.folder_names)}
        options = [*_isolated(project), *(f"--override-ini={key}={value}" for key, value in ini.items())]
        plugins: list[object] = [self]
        if first.is_relative_to(project.top / ONE_OFF_FOLDER):
            options.append("--noconftest")
            plugins = [*Conftests(project.top).modules(project.hook_folder), self]
        else:
            options.append(f"--confcutdir={_highest_conftest_folder(project, first)}")
        return int(pytest.main([*options, *args], plugins=plugins))

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[FRONT] = self

    def pytest_sessionstart(self) -> None:
        gc.freeze()  # in our own process, Python need not scan all that was imported again and again

    def batch_program(self, config: pytest.Config) -> str:
        return f"{own_command(Path.cwd())} run"

    def finishing_command(self, config: pytest.Config, run: Run) -> str:
        flags = [] if run.rejudged_from else self.session_flags(config)
        return f"{own_command(Path.cwd())} {shlex.join([*finishing_arguments(run), *flags])}"

    def session_flags(self, config: pytest.Config) -> list[str]:
        """What the finishing command must repeat, as no run stores it: the workers, and where tasks lie."""
        workers = config.getoption("numprocesses", None)
        flags = ["-n", str(workers)] if workers else []
        if self.project.folder_names != list(DEFAULT_FOLDERS):
            flags += ["-o", f"pairmark_dirs={shlex.join(self.project.folder_names)}"]
        return flags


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


def _highest_conftest_folder(project: Project, first: Path) -> Path:
    """The races folder, or the highest folder above it whose conftest has hooks of ours."""
    folder = folder_of(first, project.folders)
    if folder is None:
        folder = first if first.is_dir() else first.parent
    for above in reversed(folder.parents):
        if above.is_relative_to(project.top) and has_hooks(above / "conftest.py"):
            return above
    return folder


def _isolated(project: Project) -> list[str]:
    """Take the project's pytest settings out of the environment, and return options that ignore the rest."""
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        os.environ.pop(name, None)
    sys.dont_write_bytecode = True  # no __pycache__ in the checkout
    quiet = ["-W", "ignore::pytest.PytestAssertRewriteWarning"]  # we were imported before pytest started
    return ["-c", os.devnull, f"--rootdir={project.rootdir}", *quiet]
