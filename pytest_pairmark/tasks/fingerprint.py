"""Short digests that say whether a task has changed. They are the same on every machine.

Baselines store `task_fingerprint` and runs store `race_fingerprint`, so neither may change between releases.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..model import Agent, Task
from ..model.task import TASK_KEYS, Affects
from .commands import script_of

# These count even at their defaults, because stored digests were made so. Add none: any other key counts
# only where it is set, and so a new key changes no stored digest.
_ALWAYS_COUNTED = {
    *("name", "prompt", "workdir", "base", "history", "carry", "setup", "agents", "judges", "judging"),
    *("checks", "allow", "protect", "timeouts", "sandboxed"),
    *("cli", "model", "effort", "args", "env", "files", "command", "patch"),  # of an entry
}


def keys_affecting(task: Task, effect: Affects, **forms: object) -> dict[str, Any]:
    """The values of the keys that declare an effect, to be digested.

    `forms` stand in for some values, as a folder's files do for its path. They always count.
    """
    names = [name for name, key in TASK_KEYS.items() if key.affects & effect]
    values = _counted(task, [name for name in names if name not in forms]) | forms
    return {name: values[name] for name in names if name in values}


def task_fingerprint(task: Task) -> str:
    """Digest what is asked and how it is checked. Agents and HEAD are left out: a baseline compares them."""
    return digest(list(_compared_keys(task).values()))


def task_parts(task: Task) -> dict[str, str]:
    """A digest of each key in `task_fingerprint`, to tell which one has changed."""
    return {key: digest(value) for key, value in _compared_keys(task).items()}


def race_fingerprint(task: Task) -> str:
    """Digest all keys that bear on a race's result."""
    entries = {
        "agents": [_counted(agent, Agent.model_fields) for agent in task.agents],
        "judges": [_counted(judge, Agent.model_fields) for judge in task.judges],
    }
    keys = keys_affecting(task, ~Affects.NOTHING, **entries)
    for name in ("hidden", "solution", "seal"):  # resuming compares these through the identities
        keys.pop(name, None)
    return digest([task_fingerprint(task), keys, scripts_of(task)])


def scripts_of(task: Task) -> list[Path | None]:
    """For each of the task's commands, the `./script` that it names, or None."""
    commands = [entry.command for entry in (*task.agents, *task.judges) if entry.command]
    commands += task.setup
    commands += [check.run for check in task.checks or ()]
    return [script_of(command, task.path.parent) for command in commands]


def digest(value: object) -> str:
    """A short digest of JSON data. A path in it stands for the content of its file."""
    text = json.dumps(value, sort_keys=True, default=content_digest)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _compared_keys(task: Task) -> dict[str, object]:
    checks = task.checks and sorted((check.name, check.run) for check in task.checks)
    return keys_affecting(task, Affects.BASELINE, checks=checks, hidden=task.hidden_files())


def _counted(record: Task | Agent, names: Iterable[str]) -> dict[str, Any]:
    """The plain values of those named fields that are set, or that always count."""
    fields = type(record).model_fields
    counted = {
        name for name in names if name in _ALWAYS_COUNTED or getattr(record, name) != fields[name].default
    }
    return record.model_dump(include=counted)


def content_digest(file: Path) -> str:
    """The SHA-256 of a file's content. A missing file counts as empty."""
    content = file.read_bytes() if file.is_file() else b""
    # A checkout with CRLF line endings has the same task.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
