"""Installing the dependencies that a patch declares. Nothing runs unless a declaration changed.

The project's own package manager reads its own files. Only it knows that a name means a member of the
workspace or a wheel in the repo, and not a stranger's package on the index.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from .. import process
from ..workspace.patch import Patch
from ..workspace.paths import clear, discard, name_of
from ..workspace.workspace import Workspace
from . import ECOSYSTEMS, kinds
from .interface import Install, PatchedTree

_MERGES = {name: merge for each in ECOSYSTEMS for name, merge in each.merged_manifests.items()}


@contextmanager
def installing(patch: Patch, workspace: Workspace, left_out: Iterable[str] = ()) -> Iterator[list[Install]]:
    """Give the installs to run in a workspace where a patch has been laid, less the paths `left_out`.

    For the time of the block, package managers find the patch's declarations also among those paths, and
    among the paths that are laid only after `setup`.
    """
    top = workspace.path
    not_laid = patch.start.touched.union(left_out)
    paths = [path for path in not_laid.intersection(patch.paths) if _is_laid_for_install(path)]
    earlier = {path: (top / path).read_bytes() for path in paths if (top / path).is_file()}
    patch.lay(top, paths)
    tree = PatchedTree(patch, top, process.environment(workspace.environment), kinds.is_test)
    yield list(dict.fromkeys(install for each in ECOSYSTEMS for install in each.installs(tree)))
    for path in paths:
        if path in earlier:
            clear(top, path).write_bytes(earlier[path])
        else:
            discard(top, path)


def is_declaration(path: str) -> bool:
    """Whether a package manager reads this file."""
    return any(each.declarations and re.search(each.declarations, f"/{path}") for each in ECOSYSTEMS)


def with_dependencies_kept(patch: Patch, path: str) -> bytes | None:
    """A manifest as the base had it, with what the patch needs installed. None if that is no change."""
    merge = _MERGES.get(name_of(path))
    return merge(patch.before(path), patch.after(path)) if merge else None


def _is_laid_for_install(path: str) -> bool:
    return is_declaration(path) and name_of(path) not in _MERGES
