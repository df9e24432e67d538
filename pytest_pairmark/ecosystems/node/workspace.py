"""The members of a workspace, and which of them must be built before another's tests run."""

from collections.abc import Iterator
from pathlib import Path

from ...text import read_text
from ..files import has_any, upward
from ..projects import projects_below
from .package import fields_of, package_manager, required_by


def workspace_of(package: Path, top: Path) -> Path | None:
    """The folder above a package that declares a workspace."""
    for folder in upward(package, top)[1:] if has_any([package], "package.json") else ():
        if has_any([folder], "pnpm-workspace.yaml") or "workspaces" in fields_of(_manifest(folder)):
            return folder
    return None


def builds_before_tests(package: Path, top: Path) -> list[tuple[Path, str]]:
    """The members that a package imports from their build output, in order, each with its build command."""
    root = workspace_of(package, top)
    if root is None:
        return []
    folders = projects_below(root, lambda folder: has_any([folder], "package.json"))
    members = {str(fields_of(_manifest(folder)).get("name")): folder for folder in folders}
    build = f"{package_manager(package, top)} run build"
    return [(each, build) for each in _required(package, members, {package}) if _is_unbuilt(each)]


def _required(package: Path, members: dict[str, Path], seen: set[Path]) -> Iterator[Path]:
    """Each member after those that it requires itself."""
    for name in sorted(required_by([_manifest(package)], "dependencies", "devDependencies")):
        if name in members and members[name] not in seen:
            seen.add(members[name])
            yield from _required(members[name], members, seen)
            yield members[name]


def _is_unbuilt(package: Path) -> bool:
    """Whether it has a build, and an entry point in a folder that is not there."""
    fields = fields_of(_manifest(package))
    entries = _paths_in([fields.get("main"), fields.get("exports")])
    folders = {Path(entry).parts[0] for entry in entries if len(Path(entry).parts) > 1}
    scripts = fields.get("scripts")
    has_build = isinstance(scripts, dict) and "build" in scripts
    return has_build and any(not (package / folder).exists() for folder in folders if "*" not in folder)


def _paths_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _paths_in(each)


def _manifest(folder: Path) -> str:
    return read_text(folder / "package.json")
