"""Installing with pip, which must not fetch a name that means one of the repo's own packages."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...text import decode, read_text
from ...workspace.patch import Patch
from ...workspace.paths import name_of, parent_of
from ..files import has_any, upward
from ..interface import Install, PatchedTree
from .installed import normalized

_NAME = r"[A-Za-z0-9][\w.-]*"
_FROM_AN_INDEX = re.compile(rf"({_NAME})\s*(?:\[[^\]]*\])?\s*(?:[(<>=!~;].*)?", re.DOTALL)
_ARCHIVE = re.compile(rf"({_NAME}?)-\d[\w.!+-]*\.(?:whl|tar\.gz)")
_NAME_IN_A_MANIFEST = {
    "pyproject.toml": re.compile(rf"""(?ms)^\[(?:project|tool\.poetry)\].*?^name\s*=\s*["']({_NAME})"""),
    "setup.cfg": re.compile(rf"(?m)^name\s*[=:]\s*({_NAME})"),
    "setup.py": re.compile(rf"""\bname\s*=\s*["']({_NAME})"""),
}
_LARGEST_MANIFEST = 1 << 16
REQUIREMENTS_FILE = re.compile(r"(?:^|/)(?:[^/]*requirements[^/]*\.txt|requirements/[^/]+\.txt)$")
_INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(\S+)")
_SOURCE_OPTION = re.compile(r"-i|-f|--index-url|--extra-index-url|--no-index|--find-links")


def pip_install(arguments: Iterable[str], folder: Path, top: Path, own: Iterable[str] = ()) -> Install:
    """`pip install` in a folder. Where it would install the repo's `own` packages, it may use no index."""
    reason = ""
    words = shlex.join(arguments)
    if names := ", ".join(sorted(own)):
        words = f"--no-index {words}"
        reason = f"the repo has its own {names}, which is never taken from an index: name it by its path"
    # An environment that uv made has no pip.
    has_pip = "python -m pip --version >/dev/null 2>&1"
    command = f"if {has_pip}; then python -m pip install {words}; else uv pip install {words}; fi"
    return Install.within(folder, top, command, reason)


def index_name(requirement: str) -> str | None:
    """The name that pip would look up in an index for a requirement. None for a path, a URL or an option."""
    found = _FROM_AN_INDEX.fullmatch(requirement)
    if not found or _ARCHIVE.fullmatch(requirement):
        return None
    return normalized(found[1])


def own_packages(tree: PatchedTree) -> set[str]:
    """The names of the Python projects and the built packages that the patched repo holds."""
    paths = [path for path in tree.patch.end.paths() if not tree.is_test(path)]
    texts = {path: read_text(tree.top / path) for path in paths if name_of(path) in _NAME_IN_A_MANIFEST}
    return set(filter(None, (package_named_by(path, texts.get(path, "")) for path in paths)))


def package_named_by(path: str, text: str) -> str | None:
    """The name of the package whose manifest or archive a file is. Only a manifest's text is needed."""
    name = name_of(path)
    if name in _NAME_IN_A_MANIFEST:
        found = _NAME_IN_A_MANIFEST[name].search(text[:_LARGEST_MANIFEST])
    else:
        found = _ARCHIVE.fullmatch(name)
    return normalized(found[1]) if found else None


def names_a_source(line: str) -> bool:
    """Whether a line of a requirements file says where packages come from."""
    return _SOURCE_OPTION.match(line) is not None


def requirements_installs(tree: PatchedTree) -> Iterator[Install]:
    """An install for each requirements file that has a new line. pip is given the file, with its options."""
    patch, top = tree.patch, tree.top
    for path in patch.paths:
        if not REQUIREMENTS_FILE.search(path) or "constraints" in name_of(path):
            continue
        added = set(lines_of(decode(patch.after(path)))) - set(lines_of(decode(patch.before(path))))
        if not added:
            continue
        own = own_packages(tree).intersection(map(index_name, added))
        file = _file_that_names_the_source(path, patch, top)
        folder = _working_folder(top / file, top)
        yield pip_install(["-r", os.path.relpath(top / file, folder)], folder, top, own)


def lines_of(text: str) -> list[str]:
    """The lines of a requirements file, without comments and hashes."""
    bare = (re.sub(r"(?:^|\s)(?:#|--hash).*|\\$", "", line).strip() for line in text.splitlines())
    return [line for line in bare if line]


def _file_that_names_the_source(path: str, patch: Patch, top: Path) -> str:
    """The file to give pip: `path`, or one that includes it and says where its packages come from."""
    files = {
        each: lines_of(read_text(top / each)) for each in patch.end.paths() if REQUIREMENTS_FILE.search(each)
    }
    reached = {file: _with_includes(file, files) for file in files}
    including = [file for file in files if path in reached[file]]
    for file in sorted(including, key=lambda file: len(reached[file])):
        if any(names_a_source(line) for each in reached[file] for line in files[each]):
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
        if has_any([folder], *_NAME_IN_A_MANIFEST):
            return folder
    return own_folder
