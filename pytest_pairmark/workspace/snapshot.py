"""Reading a tree's files into git, with a git directory that the agent never had."""

import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..text import clip, some
from .agent_git import PATIENCE_SECONDS, GitWork, git_work
from .base import OBJECTS
from .changes import Changes
from .git import Entry, Git, GitError, nul
from .manifest import Stamp, is_folder, stamp_of
from .paths import folders_of, name_of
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
    ignored: Mapping[str, Stamp] = field(default_factory=dict)  # the new files that ignore rules kept out
    work: GitWork = field(default_factory=GitWork)
    unstaged: tuple[str, ...] = ()  # the ignored files that an agent wrote, and did not give to git
    refused: tuple[str, ...] = ()  # the files that were staged or committed, and belong in no patch

    def omissions(self) -> Iterator[str]:
        """What it lacks of an agent's work, in sentences that follow the agent's name."""
        if self.left_out:
            yield f"left files too deep or too large for a patch: {_few(self.left_out)}."
        if self.unstaged:
            yield f"left ignored files unstaged, so they are in no patch: {_few(self.unstaged)}."
        if self.refused:
            yield (
                "staged or committed dependencies, caches, carried files or what `setup` or its CLI wrote, "
                f"which are in no patch: {_few(self.refused)}."
            )
        if branches := self.work.other_branches:
            yield f"left commits in {_few(branches)}. Its patch holds only the files that it ended with."
        if problem := self.work.problem:
            yield f"left a damaged .git, so its patch may lack ignored files that it committed ({problem})."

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
    start: Snapshot | None = None,
) -> Snapshot:
    """The workspace's files as they are now, less the ignored ones. Its objects go into `folder`.

    The `skip` paths stay as the base has them. `litter` holds more ignore rules, for what a CLI writes
    for itself. With `start`, which is what an agent found, the files that it took out of the ignored ones
    are in the snapshot too.
    """
    changes = workspace.changes()
    new = [path for path in (*changes.written, *changes.too_deep) if path not in template.files]
    ignored = _ignored(template.git.within(template.rules), new)
    unwanted = {*skip, *GitIgnoreSpec.from_lines(litter).match_files(new)}
    work = GitWork()
    unstaged: set[str] = set()
    if start:
        if changes.wrote_to_git:
            work = git_work(workspace.path, template)
        own = {path for path in ignored - unwanted if _is_own_work(workspace, template, start, path)}
        unstaged = own - work.added - _no_longer_ignored(workspace, template, changes, own)
        ignored -= own - unstaged
    unwanted |= ignored
    sizes = {path: size for path, size in changes.written.items() if path not in unwanted}
    too_large = _too_large(sizes)
    written = [path for path in sizes if path not in too_large]
    gone = [path for path in changes.gone if path not in unwanted]
    not_taken = work.added.difference(sizes, skip)

    base = replace(
        untouched(template, folder),
        left_out=tuple(sorted(too_large.union(changes.too_deep) - unwanted)),
        ignored={} if start else {path: _stamp(workspace, path) for path in ignored},
        work=work,
        unstaged=tuple(sorted(unstaged)),
        refused=tuple(sorted(path for path in not_taken if _is_file(_stamp(workspace, path)))),
    )
    if not (written or gone):
        return base
    git = base.git.using(GIT_INDEX_FILE=shutil.copyfile(template.index, folder / name))
    git.within(folder).update(remove=gone)  # the tree itself may be gone
    _add(git.within(workspace.path), written)
    return replace(base, git=git, tree=git.text("write-tree"), touched=frozenset(written + gone))


def _ignored(rules: Git, paths: Collection[str]) -> set[str]:
    """Those of `paths` that are ignored in the work tree of `rules`."""
    if not paths:
        return set()
    # With ./ in front, git takes no name for a pathspec such as `:(top)`.
    listed = nul(f"./{path}" for path in paths)
    ignored = rules.fields("check-ignore", "--no-index", "-z", "--stdin", input=listed, ok=1)
    return {path.removeprefix("./") for path in ignored}


def _no_longer_ignored(
    workspace: Workspace, template: RepoTemplate, changes: Changes, ignored: set[str]
) -> set[str]:
    """Those `ignored` paths whose rule the agent took out. Some CLIs may not write to `.git`."""
    if not any(name_of(path) == ".gitignore" for path in (*changes.written, *changes.gone)):
        return set()
    rules = replace(template.git.within(workspace.path), timeout=PATIENCE_SECONDS)
    try:
        return ignored - _ignored(rules, ignored)
    except GitError:  # such as a tree that is gone
        return set()


def _is_own_work(workspace: Workspace, template: RepoTemplate, start: Snapshot, path: str) -> bool:
    """Whether an ignored file is no cache or dependency, and not just as `setup` left it."""
    new_parts = {path, *folders_of([path])} - template.folders
    if any(template.generated.has_name(name_of(part)) for part in new_parts):
        return False
    return start.ignored.get(path) != _stamp(workspace, path)


def _stamp(workspace: Workspace, path: str) -> Stamp:
    """The stamp of a file. It is empty for one that is gone."""
    try:
        return stamp_of((workspace.path / path).lstat())
    except OSError:
        return ()


def _is_file(stamp: Stamp) -> bool:
    return bool(stamp) and not is_folder(stamp)


def _few(names: Iterable[str]) -> str:
    return some((clip(name, 60) for name in names), 3)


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
