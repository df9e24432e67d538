"""What of the user's own files, settings and variables bears on a CLI's work.

A setting counts unless it is known not to: an attempt that is paid for twice is better than a wrong answer.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .named_files import named_files

# Keys, at any depth, that say how a provider is reached or paid, and not what the agent does.
_ACCESS = re.compile(
    r"api_?key|(^|_)(key|token|pat)$|(access|auth|bearer)token|secret|password|credential|headers|authorization"
    r"|base_?url|proxy|_certs?(_|$)|telemetry|^otel|autoupdate|error_reporting|nonessential|survey",
    re.IGNORECASE,
)
_CACHES = ("__pycache__", "node_modules")


@dataclass(frozen=True)
class Influence:
    name: str  # for the user, as in "the setting `hooks` has changed"
    value: object  # JSON data, in which a path stands for the content of its file
    files: tuple[Path, ...] = ()  # those that it was read from


def of_files(folder: Path, *names: str, env: Mapping[str, str]) -> Iterator[Influence]:
    """Each of these files and folders that has something in it, with all that its instructions import."""
    for name in names:
        files = list(_files_at(folder / name))
        texts = {file: file.read_bytes() for file in files if file.suffix == ".md"}
        files += named_files(texts, env, folder).read
        contents = {os.path.relpath(file, folder): file for file in files if file.is_file()}
        if contents:
            yield Influence(f"your own {name}", contents, tuple(contents.values()))


def of_settings(settings: Mapping[str, Any], ignored: str, *files: Path) -> Iterator[Influence]:
    """Each setting, less the keys whose dotted names match the pattern `ignored`."""
    for key, value in _bearing(settings, ignored).items():
        yield Influence(f"the setting `{key}`", value, files)


def of_variables(env: Mapping[str, str], pattern: str) -> Iterator[Influence]:
    for name, value in env.items():
        if value and re.fullmatch(pattern, name):
            yield Influence(f"the variable {name}", value)


def _bearing(settings: Mapping[str, Any], ignored: str, above: str = "") -> dict[str, Any]:
    kept = {}
    for key, value in settings.items():
        if _ACCESS.search(key) or re.fullmatch(ignored, above + key):
            continue
        inner = _bearing(value, ignored, f"{above}{key}.") if isinstance(value, dict) else repr(value)
        if inner and value != []:
            kept[key] = inner
    return kept


def _files_at(path: Path) -> Iterator[Path]:
    """A file, or those below a folder. What a CLI or a tool keeps there for itself is left out."""
    found = [path]
    seen = set()
    for folder, folders, names in os.walk(path, followlinks=True):  # skills are often linked in
        folders[:] = [name for name in sorted(folders) if _is_users(name)]
        if os.path.realpath(folder) in seen:
            folders.clear()
            continue
        seen.add(os.path.realpath(folder))
        found += [Path(folder, name) for name in names if _is_users(name)]
    for file in found:
        with suppress(OSError):
            if file.is_file() and file.stat().st_size and os.access(file, os.R_OK):
                yield file


def _is_users(name: str) -> bool:
    return not (name.startswith(".") or name.endswith((".log", ".jsonl")) or name in _CACHES)
