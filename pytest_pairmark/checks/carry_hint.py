"""Ignored files of the checkout that failing checks ask for, such as a generated `_version.py`."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from ..model import CheckResult, Task
from ..text import some, tail
from .check_runner import CheckRunner

_SEARCHED_LOG = 1 << 18
_IS_MISSING = re.compile(
    r"(?i)no module named|cannot (import|find|open)|no such file|not found|ENOENT|does not exist"
    r"|(failed to|could not|can't|couldn't) (load|resolve|open|read|find)"
)


def missed_paths(results: Sequence[CheckResult], checker: CheckRunner) -> list[str]:
    """The checkout's ignored paths that a failing check names where it says that something is missing."""
    lines = []
    for result in results:
        if not result.passed and result.log_file:
            lines += tail(checker.logs / result.log_file, _SEARCHED_LOG).splitlines()
            lines += [failure.message for failure in result.failures]
    complaints = "\n".join(line for line in lines if _IS_MISSING.search(line))
    if not complaints:
        return []
    return [path.rstrip("/") for path in checker.left_behind() if _is_named(path, complaints)]


def carry_hint(task: Task, results: Sequence[CheckResult], checker: CheckRunner) -> str | None:
    """A sentence with the `carry` line that these failing checks seem to need."""
    paths = missed_paths(results, checker)
    return advice(task, paths) if paths else None


def advice(task: Task, paths: Sequence[str]) -> str:
    line = f"carry: {json.dumps([*task.carry, *paths], ensure_ascii=False)}"
    return f"The checks miss {some(paths, 3)}, which git ignores: add `{line}` to the task or its defaults."


def _is_named(path: str, text: str) -> bool:
    """An import names a file without its suffix."""
    return re.search(rf"(?<![\w-]){re.escape(PurePosixPath(path).stem)}(?![\w-])", text) is not None
