"""Reading the CLIs' settings. What is missing or malformed counts as empty: the CLI itself will complain."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

_JSON_STRING = r'("(?:\\.|[^"\\])*")'


def matching(folder: Path, *patterns: str) -> list[Path]:
    """The paths in a folder that match any of these patterns. A plain name need not exist."""
    found: list[Path] = []
    for pattern in patterns:
        with suppress(OSError):
            found += folder.glob(pattern) if "*" in pattern else [folder / pattern]
    return found


def named_by(env: Mapping[str, str], variable: str) -> list[Path]:
    """The file that a variable names by its absolute path, if it does."""
    path = Path(env.get(variable, ""))
    return [path] if path.is_absolute() else []


def contents(paths: Iterable[Path]) -> dict[Path, bytes]:
    """The readable files among these, with their contents."""
    return {path: path.read_bytes() for path in paths if os.access(path, os.R_OK) and path.is_file()}


def folders(folder: Path, *patterns: str) -> list[Path]:
    """The folders that match, and what links in them lead to: skills are often linked in."""
    found = [path for path in matching(folder, *patterns) if os.access(path, os.R_OK) and path.is_dir()]
    linked = [path for each in found for path in each.iterdir() if path.is_symlink() and path.exists()]
    return [*found, *linked]


def json_object(text: str) -> dict[str, Any]:
    try:
        return table(json.loads(text))
    except ValueError:
        return {}


def plain_json(text: str) -> str:
    """JSON without its comments and trailing commas."""
    text = re.sub(rf"(?s){_JSON_STRING}|//[^\n]*|/\*.*?\*/", r"\1", text)
    return re.sub(rf"{_JSON_STRING}|,(?=\s*[}}\]])", r"\1", text)


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def strings(values: Iterable[object]) -> list[str]:
    return [value for value in values if isinstance(value, str)]
