"""How Python projects are laid out."""

import re
import site
import sys
import tomllib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ...runners.protocol import Read
from ...text import read_text
from ..conventions import Conventions

# The keys of pyproject.toml, below `tool`, that name a version file.
_VERSION_FILE = re.compile(
    r"(setuptools[_-]scm|vcs-versioning)\.(write_to|version_file)"
    r"|hatch\.build(\.targets\.\w+)?\.hooks\.(vcs\.version[-_]file|version\.path|versioningit-onbuild\.source-file)"
    r"|pdm\.version\.write_to|versioningit\.write\.file|versioneer\.versionfile_source"
)
_IN_OTHER_MANIFESTS = {
    "setup.py": re.compile(r"""\b(?:write_to|version_file)["']?\s*[:=]\s*["']([^"']+)"""),
    "setup.cfg": re.compile(r"(?m)^(?:write_to|version_file|versionfile_source)\s*=\s*(\S+)"),
}


class PythonConventions(Conventions):
    names_tests_by_function = True
    test_setup_files = ("conftest.py",)
    missing_package = r"No module named '([^']+)'"

    def version_files(self, folder: Path) -> Iterator[str]:
        with suppress(OSError, ValueError, AttributeError):
            tools = tomllib.loads((folder / "pyproject.toml").read_text("utf-8-sig")).get("tool", {})
            yield from (value for key, value in _flattened(tools) if _VERSION_FILE.fullmatch(key))
            yield from tools.get("poetry-dynamic-versioning", {}).get("files", {})
        for name, pattern in _IN_OTHER_MANIFESTS.items():
            with suppress(OSError):
                yield from pattern.findall(read_text(folder / name))

    def is_published(self, folder: PurePosixPath, files: Collection[str], read: Read) -> bool:
        return f"{folder.parent}/__init__.py" in files and f"{folder}/__init__.py" in files

    def import_pattern(self, folder: PurePosixPath) -> str:
        return rf"^ *(from|import) ([a-z_.]*{folder.parent.name}\.|\.+){folder.name}[. ]"

    def install_folders(self, repo: Path) -> Iterable[Path]:
        return [*repo.glob("*/lib/python*/site-packages"), *map(Path, site.getsitepackages())]

    def program_folders(self, folder: Path) -> Iterable[Path]:
        return [*(config.parent / "bin" for config in folder.glob("*/pyvenv.cfg")), Path(sys.prefix, "bin")]


def _flattened(table: dict[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            yield prefix + key, value
