"""Running pytest for races alone: the project's own options and root conftest are for its tests."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import pytest

from ..errors import PairmarkError
from ..race.conftests import has_hooks
from .project import Project


def race_with_pytest(
    project: Project,
    args: Sequence[str],
    folder: Path,
    ini: Mapping[str, str],
    plugins: Sequence[object] = (),
) -> int:
    """`folder` holds the tasks. A conftest above it is loaded only if it has hooks of ours."""
    if "PAIRMARK_RACE" in os.environ:
        raise PairmarkError("this is inside a race, where no other race may start")
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        os.environ.pop(name, None)
    above = (each for each in folder.parents if each.is_relative_to(project.top))
    cut = [folder, *(each for each in above if has_hooks(each / "conftest.py"))][-1]
    settings = {**ini, "cache_dir": project.store.make("cache")}
    isolated = ["-c", os.devnull, f"--rootdir={project.rootdir}", f"--confcutdir={cut}"]
    isolated += [f"--override-ini={key}={value}" for key, value in settings.items()]
    isolated += ["-W", "ignore::pytest.PytestAssertRewriteWarning"]  # we were imported before pytest started
    sys.dont_write_bytecode = True  # no __pycache__ in the checkout
    return int(pytest.main([*isolated, *args], plugins=list(plugins)))


def race_options(project: Project) -> dict[str, str]:
    """The ini options that say how to race this repo, and not what a batch should show."""
    kept = ("dirs", "agents", "judges", "sandboxed", "max_cost", "max_tokens")
    return {key: value for key, value in project.ini.items() if key.removeprefix("pairmark_") in kept}
