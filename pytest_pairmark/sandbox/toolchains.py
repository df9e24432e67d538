"""What the user's package managers keep in HOME and in variables, and a seal must bring along."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from ..process.secrets import secrets_in_text

if TYPE_CHECKING:
    from .tools import Tools

_ON_MACOS = {".config": ("Library/Application Support", "Library/Preferences"), ".cache": ("Library/Caches",)}


@dataclass(frozen=True)
class Toolchain:
    """Each text lists names between spaces. Paths go from HOME. Toolchains add up with `+`."""

    settings: str = ""  # the files that every sealed step gets
    registry_settings: str = ""  # those that name registries, and may hold their passwords
    registry_logins: str = ""  # those that only installs get
    upload_logins: str = ""  # those for publishing. No step gets them, and their secrets are masked
    registry_variables: str = ""  # each names a file of registry settings
    index_variables: str = ""  # each lists indexes, which may be folders of this machine
    credentials: str = ""  # patterns for the secret variables that installs and `setup` keep
    downloaded_tools: str = ""  # tools take a lock in these folders even if they have nothing to download
    path_variables: str = ""  # each names files or folders that tools read
    build_cache_variables: str = ""  # each names a cache that is keyed by content, and so suits any tree
    installation_marks: str = ""  # a folder with one of these beside its programs is needed whole
    installation_names: str = ""  # and so is a folder of such a name, with programs anywhere below
    show_needs: tuple[Callable[["Tools", Path], None], ...] = ()  # each adds what an installation refers to

    def __add__(self, other: "Toolchain") -> "Toolchain":
        texts = [each.name for each in fields(self) if each.name != "show_needs"]
        joined = {name: f"{getattr(self, name)} {getattr(other, name)}" for name in texts}
        return Toolchain(**joined, show_needs=self.show_needs + other.show_needs)

    def files(self, home: Path, *, registries: bool, passwords: bool) -> dict[Path, bytes]:
        """The files to copy into a seal. Without `passwords`, each line that holds a secret is left out."""
        names = self.settings.split()
        names += self.registry_settings.split() if registries else []
        names += self.registry_logins.split() if passwords else []
        paths = _in_home(home, names)
        files = {path: path.read_bytes() for path in paths if os.access(path, os.R_OK) and path.is_file()}
        return files if passwords else {path: _without_secrets(content) for path, content in files.items()}

    def registry_files(self, env: Mapping[str, str]) -> list[Path]:
        """The settings for registries that variables name. /dev/null is none, and a mount would break it."""
        paths = [Path(env.get(name, "")) for name in self.registry_variables.split()]
        return [path for path in paths if path.is_absolute() and os.path.isfile(path)]  # noqa: PTH113

    def local_indexes(self, env: Mapping[str, str]) -> list[Path]:
        """The folders that variables name as indexes of packages, by a path or a file URL."""
        named = [word for name in self.index_variables.split() for word in env.get(name, "").split()]
        paths = [
            unquote(word.removeprefix("file://")) if word.startswith("file://") else word for word in named
        ]
        return [Path(path) for path in paths if path.startswith("/")]

    def tool_folders(self, home: Path) -> list[Path]:
        """The folders of browsers, compilers and interpreters that tools have downloaded."""
        return [path for path in _in_home(home, self.downloaded_tools.split()) if os.access(path, os.R_OK)]


# Of git, of the system, and of languages that have no ecosystem of their own here.
GENERAL_TOOLCHAIN = Toolchain(
    settings=".gitconfig .config/git/config .config/git/ignore",
    registry_settings=".m2/settings.xml .gradle/gradle.properties",
    registry_logins=".netrc",
    # GIT_CONFIG_* is how a job gives git its login, for dependencies in private repos.
    credentials="""
        COMPOSER_AUTH MAVEN_* ORG_GRADLE_PROJECT_* NUGET_* ARTIFACTORY_* CODEARTIFACT_* NEXUS_*
        GIT_CONFIG_*
    """,
    path_variables="""
        LD_LIBRARY_PATH PKG_CONFIG_PATH DOTNET_ROOT JAVA_HOME
        DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH DYLD_FRAMEWORK_PATH DEVELOPER_DIR SDKROOT
        ASDF_DIR ASDF_DATA_DIR ASDF_CONFIG_FILE MISE_DATA_DIR MISE_CONFIG_DIR MISE_GLOBAL_CONFIG_FILE
        NVM_DIR VOLTA_HOME
        CURL_CA_BUNDLE GIT_SSL_CAINFO SSL_CERT_DIR SSL_CERT_FILE
    """,
    installation_marks="lib libexec versions installs tools",
)


def _in_home(home: Path, names: list[str]) -> list[Path]:
    """The paths of these names, and the places that tools choose for them on macOS."""
    paths = []
    for name in names:
        top, _, below = name.partition("/")
        paths += [home / name, *(home / folder / below for folder in _ON_MACOS.get(top, ()))]
    return paths


def _without_secrets(content: bytes) -> bytes:
    lines = content.splitlines(keepends=True)
    return b"".join(line for line in lines if not secrets_in_text(os.fsdecode(line)))
