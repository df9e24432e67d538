"""Folders that are named like tests and are part of the product, as `django/test` is."""

import json
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from ..grading import kinds
from ..workspace.git import Git
from ..workspace.paths import folders_of, is_below

_NAMES = ("test", "tests", "testing")


def is_shipped(path: str, folders: Sequence[str]) -> bool:
    """Whether a file in one of these folders is shipped code, and not a test of that code."""
    for folder in folders:
        if is_below(path, [folder]):
            inner = path.removeprefix(f"{folder}/")
            return not kinds.is_test(inner) and not inner.endswith("conftest.py")
    return False


def shipped_folders(git: Git, commit: str) -> list[str]:
    """The folders of a commit that users or the product's own code import."""
    files = git.listing(commit).keys()
    shipped = []
    for folder in sorted(map(PurePosixPath, folders_of(files))):
        if folder.name not in _NAMES or kinds.is_test(f"{folder.parent}/file"):
            continue
        if f"{folder.parent}/__init__.py" in files and f"{folder}/__init__.py" in files:
            is_public = not _holds_tests(folder, files) or _is_imported(git, commit, folder)
        else:
            is_public = not _holds_tests(folder, files) and _is_exported(git, commit, folder, files)
        if is_public:
            shipped.append(str(folder))
    return shipped


def _holds_tests(folder: PurePosixPath, files: Collection[str]) -> bool:
    """Whether it holds test files, apart from those in a test folder of its own."""
    inner = [path.removeprefix(f"{folder}/") for path in files if path.startswith(f"{folder}/")]
    return any(kinds.is_named_as_test(path) and not kinds.test_root(path) for path in inner)


def _is_imported(git: Git, commit: str, folder: PurePosixPath) -> bool:
    """Whether the code of the Python package around it imports it."""
    pattern = rf"^ *(from|import) ([a-z_.]*{folder.parent.name}\.|\.+){folder.name}[. ]"
    found = git.fields("grep", "-l", "-z", "-E", "-e", pattern, commit, "--", f"{folder.parent}/*.py", ok=1)
    importers = [row.removeprefix(f"{commit}:") for row in found]
    return any(not kinds.is_test(path) and not path.endswith("conftest.py") for path in importers)


def _is_exported(git: Git, commit: str, folder: PurePosixPath, files: Collection[str]) -> bool:
    """Whether the nearest package.json lists it under `exports`."""
    manifests = [str(parent / "package.json") for parent in folder.parents]
    manifest = next((path for path in manifests if path in files), None)
    if manifest is None:
        return False
    try:
        exports = json.loads(git("cat-file", "blob", f"{commit}:{manifest}"))["exports"]
        return any(is_below(key, [f"./{folder.name}"]) for key in exports)
    except (LookupError, TypeError, ValueError):
        return False
