"""Installing the dependencies that a patch declares. Nothing runs unless a declaration changed.

The project's own package manager reads its own files. Only it knows that a name means a member of the
workspace or a wheel in the repo, and not a stranger's package on the index.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ... import process
from ...workspace.patch import Patch
from ...workspace.paths import clear, discard, name_of
from ...workspace.workspace import Workspace
from .node import node_installs, with_dependencies_kept
from .plan import Install
from .pyproject import project_installs
from .requirements import REQUIREMENTS_FILE, requirements_installs

__all__ = ["Install", "installing", "is_declaration", "with_dependencies_kept"]

# What a package manager reads, apart from package.json.
_DECLARATIONS = re.compile(
    r"pyproject\.toml|setup\.cfg|(?:uv|poetry)\.(?:lock|toml)"
    r"|pnpm-(?:workspace|lock)\.yaml|package-lock\.json|yarn\.lock|\.npmrc|\.yarnrc(?:\.yml)?"
)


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
    yield _installs(patch, top, process.environment(workspace.environment))
    for path in paths:
        if path in earlier:
            clear(top, path).write_bytes(earlier[path])
        else:
            discard(top, path)


def _installs(patch: Patch, top: Path, env: Mapping[str, str]) -> list[Install]:
    """What to run in the patched tree at `top`, whose commands get the variables `env`."""
    # Requirements files come first, as they may say where a package that is also named elsewhere lies.
    python = [*requirements_installs(patch, top), *project_installs(patch, top, env.get("PATH"))]
    if python and not Path(env.get("VIRTUAL_ENV", "")).is_relative_to(top.parent):
        python = [Install.impossible("the base has no Python, so a tree has no environment to install into")]
    return list(dict.fromkeys([*node_installs(patch, top), *python]))


def is_declaration(path: str) -> bool:
    """Whether a package manager reads this file."""
    return name_of(path) == "package.json" or _is_laid_for_install(path)


def _is_laid_for_install(path: str) -> bool:
    return bool(_DECLARATIONS.fullmatch(name_of(path)) or REQUIREMENTS_FILE.search(path))
