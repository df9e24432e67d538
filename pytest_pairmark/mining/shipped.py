"""Folders that are named like tests and are part of the product, as `django/test` is."""

from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from ..ecosystems import ECOSYSTEMS, kinds
from ..ecosystems.interface import Ecosystem
from ..workspace.git import Git
from ..workspace.paths import folders_of, is_below

_NAMES = ("test", "tests", "testing")


def is_shipped(path: str, folders: Sequence[str]) -> bool:
    """Whether a file in one of these folders is shipped code, and not a test of that code."""
    for folder in folders:
        if is_below(path, [folder]):
            return not _serves_tests(path.removeprefix(f"{folder}/"))
    return False


def shipped_folders(git: Git, commit: str) -> list[str]:
    """The folders of a commit that users or the product's own code import."""
    files = git.listing(commit).keys()

    def read(path: str) -> bytes:
        return git("cat-file", "blob", f"{commit}:{path}")

    shipped = []
    for folder in sorted(map(PurePosixPath, folders_of(files))):
        if folder.name not in _NAMES or kinds.is_test(f"{folder.parent}/file"):
            continue
        publishers = [each for each in ECOSYSTEMS if each.conventions.is_published(folder, files, read)]
        if any(
            not _holds_tests(folder, files) or _is_imported(git, commit, folder, each) for each in publishers
        ):
            shipped.append(str(folder))
    return shipped


def _holds_tests(folder: PurePosixPath, files: Collection[str]) -> bool:
    """Whether it holds test files, apart from those in a test folder of its own."""
    inner = [path.removeprefix(f"{folder}/") for path in files if path.startswith(f"{folder}/")]
    return any(_is_named_as_test(path) and not kinds.test_root(path) for path in inner)


def _is_named_as_test(path: str) -> bool:
    """Within a test folder, `build_tests.py` and `tests_views.py` are too. Elsewhere they may be code."""
    return kinds.is_named_as_test(path) or "tests" in PurePosixPath(path).stem.split("_")


def _is_imported(git: Git, commit: str, folder: PurePosixPath, ecosystem: Ecosystem) -> bool:
    """Whether the code of the package around it imports it."""
    pattern = ecosystem.conventions.import_pattern(folder)
    sources = [f"{folder.parent}/*{suffix}" for suffix in ecosystem.suffixes]
    found = (
        git.fields("grep", "-l", "-z", "-E", "-e", pattern, commit, "--", *sources, ok=1) if pattern else []
    )
    return any(not _serves_tests(row.removeprefix(f"{commit}:")) for row in found)


def _serves_tests(path: str) -> bool:
    return kinds.is_test(path) or any(path.endswith(each.conventions.test_setup_files) for each in ECOSYSTEMS)
