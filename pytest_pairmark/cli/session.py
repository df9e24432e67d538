"""Running pytest for races alone: the project's own options and root conftest are for its tests."""

import os
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pytest

from ..engine.conftests import Conftests, has_hooks
from ..errors import PairmarkError
from ..selection import ONE_OFF_FOLDER, folder_of
from .project import Project


def race_with_pytest(
    project: Project, args: Sequence[str], first: Path, ini: Mapping[str, str], plugins: Sequence[object] = ()
) -> int:
    """`first` is the first task file or folder. A conftest above its races folder needs hooks of ours."""
    if "PAIRMARK_RACE" in os.environ:
        raise PairmarkError("this is inside a race, where no other race may start")
    settings = {**ini, "cache_dir": project.store.make("cache")}
    options = [*_isolated(project), *(f"--override-ini={key}={value}" for key, value in settings.items())]
    if first.is_relative_to(project.top / ONE_OFF_FOLDER):
        conftests = Conftests(project.top).modules(project.hook_folder)
        return int(pytest.main([*options, "--noconftest", *args], plugins=[*conftests, *plugins]))
    folder = folder_of(first, project.folders) or (first if first.is_dir() else first.parent)
    above = (each for each in folder.parents if each.is_relative_to(project.top))
    cut = [folder, *(each for each in above if has_hooks(each / "conftest.py"))][-1]
    return int(pytest.main([*options, f"--confcutdir={cut}", *args], plugins=[*plugins]))


def as_pytest_reads(project: Project, args: Sequence[str]) -> Namespace:
    """Only pytest's own parser knows which arguments are paths, and which are the values of options."""
    parsed = Namespace(file_or_dir=[], pairmark_resume=None)

    class Probe:
        @pytest.hookimpl(tryfirst=True)
        def pytest_load_initial_conftests(self, parser: pytest.Parser) -> None:
            parser.parse_known_args(args, parsed)
            raise _ParsedError

    with suppress(_ParsedError):
        pytest.main(_isolated(project), plugins=[Probe()])
    return parsed


class _ParsedError(Exception):
    pass


def _isolated(project: Project) -> list[str]:
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        os.environ.pop(name, None)
    sys.dont_write_bytecode = True  # no __pycache__ in the checkout
    quiet = ["-W", "ignore::pytest.PytestAssertRewriteWarning"]  # we were imported before pytest started
    return ["-c", os.devnull, f"--rootdir={project.rootdir}", *quiet]
