"""Reading what an agent staged and committed, without running anything that its `.git` asks for."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from .base import OBJECTS
from .git import Git, GitError, private
from .scratch import scratch_folder
from .template import RepoTemplate

# Git waits for ever on a named pipe that stands in the place of one of its files.
PATIENCE_SECONDS = 30
_DATA = (OBJECTS, "refs", "packed-refs", "shallow", "index", "sharedindex.*")


@dataclass(frozen=True)
class GitWork:
    """What an agent gave to git."""

    added: frozenset[str] = frozenset()  # the paths, new since the base, in its index or its last commit
    other_branches: tuple[str, ...] = ()  # with commits that the branch on which it ended lacks
    problem: str = ""  # why some of this could not be read


def git_work(tree: Path, template: RepoTemplate) -> GitWork:
    """What the agent gave to the git of its tree. Nothing, if it deleted that."""
    theirs = tree / ".git"
    added: set[str] = set()
    with scratch_folder() as view:
        try:
            if not (theirs / "HEAD").is_file():
                return GitWork()
            git = _without_settings(theirs, view, template)
            new_names = ("--name-only", "--diff-filter=A", "-z", template.tree)
            added.update(git.fields("diff-index", "--cached", *new_names))
            head = git.text("rev-parse", "--verify", "--quiet", "HEAD", ok=1)
            if not head:
                return GitWork(frozenset(added))
            added.update(git.fields("diff-tree", "-r", *new_names, head))
            unmerged = (f"--no-merged={head}", "--format=%(refname:short)", "refs/heads", "refs/stash")
            return GitWork(frozenset(added), tuple(git.text("for-each-ref", *unmerged).split()))
        except (OSError, GitError) as error:
            return GitWork(frozenset(added), problem=str(error).replace(str(view), ".git"))


def _without_settings(theirs: Path, view: Path, template: RepoTemplate) -> Git:
    """Make `view` a git directory with the data of `theirs`, our settings and no hooks."""
    shutil.copyfile(template.git_dir / "config", view / "config")
    shutil.copyfile(theirs / "HEAD", view / "HEAD")
    for pattern in _DATA:
        for path in theirs.glob(pattern):
            (view / path.name).symlink_to(path)
    git = private(view).borrowing(template.git_dir / OBJECTS)
    return replace(git, timeout=PATIENCE_SECONDS)
