"""Finding and reading manifests."""

import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import PairmarkError
from ..text import read_text


def upward(folder: Path, top: Path) -> list[Path]:
    """A folder and those above it, up to the top of the tree."""
    return [each for each in (folder, *folder.parents) if each.is_relative_to(top)]


def has_any(folders: list[Path], *names: str) -> bool:
    """Whether one of these folders holds a file with one of these names."""
    return any((folder / name).is_file() for folder in folders for name in names)


def is_readable_file(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file()


def nearest_above(repo: Path, name: str) -> Path | None:
    """The file of this name in the nearest folder above the repo that has one."""
    return next(filter(is_readable_file, (folder / name for folder in repo.parents)), None)


def parse_manifest(file: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    """The content of a manifest that checks are detected from. It may be missing, but not broken."""
    text = read_text(file)
    try:
        return dict(parse(text)) if text else {}
    except (TypeError, ValueError) as error:
        raise PairmarkError(
            f"{file.name} of the base is not valid ({error}): fix it, or list `checks`"
        ) from None


def toml_sections(keys: str) -> Callable[[str], object]:
    """A function that picks these dotted keys out of a TOML text. It gives a broken text whole."""

    def pick(text: str) -> object:
        try:
            document = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            return text
        return [dig(document, key) for key in keys.split()]

    return pick


def dig(document: Any, dotted: str) -> Any:
    """The value under a key such as `tool.ruff`; None if there is none."""
    for key in dotted.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document
