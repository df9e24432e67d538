"""The checks that a project has, told from its files."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import PairmarkError
from ..model import Check

_SCRIPTS = ("typecheck", "lint", "test", "build")
_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini")


def detect(workdir: Path, top: Path) -> list[Check]:
    """All but the tests are optional: old lint errors are not the agents' doing."""
    found = [*_node(workdir, top)]
    found += _python(workdir, top, has_rival=bool(found))
    if (workdir / "Cargo.toml").is_file():
        found.append(("cargo", "test", "cargo test --no-fail-fast"))
    if (workdir / "go.mod").is_file():
        found += [("go", "vet", "go vet ./..."), ("go", "test", "go test ./...")]
    if all(name != "test" for _, name, _ in found) and _has_make_test(workdir):
        found.append(("make", "test", "make test"))
    names = [name for _, name, _ in found]
    return [
        Check(name=name if names.count(name) == 1 else f"{name}:{tool}", run=run, optional=name != "test")
        for tool, name, run in found
    ]


def package_manager(workdir: Path, top: Path) -> str:
    """By the nearest lock file, else by the `packageManager` field."""
    folders = _upward(workdir, top)
    locked = (tool for folder in folders for name, tool in _LOCK_FILES.items() if (folder / name).is_file())
    declared = (str(_package(folder).get("packageManager")).partition("@")[0] for folder in folders)
    return next(locked, None) or next((tool for tool in declared if tool in _LOCK_FILES.values()), "npm")


def _node(workdir: Path, top: Path) -> Iterator[tuple[str, str, str]]:
    scripts = _package(workdir).get("scripts")
    for name in _SCRIPTS:
        script = scripts.get(name) if isinstance(scripts, dict) else None
        if script and "no test specified" not in str(script):
            tool = package_manager(workdir, top)
            yield tool, name, f"{tool} run {name}"


def _python(workdir: Path, top: Path, has_rival: bool) -> Iterator[tuple[str, str, str]]:
    declared = any((workdir / name).is_file() for name in _PYTHON_PROJECT)
    if not declared and (has_rival or any((workdir / name).is_file() for name in ("Cargo.toml", "go.mod"))):
        return  # a stray test_*.py in another language's project
    folders = _upward(workdir, top)
    tools = _tools(workdir)
    ruff_files = [folder / name for folder in folders for name in ("ruff.toml", ".ruff.toml")]
    if declared and (
        any("ruff" in _tools(folder) for folder in folders) or any(map(Path.is_file, ruff_files))
    ):
        yield "python", "ruff", "ruff check --no-fix ."
    mypy_ini = "".join(_text(workdir / name) for name in ("mypy.ini", ".mypy.ini", "setup.cfg"))
    if "mypy" in tools or "[mypy]" in mypy_ini:
        targets = {"files", "packages", "modules"} & {
            *tools.get("mypy", ()),
            *re.findall(r"(?m)^\w+", mypy_ini),
        }
        yield "python", "mypy", "mypy" if targets else "mypy ."
    if _has_python_tests(workdir):
        yield "python", "test", "python -m pytest"


def _has_python_tests(workdir: Path) -> bool:
    pending = [workdir]
    while pending:
        for path in pending.pop().iterdir():
            if re.fullmatch(r"test_.*\.py|.*_test\.py", path.name):
                return True
            foreign = path.name[0] == "." or path.name == "node_modules" or path.is_symlink()
            if not foreign and path.is_dir() and not (path / "pyvenv.cfg").exists():
                pending.append(path)
    return any("python_files" in _text(workdir / name) for name in _PYTHON_PROJECT)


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
