"""The projects below a folder: the members of a workspace, or a backend and a frontend."""

from collections.abc import Callable, Iterator
from pathlib import Path

from .files import has_any

MARKS = (
    *("package.json", "pyproject.toml", "setup.py", "requirements.txt", "Pipfile", "manage.py", "pytest.ini"),
    *("go.mod", "Cargo.toml", "Gemfile"),
)
_DEEPEST = 3
_NO_PROJECTS = """
    node_modules vendor third_party example examples samples demo docs benchmarks templates fixtures testdata
    test tests __tests__ spec e2e
"""


def projects_below(
    folder: Path, is_wanted: Callable[[Path], object], depth: int = _DEEPEST
) -> Iterator[Path]:
    """The outermost folders that have a manifest and are wanted."""
    for child in sorted(folder.iterdir()) if depth else ():
        is_foreign = child.name.startswith((".", "_")) or child.name in _NO_PROJECTS.split()
        if is_foreign or child.is_symlink() or not child.is_dir() or has_any([child], "pyvenv.cfg"):
            continue
        if has_any([child], *MARKS) and is_wanted(child):
            yield child
        else:
            yield from projects_below(child, is_wanted, depth - 1)
