"""The commands that an agent in a restricted mode may run."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..model import Check
from .detect import package_manager

_READ_ONLY_GIT = ("git status", "git diff", "git log", "git show", "git blame", "git grep", "git ls-files")
_PYTHON = ("pip", "python -m pip", "uv")
_MANAGERS = {
    "pyproject.toml": _PYTHON,
    "setup.py": _PYTHON,
    "requirements.txt": _PYTHON,
    "poetry.lock": ("poetry",),
    "Cargo.toml": ("cargo",),
    "go.mod": ("go",),
}


def allowed_commands(checks: Sequence[Check], top: Path, workdir: str) -> list[str]:
    """The checks, the package manager and read-only git, each with any further arguments."""
    folders = (top / workdir, top)
    # The CLIs match each part of a compound command by itself.
    parts = (part.strip() for check in checks for part in re.split(r"&&|\|\||[;|\n]", check.run))
    commands = [part for part in parts if part and not re.search(r"[()]|PAIRMARK_TASK_DIR", part)]
    if "python -m pytest" in commands:
        commands.append("pytest")
    if any((folder / "package.json").is_file() for folder in folders):
        commands.append(package_manager(*folders))
    for name, managers in _MANAGERS.items():
        if any((folder / name).is_file() for folder in folders):
            commands += managers
    return list(dict.fromkeys([*commands, *_READ_ONLY_GIT]))
