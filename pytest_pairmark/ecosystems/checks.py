"""The checks that a project has, told from its files, and the commands that go with them."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from ..errors import PairmarkError
from ..model import Check
from ..text import read_text
from . import ECOSYSTEMS
from .interface import Detected
from .projects import projects_below

_TEST_SCRIPTS = """
    scripts/test.sh scripts/test script/test bin/test test.sh run_tests.sh run-tests.sh runtests.sh
    scripts/run_tests.sh scripts/run-tests.sh runtests.py run_tests.py tests/runtests.py
"""
_BROWSER_TESTS = re.compile(r'"test": *"(\w+ )?(playwright|cypress) ')
_READ_ONLY_GIT = ("git status", "git diff", "git log", "git show", "git blame", "git grep", "git ls-files")


def detect(workdir: Path, top: Path) -> list[Check]:
    """The project's checks. All but the tests are optional: old lint errors are not the agents' doing.

    A folder with no tests of its own gets a check for each project below it that has some.
    """
    found = own_checks(workdir, top)
    names = [each.name for each in found]
    checks = []
    for tool, name, run in found:
        unique = name if names.count(name) == 1 else f"{name}:{tool}"
        checks.append(Check(name=unique, run=run, optional=name != "test"))
    if "test" not in names:
        for project in tested_projects(workdir, top):
            tests = own_tests(project, top)
            for tool, _, run in tests:
                name = f"test:{project.relative_to(workdir)}" + (f":{tool}" if len(tests) > 1 else "")
                checks.append(Check(name=name, run=from_workdir(run, project, workdir, top)))
    return checks


def own_checks(folder: Path, top: Path) -> list[Detected]:
    """The checks that run in this very folder."""
    found = [check for each in ECOSYSTEMS for check in each.detect(folder, top)]
    found = found or [check for each in ECOSYSTEMS for check in each.guess(folder)]
    if all(each.name != "test" for each in found):
        found += scripted_tests(folder)[:1]
    return found


def own_tests(folder: Path, top: Path) -> list[Detected]:
    return [each for each in own_checks(folder, top) if each.name == "test"]


def scripted_tests(folder: Path) -> list[Detected]:
    """`make test` and the project's own test scripts, where it has them."""
    found = [Detected("make", "test", "make test")] if _has_make_test(folder) else []
    for name in _TEST_SCRIPTS.split():
        if not (folder / name).is_file():
            continue
        if name.endswith(".py"):
            found.append(Detected("script", "test", f"python {name}"))
        elif os.access(folder / name, os.X_OK):
            found.append(Detected("script", "test", f"./{name}"))
        elif name.endswith(".sh"):
            found.append(Detected("script", "test", f"bash {name}"))
    return found


def tested_projects(workdir: Path, top: Path) -> list[Path]:
    """The projects below the workdir that have tests, apart from those that drive a browser."""

    def has_tests(folder: Path) -> bool:
        try:
            return bool(own_tests(folder, top)) and not _BROWSER_TESTS.search(
                read_text(folder / "package.json")
            )
        except PairmarkError:  # a template's manifest, say
            return False

    return list(projects_below(workdir, has_tests))


def from_workdir(command: str, project: Path, workdir: Path, top: Path) -> str:
    """A project's test command for the workdir, after the builds that it needs."""
    builds = [build for each in ECOSYSTEMS for build in each.builds_before_tests(project, top)]
    steps, now_in = [], workdir
    for folder, step in [*builds, (project, command)]:
        if folder != now_in:
            steps.append(f"cd {shlex.quote(os.path.relpath(folder, now_in))}")
        steps.append(step)
        now_in = folder
    return " && ".join(steps)


def _has_make_test(workdir: Path) -> bool:
    rules = "\n".join(read_text(workdir / name) for name in ("GNUmakefile", "makefile", "Makefile"))
    return re.search(r"(?m)^([\w.-]+ )*test( [\w.-]+)* *:(?!=)", rules) is not None


def allowed_commands(checks: Sequence[Check], top: Path, workdir: str) -> list[str]:
    """The checks, the package manager and read-only git, each with any further arguments."""
    # The CLIs match each part of a compound command by itself.
    parts = (part.strip() for check in checks for part in re.split(r"&&|\|\||[;|\n]", check.run))
    commands = [part for part in parts if part and not re.search(r"[()]|PAIRMARK_TASK_DIR", part)]
    managers = [command for each in ECOSYSTEMS for command in each.commands(top / workdir, top, commands)]
    return list(dict.fromkeys([*commands, *managers, *_READ_ONLY_GIT]))
