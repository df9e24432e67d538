"""Reading a package.json, and telling which package manager it is for."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..files import parse_manifest, upward

_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_MANAGER_SETTINGS = {"pnpm-workspace.yaml": "pnpm", ".yarnrc.yml": "yarn"}


def fields_of(text: str) -> dict[str, Any]:
    """The fields of a package.json. A broken one has none, and the checks will show it."""
    try:
        return dict(json.loads(text))
    except (TypeError, ValueError, RecursionError):
        return {}


def required_by(manifests: Iterable[str], *sections: str) -> set[str]:
    """The packages that these texts of package.json list in some sections."""
    listed = (fields.get(section) for fields in map(fields_of, manifests) for section in sections)
    return {name for names in listed if isinstance(names, dict) for name in names}


def package_manager(workdir: Path, top: Path) -> str:
    """By the nearest lock file, else by the `packageManager` field, else by a manager's own settings."""
    folders = upward(workdir, top)
    declared = (str(package_in(folder).get("packageManager")).partition("@")[0] for folder in folders)
    return (
        _by_file(folders, _LOCK_FILES)
        or next((tool for tool in declared if tool in _LOCK_FILES.values()), None)
        or _by_file(folders, _MANAGER_SETTINGS)
        or "npm"
    )


def _by_file(folders: list[Path], tools: dict[str, str]) -> str | None:
    for folder in folders:
        for name, tool in tools.items():
            if (folder / name).is_file():
                return tool
    return None


def package_in(folder: Path) -> dict[str, Any]:
    """The fields of the package.json in a folder of the base, which must not be broken."""
    return parse_manifest(folder / "package.json", json.loads)
