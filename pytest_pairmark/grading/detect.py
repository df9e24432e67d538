"""The checks that a project has, told from its files."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import PairmarkError
from ..model import Check
from ..runners import RUNNERS, pytest

_SCRIPTS = ("typecheck", "lint", "test", "build")
_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_MANAGER_SETTINGS = {"pnpm-workspace.yaml": "pnpm", ".yarnrc.yml": "yarn"}


class _Found(NamedTuple):
    tool: str
    name: str
    run: str


def detect(workdir: Path, top: Path) -> list[Check]:
    """All but the tests are optional: old lint errors are not the agents' doing."""
    node = _node(workdir, top)
    others = _other_languages(workdir)
    found = [*node, *_python(workdir, top, has_rival=bool(node or others)), *others]
    if all(each.name != "test" for each in found) and _has_make_test(workdir):
        found.append(_Found("make", "test", "make test"))
    names = [each.name for each in found]
    checks = []
    for tool, name, run in found:
        unique = name if names.count(name) == 1 else f"{name}:{tool}"
        checks.append(Check(name=unique, run=run, optional=name != "test"))
    return checks


def package_manager(workdir: Path, top: Path) -> str:
    """By the nearest lock file, else by the `packageManager` field, else by a manager's own settings."""
    folders = _upward(workdir, top)
    declared = (str(_package(folder).get("packageManager")).partition("@")[0] for folder in folders)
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


def _node(workdir: Path, top: Path) -> list[_Found]:
    scripts = _package(workdir).get("scripts")
    if not isinstance(scripts, dict):
        return []
    names = [name for name in _SCRIPTS if scripts.get(name) and "no test specified" not in str(scripts[name])]
    tool = package_manager(workdir, top)
    return [_Found(tool, name, f"{tool} run {name}") for name in names]


def _other_languages(workdir: Path) -> list[_Found]:
    """The tests of each runner but pytest, which yields to another language."""
    found = []
    for runner in RUNNERS:
        tests = None if isinstance(runner, pytest.Pytest) else runner.detect(workdir)
        if tests and runner.key == "go":
            found.append(_Found("go", "vet", "go vet ./..."))
        if tests:
            found.append(_Found(runner.key, "test", tests))
    return found


def _python(workdir: Path, top: Path, has_rival: bool) -> list[_Found]:
    declared = any((workdir / name).is_file() for name in pytest.PROJECT_FILES)
    if has_rival and not declared:
        return []  # a stray test_*.py in another language's project
    commands = {
        "ruff": _ruff(workdir, top) if declared else None,
        "mypy": _mypy(workdir),
        "test": pytest.Pytest().detect(workdir),
    }
    return [_Found("python", name, run) for name, run in commands.items() if run]


def _ruff(workdir: Path, top: Path) -> str | None:
    for folder in _upward(workdir, top):
        if "ruff" in _tools(folder) or (folder / "ruff.toml").is_file() or (folder / ".ruff.toml").is_file():
            return "ruff check --no-fix ."
    return None


def _mypy(workdir: Path) -> str | None:
    tools = _tools(workdir)
    ini = "".join(_text(workdir / name) for name in ("mypy.ini", ".mypy.ini", "setup.cfg"))
    if "mypy" not in tools and "[mypy]" not in ini:
        return None
    keys = {*tools.get("mypy", ()), *re.findall(r"(?m)^\w+", ini)}
    return "mypy" if keys & {"files", "packages", "modules"} else "mypy ."


def _has_make_test(workdir: Path) -> bool:
    rules = "\n".join(_text(workdir / name) for name in ("GNUmakefile", "makefile", "Makefile"))
    return re.search(r"(?m)^([\w.-]+ )*test( [\w.-]+)* *:(?!=)", rules) is not None


def _upward(workdir: Path, top: Path) -> list[Path]:
    return [folder for folder in (workdir, *workdir.parents) if folder.is_relative_to(top)]


def _package(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(_text(folder / "package.json") or "{}"))
    except (TypeError, ValueError) as error:
        raise PairmarkError(
            f"package.json of the base is not valid ({error}): fix it, or list `checks`"
        ) from None


def _tools(folder: Path) -> dict[str, Any]:
    try:
        return dict(tomllib.loads(_text(folder / "pyproject.toml")).get("tool", {}))
    except (TypeError, ValueError) as error:
        raise PairmarkError(
            f"pyproject.toml of the base is not valid ({error}): fix it, or list `checks`"
        ) from None


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
