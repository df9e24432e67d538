"""What tools find in the folders above a checkout. A tree lies elsewhere, so it gets copies above itself."""

import os
import re
from pathlib import Path

from ..errors import PairmarkError
from ..model import Task
from .template import RepoTemplate

# Each of these stands alone, and the nearest one counts.
_SETTINGS = (
    ".browserslistrc",
    ".editorconfig",
    ".eslintrc",
    ".eslintrc.json",
    ".eslintrc.yml",
    ".golangci.yml",
    ".mocharc.json",
    ".mocharc.yml",
    ".node-version",
    ".nvmrc",
    ".prettierrc",
    ".prettierrc.json",
    ".python-version",
    ".ruff.toml",
    ".rustfmt.toml",
    ".tool-versions",
    "clippy.toml",
    "mypy.ini",
    "ruff.toml",
    "rust-toolchain",
    "rust-toolchain.toml",
    "rustfmt.toml",
)
# Their tools read these from the home folder wherever a project lies.
_SETTINGS_UNLESS_AT_HOME = (".cargo/config.toml", ".cargo/config", ".yarnrc.yml")
_CREDENTIAL = re.compile(r"(?i)token|password|npmAuth")  # a sealed agent must not be shown one
# In pytest's order, each with the text that makes it pytest's.
_PYTEST_SETTINGS = {
    "pytest.toml": "",
    ".pytest.toml": "",
    "pytest.ini": "",
    ".pytest.ini": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}


def settings_above(repo: Path) -> dict[str, Path]:
    """The settings that apply to the checkout from above, by their place from the top of a tree."""
    found: dict[str, Path] = {}
    for folder in repo.parents:
        at_home = str(folder) == os.environ.get("HOME")
        for name in _SETTINGS if at_home else (*_SETTINGS, *_SETTINGS_UNLESS_AT_HOME):
            if _is_readable_file(folder / name) and not _CREDENTIAL.search(_text(folder / name)):
                found.setdefault(f"../{name}", folder / name)
    for file in _pytest_settings_above(repo):
        found[f"../{file.name}"] = file
    return found


def node_modules_above(repo: Path) -> Path | None:
    """Where Node finds the packages of a project that has none installed in itself."""
    if not (repo / "package.json").is_file() or (repo / "node_modules").is_dir():
        return None
    folders = (folder / "node_modules" for folder in repo.parents)
    return next(filter(os.path.isdir, folders), None)


def refuse_workspace_above(task: Task, template: RepoTemplate) -> None:
    """Stop at a project that builds only as a member of a Cargo or Go workspace around its repo."""
    if problem := _cargo_workspace_problem(task.repo, template) or _go_workspace_problem(task.repo, template):
        raise PairmarkError(problem)


def _pytest_settings_above(repo: Path) -> list[Path]:
    """The file that pytest takes its settings from, and the conftest.py beside it, if they lie above."""
    for folder in (repo, *repo.parents):
        for name, section in _PYTEST_SETTINGS.items():
            if _is_readable_file(folder / name) and section in _text(folder / name):
                files = [folder / name, folder / "conftest.py"]
                return [] if folder == repo else list(filter(_is_readable_file, files))
    return []


def _cargo_workspace_problem(repo: Path, template: RepoTemplate) -> str | None:
    manifest = (template.read("Cargo.toml") or b"").decode(errors="replace")
    inherits = re.search(r"(?m)^[^#]*\bworkspace\s*=\s*true", manifest)
    if not inherits or re.search(r"(?m)^\s*\[workspace", manifest):
        return None
    outer = _nearest_above(repo, "Cargo.toml") or "a workspace above the repo"
    return (
        f"Cargo.toml inherits from {outer}, which no tree has: "
        "race the repo that holds the workspace, with `workdir` naming this crate"
    )


def _go_workspace_problem(repo: Path, template: RepoTemplate) -> str | None:
    if "go.mod" not in template.files or "go.work" in template.files or os.environ.get("GOWORK") == "off":
        return None
    workspace = _nearest_above(repo, "go.work")
    if workspace is None:
        return None
    own = (template.read("go.mod") or b"").decode(errors="replace")
    for member in re.findall(r"(?m)^\s*(?:use\s+)?(\.[^\s)]*)", _text(workspace)):
        folder = (workspace.parent / member).resolve()
        named = re.search(r"(?m)^module\s+(\S+)", _text(folder / "go.mod"))
        if not named or folder.is_relative_to(repo) or re.search(rf"{re.escape(named[1])}\s.*=>", own):
            continue
        imports = ("-e", f'"{named[1]}"', "-e", f'"{named[1]}/')
        if template.git("grep", "--cached", "-l", "--fixed-strings", *imports, "--", "*.go", ok=1):
            path = os.path.relpath(folder, repo)
            return (
                f"{workspace} takes {named[1]} from {path}, and no tree has that go.work: "
                f"add `replace {named[1]} => {path}` to go.mod, or set GOWORK=off to race without it"
            )
    return None


def _nearest_above(repo: Path, name: str) -> Path | None:
    return next(filter(_is_readable_file, (folder / name for folder in repo.parents)), None)


def _is_readable_file(path: Path) -> bool:
    return os.access(path, os.R_OK) and path.is_file()


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if _is_readable_file(path) else ""
