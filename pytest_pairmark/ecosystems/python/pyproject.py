"""Installing what a patch adds to a pyproject.toml or a setup.cfg: by uv, by Poetry, or else by pip."""

import configparser
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from ...text import decode, read_text
from ...workspace.paths import name_of
from ..files import dig, upward
from ..interface import Install, PatchedTree
from .installed import normalized
from .pip import index_name, own_packages, pip_install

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
# It keeps what else is installed, and the project's own editable install. Without `--python`, a
# .python-version file could have it replace the environment.
_UV_SYNC = 'uv sync --inexact --no-install-project --python "$VIRTUAL_ENV/bin/python"'
# Poetry 1 updates every package unless it is told not to. Poetry 2 has no such option, and needs none.
_POETRY_LOCK = "{ poetry lock --no-interaction --no-update 2>/dev/null || poetry lock --no-interaction; }"
_POETRY_INSTALL = "poetry install --no-interaction --no-root"
_POETRY_LOCATIONS = {"path", "file", "git", "url"}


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
    lines = _ini_lines(text, "options", "install_requires")
    return _standard(MAIN, [line for line in lines if not line.startswith("file:")])


def in_tox_ini(text: str) -> list[str]:
    """The `deps` that all its environments share, less options and what tox fills in."""
    lines = _ini_lines(text, "testenv", "deps")
    return [line for line in lines if line[:1].isalnum() and not re.search("[{:/]", line)]


def _ini_lines(text: str, section: str, key: str) -> list[str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    try:
        parser.read_string(text)
    except configparser.Error:
        return []
    return parser.get(section, key, fallback="").splitlines()


def _standard(section: Section, entries: object) -> list[Dependency]:
    if not isinstance(entries, list):
        return []
    texts = [entry.strip() for entry in entries if isinstance(entry, str)]
    return [Dependency(section, text) for text in texts if text[:1].isalnum()]  # never an option for pip


def _poetry(section: Section, entries: dict[str, Any]) -> list[Dependency]:
    return [Dependency(section, name, wanted) for name, wanted in entries.items() if name != "python"]


def project_installs(tree: PatchedTree) -> Iterator[Install]:
    """The installs for each project that declares something new."""
    for path in tree.patch.paths:
        if name_of(path) not in ("pyproject.toml", "setup.cfg") or tree.is_test(path):
            continue
        before = decode(tree.patch.before(path))
        after = decode(tree.patch.after(path))
        added = _added(path, before, after)
        project = _Project(path, tree.top)
        manager = project.manager()
        if not (manager and shutil.which(manager, path=tree.env.get("PATH"))):
            if added:
                yield from _by_pip(project, added, own_packages(tree))
        elif added or (after and _sources(before) != _sources(after)):
            sections = list(dict.fromkeys(each.section for each in added if each.section != MAIN))
            yield from _by_uv(project, sections) if manager == "uv" else _by_poetry(project, added, sections)


@dataclass(frozen=True)
class _Project:
    """A Python project in a patched tree."""

    path: str  # of the file that the patch changed
    top: Path

    @property
    def folder(self) -> Path:
        return (self.top / self.path).parent

    @cached_property
    def settings(self) -> dict[Path, dict[str, Any]]:
        """The pyproject.toml of its folder and of each above it, as a workspace decides for its members."""
        return {
            each: parse_toml(read_text(each / "pyproject.toml")) for each in upward(self.folder, self.top)
        }

    @property
    def own_settings(self) -> dict[str, Any]:
        return self.settings[self.folder]

    def manager(self) -> str | None:
        """`uv` or `poetry`, by the lock file and then by the settings. None for any other project."""
        if name_of(self.path) == "setup.cfg":
            return None
        if (self.folder / "poetry.lock").is_file():
            return "poetry"
        if (self.folder / "uv.lock").is_file():
            return "uv"
        if table(self.own_settings, "tool.poetry"):
            return "poetry"
        for folder, settings in self.settings.items():
            if table(settings, "tool.uv") or (folder / "uv.lock").is_file() or (folder / "uv.toml").is_file():
                return "uv"
        return None

    def source_setting(self) -> str | None:
        """A setting that says where packages come from, which pip would not read."""
        for folder, settings in self.settings.items():
            if (folder / "uv.toml").is_file():
                return "uv.toml"
            for name in SOURCE_SETTINGS:
                if dig(settings, name):
                    return f"[{name}]"
        return None

    def install(self, command: str) -> Install:
        return Install.within(self.folder, self.top, command)


def _added(path: str, before: str, after: str) -> list[Dependency]:
    """The dependencies that are new or changed in a file."""
    if name_of(path) == "setup.cfg":
        old, new = in_setup_cfg(before), in_setup_cfg(after)
    else:
        old, new = in_pyproject(parse_toml(before)), in_pyproject(parse_toml(after))
    return [dependency for dependency in new if dependency not in old]


def _sources(text: str) -> list[Any]:
    settings = parse_toml(text)
    return [dig(settings, name) for name in SOURCE_SETTINGS]


def _by_uv(project: _Project, sections: list[Section]) -> Iterator[Install]:
    """The main dependencies, and then the changed extras and groups, which may fail by themselves."""
    yield project.install(_UV_SYNC)
    # Of those that exclude each other, only the user can say which is wanted.
    exclusive = exclusive_sections(project.own_settings)
    options = [f"--{section.kind}={section.name}" for section in sections if section not in exclusive]
    if options:
        yield project.install(f"{_UV_SYNC} {shlex.join(options)}")


def exclusive_sections(settings: dict[str, Any]) -> list[Section]:
    """The extras and groups that `tool.uv.conflicts` names."""
    sections = []
    for conflict in _as_list(dig(settings, "tool.uv.conflicts")):
        for side in _as_list(conflict):
            sections += [Section("extra", dig(side, "extra")), Section("group", dig(side, "group"))]
    return sections


def _by_poetry(project: _Project, added: list[Dependency], sections: list[Section]) -> Iterator[Install]:
    yield project.install(f"{_POETRY_LOCK} && {_POETRY_INSTALL}")
    options = [
        f"--extras={each.name}" if each.kind == "extra" else f"--with={each.name}" for each in sections
    ]
    for extra, names in table(project.own_settings, "tool.poetry.extras").items():
        if any(dependency.text in _as_list(names) for dependency in added):
            options.append(f"--extras={extra}")
    if options:
        yield project.install(f"{_POETRY_INSTALL} {shlex.join(options)}")


def _by_pip(project: _Project, added: list[Dependency], own: set[str]) -> Iterator[Install]:
    """Each section alone, as extras may exclude each other. The main one is last, so its versions hold."""
    if setting := project.source_setting():
        yield Install.impossible(
            f"{setting} says where the packages of {project.path} come from, and pip cannot read that: "
            "put uv or Poetry on PATH if the project uses one, or install them in `setup`"
        )
        return
    try:
        wanted = _requirements(project, added)
    except Exception as error:  # poetry-core refuses an entry with errors of many kinds
        yield Install.impossible(f"Poetry cannot read the dependencies in {project.path}: {error}")
        return
    for section in sorted(wanted, key=lambda section: section == MAIN):
        local = [text for text in wanted[section] if index_name(text) in own]
        others = [text for text in wanted[section] if text not in local]
        if others:
            yield pip_install(others, project.folder, project.top)
        if local:
            yield pip_install(local, project.folder, project.top, own.intersection(map(index_name, local)))


def _requirements(project: _Project, added: list[Dependency]) -> dict[Section, list[str]]:
    """The added dependencies as standard requirements, by section."""
    # Poetry's table may say where a package of the standard list lies.
    located = {
        normalized(each.text): each
        for each in in_pyproject(project.own_settings)
        if isinstance(each.poetry_constraint, dict) and _POETRY_LOCATIONS & each.poetry_constraint.keys()
    }
    itself = normalized(str(dig(project.own_settings, "project.name") or ""))
    wanted: dict[Section, list[str]] = {}
    for dependency in added:
        name = index_name(dependency.text)
        if name != itself:  # an extra may name the project's other extras
            texts = _as_standard(located.get(name or "", dependency), project.folder)
            wanted.setdefault(dependency.section, []).extend(texts)
    return wanted


def _as_standard(dependency: Dependency, folder: Path) -> list[str]:
    """A dependency as pip takes it. Poetry's own library reads what is in Poetry's notation."""
    if dependency.poetry_constraint is None:
        return [dependency.text]
    # It is slow to import, and seldom needed.
    from poetry.core.factory import Factory  # type: ignore[import-not-found, unused-ignore]

    constraints = _as_list(dependency.poetry_constraint) or [dependency.poetry_constraint]
    read = [Factory.create_dependency(dependency.text, each, root_dir=folder) for each in constraints]
    return [each.to_pep_508() for each in read]


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
