"""The settings and download caches that the user's package managers keep in HOME."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from ..process.secrets import secrets_in_text

_SETTINGS = (".gitconfig", ".config/git/config", ".config/git/ignore", ".config/go/env", ".cargo/config.toml")
# These name registries, and may hold their passwords.
_REGISTRY_SETTINGS = (
    *(".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/pnpm/rc"),
    *(".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml"),
    *(".config/pypoetry/config.toml", ".m2/settings.xml", ".gradle/gradle.properties"),
)
_REGISTRY_LOGINS = (".config/pypoetry/auth.toml", ".cargo/credentials.toml", ".netrc")
# Where tools download other tools. They take a lock there even if they have nothing to download.
_DOWNLOADED_TOOLS = (
    *(".cache/Cypress", ".cache/ms-playwright", ".cache/puppeteer"),
    *(".cache/node/corepack", ".local/share/uv/python", ".rustup"),
)
_REGISTRY_VARIABLES = ("PIP_CONFIG_FILE", "PIP_CONSTRAINT", "NPM_CONFIG_USERCONFIG", "UV_CONFIG_FILE")


def settings(home: Path, *, registries: bool, passwords: bool) -> dict[Path, bytes]:
    """The files to copy into a seal. Without `passwords`, each line that holds a secret is left out."""
    names = [
        *_SETTINGS,
        *(_REGISTRY_SETTINGS if registries else ()),
        *(_REGISTRY_LOGINS if passwords else ()),
    ]
    paths = [home / name for name in names]
    files = {path: path.read_bytes() for path in paths if os.access(path, os.R_OK) and path.is_file()}
    return files if passwords else {path: _without_secrets(content) for path, content in files.items()}


def _without_secrets(content: bytes) -> bytes:
    lines = content.splitlines(keepends=True)
    return b"".join(line for line in lines if not secrets_in_text(os.fsdecode(line)))


def registry_files(env: Mapping[str, str]) -> list[Path]:
    """The settings for registries that variables name."""
    return [Path(env[name]) for name in _REGISTRY_VARIABLES if env.get(name, "").startswith("/")]


def downloaded_tools(home: Path) -> list[Path]:
    """The folders of browsers, compilers and interpreters that tools have downloaded."""
    return [home / name for name in _DOWNLOADED_TOOLS if os.access(home / name, os.R_OK)]


def caches(home: Path, env: Mapping[str, str], manifests: Collection[str]) -> list[Path]:
    """The folders in which a project with these manifests has its dependencies, outside its tree."""
    folders = []
    if "Cargo.toml" in manifests:
        cargo = Path(env.get("CARGO_HOME") or home / ".cargo")
        folders += [cargo / "registry", cargo / "git"]
    if "go.mod" in manifests:
        workspace = Path(env.get("GOPATH", "").partition(os.pathsep)[0] or home / "go")
        folders.append(Path(env.get("GOMODCACHE") or workspace / "pkg/mod"))
    return [folder for folder in folders if folder.is_absolute() and os.access(folder, os.R_OK)]
