"""The files that a CLI's settings name, such as the script of a hook. A seal must have them too.

Only keys that run or load something are read. Others name what must stay out, as `permissions.deny` does.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from .imports import IMPORT

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_KEYS = r"command|args|notify|plugin|instructions|\w+Helper|aws[A-Z]\w+|\w+_file|\w+_json"
# One pattern serves JSON, JSON with comments, and TOML.
_SETTING = re.compile(rf"""\b(?:{_KEYS})["']?\s*[:=]\s*({_STRING}|\[(?:\s*{_STRING}\s*,?)*)""")
_INCLUDE = re.compile(r"\{file:([^}]+)\}")
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".bash", ".rb", ".pl")
_MOST_FILES = 200


@dataclass
class NamedFiles:
    """What some settings need of the machine."""

    read: list[Path] = field(default_factory=list)
    written: list[Path] = field(default_factory=list)  # by a redirection, such as a hook's log


def named_files(settings: Mapping[Path, bytes], env: Mapping[str, str], checkout: Path) -> NamedFiles:
    """What these settings and instruction files name, and what the instruction files among those import."""
    found = NamedFiles()
    pending = list(settings.items())
    while pending and len(found.read) < _MOST_FILES:
        origin, content = pending.pop()
        for word, is_written in _words(origin, os.fsdecode(content)):
            path = _expanded(word, origin.parent, env)
            if is_written:
                found.written.append(path)
            elif path not in found.read and os.path.isfile(path) and os.access(path, os.R_OK):  # noqa: PTH113
                found.read.append(path)
                if not path.is_relative_to(checkout):  # there, the code beside it may be the answer
                    found.read += _code_beside(path)
                if path.suffix == ".md":
                    pending.append((path, path.read_bytes()))
    return found


def _words(origin: Path, text: str) -> Iterator[tuple[str, bool]]:
    """Each word that may be a path, and whether a command writes to it."""
    if origin.suffix == ".md":
        yield from ((word, False) for word in IMPORT.findall(text))
        return
    yield from ((word, False) for word in _INCLUDE.findall(text))
    for value in _SETTING.findall(text):
        for literal in re.findall(_STRING, value):
            with suppress(ValueError):  # the CLI itself will complain of that
                yield from _words_of_command(json.loads(literal) if literal[0] == '"' else literal[1:-1])


def _words_of_command(command: str) -> Iterator[tuple[str, bool]]:
    yield command, False
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    previous = ""
    for word in lexer:
        yield word.rpartition("=")[2], previous.endswith(">")
        previous = word


def _expanded(word: str, folder: Path, env: Mapping[str, str]) -> Path:
    word = re.sub(r"^(file://|~(?=/))", lambda found: "$HOME" if found[0] == "~" else "", word)
    return Path(os.path.normpath(folder / Template(word).safe_substitute(env)))


def _code_beside(script: Path) -> list[Path]:
    """What a script may load: its environment, its package, or the code in its folder. No other data."""
    if script.parent.name == "bin":
        return [script.parent]
    if script.suffix not in _CODE:
        return []
    found = [path for path in script.parent.glob("[!.]*") if _is_code(path)]
    for folder in script.parents[:2]:
        found += [folder / "package.json", folder / "node_modules"]
    return [path for path in found if path != script and os.access(path, os.R_OK)]


def _is_code(path: Path) -> bool:
    return path.suffix in _CODE or path.name in ("lib", "utils") or os.access(path / "__init__.py", os.R_OK)
