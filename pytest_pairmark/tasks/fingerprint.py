"""Short digests that say whether a task has changed. They are the same on every machine.

Baselines store `task_fingerprint` and runs store `race_fingerprint`, so neither may change between releases.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from ..model import Task
from .commands import script_of

# Keys that do not bear on a race's result, or that are covered by `task_fingerprint`.
_LEFT_OUT = {
    "expect",
    "hidden",
    "marks",
    "mined",
    "notes",
    "path",
    "races_folders",
    "repeat",
    "repo",
    "seal",  # an attempt's identity has it, for each entry that it bears on
    "solution",
}
# Keys that count only where they are set.
_LATER_TASK_KEYS: dict[str, object] = {"network": [], "expose": [], "cross_tests": None, "pass_env": []}
_LATER_ENTRY_KEYS = {"version": None, "price": None}


def task_fingerprint(task: Task) -> str:
    """Of what is asked and how it is checked. Agents, their files and HEAD are what a baseline compares."""
    return digest(list(_compared_keys(task).values()))


def task_parts(task: Task) -> dict[str, str]:
    """A digest of each key in `task_fingerprint`, to tell which one has changed."""
    return {key: digest(value) for key, value in _compared_keys(task).items()}


def race_fingerprint(task: Task) -> str:
    """Of all keys that bear on a race's result."""
    keys = _without_unset(task.model_dump(exclude=_LEFT_OUT), _LATER_TASK_KEYS)
    for role in ("agents", "judges"):
        keys[role] = [_without_unset(entry, _LATER_ENTRY_KEYS) for entry in keys[role]]
    return digest([task_fingerprint(task), keys, scripts_of(task)])


def scripts_of(task: Task) -> list[Path | None]:
    """For each of the task's commands, the `./script` that it names, or None."""
    commands = [entry.command for entry in (*task.agents, *task.judges) if entry.command]
    commands += task.setup
    commands += [check.run for check in task.checks or ()]
    return [script_of(command, task.path.parent) for command in commands]


def digest(value: object) -> str:
    """Of JSON data. A path in it stands for the content of its file."""
    text = json.dumps(value, sort_keys=True, default=_content)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _compared_keys(task: Task) -> dict[str, object]:
    checks = task.checks and sorted((check.name, check.run) for check in task.checks)
    return {"prompt": task.prompt, "checks": checks, "hidden": task.hidden_files(), "base": task.base}


def _without_unset(keys: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if key not in defaults or value != defaults[key]}


def _content(file: Path) -> str:
    content = file.read_bytes() if file.is_file() else b""
    # A checkout with CRLF line endings has the same task.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
