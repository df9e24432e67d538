"""Installing what a patch adds to a requirements file. pip is given the file, with all its options."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...workspace.patch import Patch
from ...workspace.paths import name_of, parent_of
from .pip import index_name, own_packages, pip_install
from .plan import Install, text_at, text_of, upward

REQUIREMENTS_FILE = re.compile(r"(?:^|/)(?:[^/]*requirements[^/]*\.txt|requirements/[^/]+\.txt)$")
_INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(\S+)")
_SOURCE_OPTION = re.compile(r"-i|-f|--index-url|--extra-index-url|--no-index|--find-links")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


def requirements_installs(patch: Patch, top: Path) -> Iterator[Install]:
    """An install for each requirements file that has a new line."""
    for path in patch.paths:
        if not REQUIREMENTS_FILE.search(path) or "constraints" in name_of(path):
            continue
        added = set(_lines(text_of(patch.after(path)))) - set(_lines(text_of(patch.before(path))))
        if not added:
            continue
        own = own_packages(patch, top).intersection(map(index_name, added))
        file = _file_that_names_the_source(path, patch, top)
        folder = _working_folder(top / file, top)
        yield pip_install(["-r", os.path.relpath(top / file, folder)], folder, top, own)


def _lines(text: str) -> list[str]:
    """The lines of a requirements file, without comments and hashes."""
    bare = (re.sub(r"(?:^|\s)(?:#|--hash).*|\\$", "", line).strip() for line in text.splitlines())
    return [line for line in bare if line]


def _file_that_names_the_source(path: str, patch: Patch, top: Path) -> str:
    """The file to give pip: `path`, or one that includes it and says where its packages come from."""
    files = {
        each: _lines(text_at(top / each)) for each in patch.end.paths() if REQUIREMENTS_FILE.search(each)
    }
    reached = {file: _with_includes(file, files) for file in files}
    including = [file for file in files if path in reached[file]]
    for file in sorted(including, key=lambda file: len(reached[file])):
        if any(_SOURCE_OPTION.match(line) for each in reached[file] for line in files[each]):
            return file
    return path


def _with_includes(file: str, files: dict[str, list[str]]) -> list[str]:
    """A file, and those among `files` that it includes, however indirectly."""
    reached = [file]
    for each in reached:
        for include in filter(None, map(_INCLUDE.fullmatch, files[each])):
            included = os.path.normpath(Path(parent_of(each), include[1]))
            if included in files and included not in reached:
                reached.append(included)
    return reached


def _working_folder(file: Path, top: Path) -> Path:
    """Where a person would run pip on a file, which is what a line such as `-e .` starts from."""
    own_folder = (
        file.parent.parent if file.parent != top and file.parent.name == "requirements" else file.parent
    )
    for folder in upward(own_folder, top):
        if any((folder / name).is_file() for name in _PROJECT_FILES):
            return folder
    return own_folder
