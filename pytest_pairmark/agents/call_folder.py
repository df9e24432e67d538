"""The files of one call: those that we give it, and those that it leaves for us."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..workspace.paths import remove
from ..workspace.tree import Tree


@contextmanager
def call_folder(tree: Tree) -> Iterator[Path]:
    """A hidden folder beside the tree: it is in no patch, and a sealed process can reach it."""
    folder = Path(tempfile.mkdtemp(prefix=".call-", dir=tree.path.parent))
    try:
        yield folder
    finally:
        with suppress(OSError):  # the tree's next reset tries again
            remove(folder)


def is_plain_file(path: Path, below: Path) -> bool:
    """Whether it is safe to read what an agent left: no pipe, and no link on the way from `below` to it."""
    expected = below.parent.resolve() / path.relative_to(below.parent)
    return path.is_file() and path.resolve() == expected
