"""The checks that a project has, told from its files, and the commands that go with them."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..model import Check
from ..text import read_text
from . import ECOSYSTEMS
from .interface import Detected

_READ_ONLY_GIT = ("git status", "git diff", "git log", "git show", "git blame", "git grep", "git ls-files")


def detect(workdir: Path, top: Path) -> list[Check]:
    """The project's checks. All but the tests are optional: old lint errors are not the agents' doing."""
    found = [check for each in ECOSYSTEMS for check in each.detect(workdir, top)]
    found = found or [check for each in ECOSYSTEMS for check in each.guess(workdir)]
    if all(each.name != "test" for each in found) and _has_make_test(workdir):
        found.append(Detected("make", "test", "make test"))
    names = [each.name for each in found]
    checks = []
    for tool, name, run in found:
        unique = name if names.count(name) == 1 else f"{name}:{tool}"
        checks.append(Check(name=unique, run=run, optional=name != "test"))
    return checks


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
