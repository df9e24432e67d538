"""Commands that start with `./` and name a script beside their YAML file."""

import os
import re
import shlex
from pathlib import Path

_TASK_DIR = '"$PAIRMARK_TASK_DIR"/'
_FIRST_WORD = re.compile(r"""(?:[^\s;&|<>()'"\\]|\\.|'[^']*'|"[^"]*")+""")


def first_word(command: str) -> str:
    """The program that a shell command starts with, without its quotes."""
    found = _FIRST_WORD.match(command.lstrip())
    return shlex.split(found[0])[0] if found else ""


def located(command: str, named_in: Path, task_dir: Path) -> str:
    """The command with its script found beside the file that names it, in words that suit any machine."""
    command, word = command.strip(), first_word(command)
    if not (word.startswith("./") and os.path.isfile(named_in.parent / word)):  # noqa: PTH113 (never raises)
        return command
    script = shlex.quote(os.path.relpath(named_in.parent / word, task_dir))
    return _FIRST_WORD.sub(lambda _: _TASK_DIR + script, command, count=1)


def script_of(command: str, task_dir: Path) -> Path | None:
    """The script of a command that `located` rewrote."""
    if not command.startswith(_TASK_DIR):
        return None
    # Without any `..`, the path also holds for a task that was only read from a temporary folder.
    return Path(os.path.normpath(task_dir / first_word(command.removeprefix(_TASK_DIR))))
