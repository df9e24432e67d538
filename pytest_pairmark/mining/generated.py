"""Which ignored files a project's build says that it generates. No other is carried unasked."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

# The keys of pyproject.toml, below `tool`, that name a version file.
_VERSION_FILE = re.compile(
    r"(setuptools[_-]scm|vcs-versioning)\.(write_to|version_file)"
    r"|hatch\.build(\.targets\.\w+)?\.hooks\.(vcs\.version[-_]file|version\.path|versioningit-onbuild\.source-file)"
    r"|pdm\.version\.write_to|versioningit\.write\.file|versioneer\.versionfile_source"
)
_IN_OTHER_MANIFESTS = {
    "setup.py": re.compile(r"""\b(?:write_to|version_file)["']?\s*[:=]\s*["']([^"']+)"""),
    "setup.cfg": re.compile(r"(?m)^(?:write_to|version_file|versionfile_source)\s*=\s*(\S+)"),
    "package.json": re.compile(r"""\bgenversion(?: +-\S+)* +([^\s"&;]+)"""),
}


def is_generated(repo: Path, path: str) -> bool:
    """Whether a manifest in a folder above the file names it as the version file that the build writes."""
    for folder in PurePosixPath(path).parents:
        for named in _version_files(repo / folder):
            # Some tools start at the top of the repo, and PDM at `src`.
            starts = (folder, folder / "src", PurePosixPath())
            if any(posixpath.normpath(start / named) == path for start in starts):
                return True
    return False


def _version_files(folder: Path) -> Iterator[str]:
    with suppress(OSError, ValueError, AttributeError):
        tools = tomllib.loads((folder / "pyproject.toml").read_text("utf-8-sig")).get("tool", {})
        yield from (value for key, value in _flattened(tools) if _VERSION_FILE.fullmatch(key))
        yield from tools.get("poetry-dynamic-versioning", {}).get("files", {})
    for name, pattern in _IN_OTHER_MANIFESTS.items():
        with suppress(OSError):
            yield from pattern.findall((folder / name).read_text("utf-8", "replace"))


def _flattened(table: dict[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            yield prefix + key, value
