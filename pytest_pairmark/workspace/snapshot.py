"""Reading a tree's files into git, with a git directory that the agent never had."""

import shutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from .base import OBJECTS
from .git import Entry, Git, GitError, nul
from .template import RepoTemplate
from .workspace import Workspace

# Git applies no patch of a gibibyte or more, and a patch is larger than the files that it adds.
LARGEST_CHANGE = 512 << 20


@dataclass(frozen=True)
class Snapshot:
    """A tree's files at one moment."""

    git: Git  # its index lists them
    tree: str
    touched: frozenset[str] = frozenset()  # the paths that may differ from the base
    left_out: tuple[str, ...] = ()  # the paths that were too deep or too large to take

    def paths(self) -> list[str]:
        """The paths of all its files."""
        return self.git.fields("ls-tree", "-r", "-z", "--name-only", self.tree)


def untouched(template: RepoTemplate, folder: Path) -> Snapshot:
    """The base itself. Objects that are made from it go into `folder`."""
    (folder / OBJECTS).mkdir(parents=True, exist_ok=True)
    git = template.git.using(GIT_OBJECT_DIRECTORY=folder / OBJECTS).borrowing(template.git_dir / OBJECTS)
    return Snapshot(git, template.tree)


def snapshot(
    workspace: Workspace,
    template: RepoTemplate,
    folder: Path,
    name: str,
    *,
    skip: Collection[str] = (),
    litter: Iterable[str] = (),
) -> Snapshot:
    """The workspace's files as they are now, by the base's ignore rules. Its objects go into `folder`.

    The `skip` paths stay as the base has them. `litter` holds more ignore rules, for what a CLI writes
    for itself.
    """
    changes = workspace.changes()
    new = [path for path in (*changes.written, *changes.too_deep) if path not in template.files]
    unwanted = {*skip, *_ignored(template, new), *GitIgnoreSpec.from_lines(litter).match_files(new)}
    sizes = {path: size for path, size in changes.written.items() if path not in unwanted}
    too_large = _too_large(sizes)
    written = [path for path in sizes if path not in too_large]
    gone = [path for path in changes.gone if path not in unwanted]
    left_out = tuple(sorted(too_large.union(changes.too_deep) - unwanted))

    base = untouched(template, folder)
    if not (written or gone):
        return Snapshot(base.git, base.tree, left_out=left_out)
    git = base.git.using(GIT_INDEX_FILE=shutil.copyfile(template.index, folder / name))
    git.within(folder).update(remove=gone)  # the tree itself may be gone
    _add(git.within(workspace.path), written)
    return Snapshot(git, git.text("write-tree"), frozenset(written + gone), left_out)


def _ignored(template: RepoTemplate, paths: list[str]) -> list[str]:
    """Those of `paths` that the base's rules ignore."""
    if not paths:
        return []
    # With ./ in front, git takes no name for a pathspec such as `:(top)`.
    listed = nul(f"./{path}" for path in paths)
    rules = template.git.within(template.rules)
    ignored = rules.fields("check-ignore", "--no-index", "-z", "--stdin", input=listed, ok=1)
    return [path.removeprefix("./") for path in ignored]


def _too_large(sizes: Mapping[str, int]) -> set[str]:
    """The largest files, as many as must go for the rest to fit in a patch."""
    excess = sum(sizes.values()) - LARGEST_CHANGE
    dropped = set()
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if excess <= 0:
            break
        dropped.add(path)
        excess -= sizes[path]
    return dropped


def _add(git: Git, paths: list[str]) -> None:
    """Hash files into the index. One that is not in the encoding that `.gitattributes` names goes in raw."""
    try:
        git.update(add=paths)
    except GitError:
        encoded = git.attribute("working-tree-encoding", paths)
        if not encoded:
            raise
        git.update(add=[path for path in paths if path not in encoded])
        for path in encoded:
            try:
                git.update(add=[path])
            except GitError:
                _add_unconverted(git, path)


def _add_unconverted(git: Git, path: str) -> None:
    oid = git.text("hash-object", "-w", "--no-filters", "--", path)
    is_executable = (git.cwd / path).stat().st_mode & 0o100
    git.stage({path: Entry("100755" if is_executable else "100644", oid)})
