"""A folder for the files of one call, such as a schema or a policy."""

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
