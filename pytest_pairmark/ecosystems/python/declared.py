"""What a pyproject.toml or a setup.cfg declares, to see what a patch has added."""

import configparser
import tomllib
from dataclasses import dataclass
from typing import Any, Literal

from ..files import dig

# The settings by which a package manager takes a name from somewhere other than the user's index.
SOURCE_SETTINGS = (
    "tool.hatch.envs.default.workspace",
    "tool.pdm.source",
    "tool.pixi",
    "tool.poetry.source",
    "tool.rye.sources",
    "tool.rye.workspace",
    "tool.uv.extra-index-url",
    "tool.uv.find-links",
    "tool.uv.index",
    "tool.uv.index-url",
    "tool.uv.no-index",
    "tool.uv.pip",
    "tool.uv.sources",
    "tool.uv.workspace",
)


@dataclass(frozen=True)
class Section:
    """A list of dependencies: the project's own, an extra or a dependency group."""

    kind: Literal["main", "extra", "group"]
    name: str = ""


@dataclass(frozen=True)
class Dependency:
    """One entry of a section."""

    section: Section
    text: str  # a standard requirement, or the name of an entry in Poetry's own notation
    poetry_constraint: Any = None


MAIN = Section("main")


def parse_toml(text: str) -> dict[str, Any]:
    """The tables of a file. A broken one has none, and the checks will show it."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


def table(settings: dict[str, Any], path: str) -> dict[str, Any]:
    """The table at a dotted path; an empty one if anything else is there."""
    found = dig(settings, path)
    return found if isinstance(found, dict) else {}


def in_pyproject(project: dict[str, Any]) -> list[Dependency]:
    """Every dependency of a pyproject.toml."""
    found = _standard(MAIN, dig(project, "project.dependencies"))
    found += _standard(Section("group", "dev"), dig(project, "tool.uv.dev-dependencies"))
    for name, entries in table(project, "project.optional-dependencies").items():
        found += _standard(Section("extra", name), entries)
    for name, entries in table(project, "dependency-groups").items():
        found += _standard(Section("group", name), entries)

    found += _poetry(MAIN, table(project, "tool.poetry.dependencies"))
    found += _poetry(Section("group", "dev"), table(project, "tool.poetry.dev-dependencies"))
    for name, group in table(project, "tool.poetry.group").items():
        found += _poetry(Section("group", name), table(group, "dependencies"))
    return found


def in_setup_cfg(text: str) -> list[Dependency]:
    """The `install_requires` of a setup.cfg."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    try:
        parser.read_string(text)
    except configparser.Error:
        return []
    lines = parser.get("options", "install_requires", fallback="").splitlines()
    return _standard(MAIN, [line for line in lines if not line.startswith("file:")])


def _standard(section: Section, entries: object) -> list[Dependency]:
    if not isinstance(entries, list):
        return []
    texts = [entry.strip() for entry in entries if isinstance(entry, str)]
    return [Dependency(section, text) for text in texts if text[:1].isalnum()]  # never an option for pip


def _poetry(section: Section, entries: dict[str, Any]) -> list[Dependency]:
    return [Dependency(section, name, wanted) for name, wanted in entries.items() if name != "python"]
