"""Installing the dependencies that a patch declares. Nothing runs unless a declaration changed."""

import configparser
import json
import re
import shlex
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..workspace.patch import Patch
from .detect import package_manager
from .kinds import dig, is_test

_NODE_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_NODE_INSTALL = {
    "npm": "npm install --no-audit --no-fund",
    # The copied node_modules may come from another store, which pnpm would otherwise stop to ask about.
    "pnpm": "pnpm install --no-frozen-lockfile --config.confirmModulesPurge=false",
    "yarn": "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
    "bun": "bun install",
}
_PYTHON_FILES = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.cfg|[^/]*requirements[^/]*\.txt|requirements/[^/]+\.txt)$"
)


def install_commands(patch: Patch, top: Path) -> list[str]:
    """Shell commands, to run at the top of the patched tree."""
    commands, requirements = [], list[str]()
    for path in (path for path in patch.paths if not is_test(path) or _PYTHON_FILES.search(path)):
        if path.rpartition("/")[2] == "package.json":
            if _node_dependencies(patch.before(path)) != _node_dependencies(patch.after(path)):
                commands += _node_install((top / path).parent, top)
        elif _PYTHON_FILES.search(path):
            before = set(_requirements(path, patch.before(path)))
            requirements += [each for each in _requirements(path, patch.after(path)) if each not in before]
    if requirements:
        wanted = shlex.join(dict.fromkeys(requirements))
        has_pip = "python -m pip --version >/dev/null 2>&1"
        commands.append(
            f"if {has_pip}; then python -m pip install {wanted}; else uv pip install {wanted}; fi"
        )
    return list(dict.fromkeys(commands))


def with_dependencies_kept(before: bytes | None, after: bytes | None) -> bytes | None:
    """A package.json as the base had it, with the patch's dependencies. None if those are the same."""
    if (dependencies := _node_dependencies(after)) == _node_dependencies(before):
        return None
    rest = {key: value for key, value in _package(before).items() if key not in _NODE_SECTIONS}
    return json.dumps(rest | dependencies, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"


def _package(content: bytes | None) -> dict[str, Any]:
    try:
        return dict(json.loads(content or b"{}"))
    except (TypeError, ValueError):
        return {}


def _node_dependencies(content: bytes | None) -> dict[str, Any]:
    return {key: value for key, value in _package(content).items() if key in _NODE_SECTIONS and value}


def _node_install(package: Path, top: Path) -> list[str]:
    if not package.is_dir():
        return []
    # npm, pnpm and yarn each find the workspace from one of its packages.
    return [
        f"cd {shlex.quote(str(package.relative_to(top)))} && {_NODE_INSTALL[package_manager(package, top)]}"
    ]


def _requirements(path: str, content: bytes | None) -> list[str]:
    text = (content or b"").decode("utf-8-sig", "replace")
    try:
        if path.endswith(".toml"):
            rows = list(_pyproject_requirements(tomllib.loads(text)))
        elif path.endswith(".cfg"):
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            rows = parser.get("options", "install_requires", fallback="").splitlines()
        else:
            rows = text.splitlines()
    except (configparser.Error, tomllib.TOMLDecodeError, AttributeError, TypeError):
        return []  # the checks will show a file that is broken
    cleaned = (re.sub(r"(^|\s)(#|--hash).*|\\$", "", row).strip() for row in rows if isinstance(row, str))
    return [row for row in cleaned if row and not row.startswith("-")]


def _pyproject_requirements(project: dict[str, Any]) -> Iterator[Any]:
    yield from dig(project, "project.dependencies") or ()
    for groups in ("project.optional-dependencies", "dependency-groups"):
        for group in (dig(project, groups) or {}).values():
            yield from group
    poetry = dig(project, "tool.poetry") or {}
    for table in (poetry, *poetry.get("group", {}).values()):
        for name, wanted in table.get("dependencies", {}).items():
            if name != "python":
                yield name + _poetry_version(wanted.get("version") if isinstance(wanted, dict) else wanted)


def _poetry_version(wanted: object) -> str:
    """The nearest that pip can say: ^1.2 becomes >=1.2."""
    version = re.sub(r"^(\^|~(?!=))", ">=", wanted) if isinstance(wanted, str) and wanted != "*" else ""
    return f"=={version}" if version[:1].isdigit() else version
