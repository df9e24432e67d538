"""Short digests that say whether a task has changed. They are the same on every machine.

Baselines store `task_fingerprint`, so what goes into it must not change between releases.
"""

import hashlib
import json
from pathlib import Path

from ..model import Task
from .commands import script_of


def task_fingerprint(task: Task) -> str:
    """Of what is asked and how it is checked. Agents, their files and HEAD are what a baseline compares."""
    checks = task.checks and sorted((check.name, check.run) for check in task.checks)
    hidden = {path: _content(file) for path, file in task.hidden_files().items()}
    return _digest([task.prompt, checks, hidden, task.base])


def race_fingerprint(task: Task) -> str:
    """Of all that bears on a race's result, apart from the base itself."""
    unimportant = {
        "cross_tests",
        "expose",
        "network",
        "seal",
        "expect",
        "hidden",
        "marks",
        "notes",
        "path",
        "races_folders",
        "repeat",
        "repo",
        "solution",
    }
    commands = [entry.command for entry in (*task.agents, *task.judges) if entry.command]
    commands += [*task.setup, *(check.run for check in task.checks or ())]
    scripts = [script_of(command, task.path.parent) for command in commands]
    return _digest([task_fingerprint(task), task.model_dump(exclude=unimportant), scripts])


def _content(file: Path) -> str:
    # A checkout with CRLF line endings has the same task.
    return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n") if file.is_file() else b"").hexdigest()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_content).encode()).hexdigest()[:16]
