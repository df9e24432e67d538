"""A package.json: its fields, its package manager, and installing what a patch declares in it."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...errors import PairmarkError
from ...text import decode
from ...workspace.patch import Patch
from ...workspace.paths import name_of
from ..files import parse_manifest, upward
from ..interface import Install, PatchedTree

LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
MANAGER_SETTINGS = {"pnpm-workspace.yaml": "pnpm", ".yarnrc.yml": "yarn"}
# What is wanted, and where it comes from. Without `workspaces`, a member's name would go to the registry.
SECTIONS = (
    *("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"),
    *("workspaces", "overrides", "resolutions", "pnpm"),
)
# By these, a manager knows a member of the workspace for the package that another one asks for.
_IDENTITY = ("name", "version")
_ENTRY_POINTS = ("type", "main", "module", "exports", "imports", "types")
_COMMANDS = {
    "npm": "npm install --no-audit --no-fund",
    # The copied node_modules may come from another store, which pnpm would otherwise stop to ask about.
    "pnpm": "pnpm install --no-frozen-lockfile --config.confirmModulesPurge=false",
    "yarn": "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
    "bun": "bun install",
}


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
        _by_file(folders, LOCK_FILES)
        or next((tool for tool in declared if tool in LOCK_FILES.values()), None)
        or _by_file(folders, MANAGER_SETTINGS)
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


def installs(tree: PatchedTree) -> Iterator[Install]:
    """An install in each package whose dependencies changed. Each manager finds the workspace from there."""
    top = tree.top
    for path in tree.patch.paths:
        if tree.is_test(path) or not _declares_differently(tree.patch, path) or not (top / path).is_file():
            continue
        package = (top / path).parent
        try:
            manager = package_manager(package, top)
        except PairmarkError:
            yield Install.impossible(f"a package.json above {path} is not valid")
        else:
            yield Install.within(_folder_to_install(package, top, manager), top, _COMMANDS[manager])


def _folder_to_install(package: Path, top: Path, manager: str) -> Path:
    """pnpm installs its whole workspace from any folder in it, so once is enough."""
    above = upward(package, top) if manager == "pnpm" else []
    return next((folder for folder in above if (folder / "pnpm-workspace.yaml").is_file()), package)


def with_dependencies_kept(before: bytes | None, after: bytes | None) -> bytes | None:
    """A package.json as the base had it, with what the patch needs installed. None if that is no change."""
    if after is None:
        return None
    kept = (*SECTIONS, *_IDENTITY, *(_ENTRY_POINTS if before is None else ()))
    old = fields_of(decode(before))
    merged = {key: value for key, value in old.items() if key not in kept}
    merged |= {key: value for key, value in fields_of(decode(after)).items() if key in kept}
    if merged == old:
        return None
    return json.dumps(merged, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"


def _declares_differently(patch: Patch, path: str) -> bool:
    if name_of(path) == "pnpm-workspace.yaml":  # it lists the members, and holds the catalog of versions
        return True
    if name_of(path) != "package.json":
        return False
    return _dependencies(patch.before(path)) != _dependencies(patch.after(path))


def _dependencies(content: bytes | None) -> dict[str, Any]:
    return {key: value for key, value in fields_of(decode(content)).items() if key in SECTIONS and value}
