"""Withheld variables that a project's tests seem to need, such as DATABASE_URL."""

import json
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ..grading.cases import cases_of
from ..model import CheckResult, Task
from ..process import withheld_secrets
from ..text import some, tail
from ..workspace.git import users
from ..workspace.paths import is_below
from ..workspace.source import is_repo

_SEARCHED_LOG = 1 << 18
# Files that name variables and are not run by tests.
_NOT_CODE = (
    "*.md",
    "*.rst",
    "*.txt",
    "*.yml",
    "*.yaml",
    "*.example",
    "*.sample",
    "*.diff",
    "docs/*",
    ".github/*",
)


class Hint(NamedTuple):
    text: str  # with the `pass_env` line
    is_sure: bool  # a failure names the variable


def pass_env_hint(task: Task, results: Sequence[CheckResult], logs: Path) -> Hint | None:
    """Advise `pass_env` if checks failed or skipped tests for want of a variable. Their logs are in `logs`.

    No check is tried with a secret: that is for the user to allow.
    """
    failed = [result for result in results if not result.passed]
    if not failed and not any(case.status == "skipped" for case in cases_of(results)):
        return None
    said = [case.message for case in cases_of(failed) if case.red]
    said += [tail(logs / each.log_file, _SEARCHED_LOG) for each in failed if each.log_file]
    if missed := advice_on(task, "\n".join(said)):
        return Hint(missed, is_sure=True)
    read = {name for names in readers(task).values() for name in names}
    read.update(_named_in(task, "\n".join(result.run for result in failed)))
    if not read:
        return None
    text = f"The project reads {some(sorted(read), 3)}, withheld as secret. If tests fail or skip for that"
    return Hint(f"{text}, {_remedy(task, sorted(read))}", is_sure=False)


def advice_on(task: Task, output: str) -> str | None:
    """A sentence with the `pass_env` line, if the output of a failure names withheld variables."""
    names = _named_in(task, output)
    return f"A failure names {some(names, 3)}, withheld as secret: {_remedy(task, names)}" if names else None


def readers(task: Task) -> dict[str, set[str]]:
    """The checkout's files of code that name withheld variables, each with those names."""
    names = withheld_secrets(task.pass_env)
    if not names or not is_repo(task.repo):
        return {}
    races = [
        str(folder.relative_to(task.repo)) for folder in task.races_folders if task.repo in folder.parents
    ]
    search = ["grep", "--no-color", "--no-line-number", "--no-column", "-I", "-F", "-w", "-o", "-z"]
    search += [word for name in names for word in ("-e", name)]
    found: dict[str, set[str]] = {}
    for row in users(task.repo).text(*search, ok=1).splitlines():
        path, _, name = row.partition("\0")
        if not is_below(path, races) and not any(fnmatchcase(path, pattern) for pattern in _NOT_CODE):
            found.setdefault(path, set()).add(name)
    return found


def _named_in(task: Task, text: str) -> list[str]:
    """A library for settings may name a field in small letters, on a line of its own."""
    return [
        name
        for name in withheld_secrets(task.pass_env)
        if re.search(rf"(?m)\b{re.escape(name)}\b|^(E +)?{re.escape(name.lower())}$", text)
    ]


def _remedy(task: Task, names: Sequence[str]) -> str:
    plain = [name if name.isidentifier() else json.dumps(name) for name in (*task.pass_env, *names)]
    return f"add `pass_env: [{', '.join(plain)}]` to the task or its defaults."
