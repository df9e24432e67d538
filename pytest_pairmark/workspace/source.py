"""Questions to the user's repository. Nothing here writes to it."""

import os
from pathlib import Path

from ..errors import PairmarkError
from ..text import some
from .git import Git, GitError, users, version_problem
from .paths import Generated, is_below

_MAIN_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "HEAD")
_RECENT_COMMITS = 20
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


def is_repo(folder: Path) -> bool:
    """Whether the folder is the top of a git repo."""
    return (folder / ".git").exists()


def commit_of(repo: Path, revision: str | None) -> str | None:
    """The commit that a base starts from; None for a folder with no history."""
    if not is_repo(repo):
        if revision:
            raise PairmarkError(
                f"{repo} is not the top of a git repo, so it has no `base: {revision}`: drop it"
            )
        return None
    git = users(repo)
    # Two steps, because `:/text` would swallow the suffix.
    named = _object_named(git, revision or "HEAD")
    commit = named and _object_named(git, f"{named}^{{commit}}")
    if commit:
        return commit
    if problem := version_problem():
        raise PairmarkError(problem)
    if revision is None:
        raise PairmarkError(f"{repo} has no commit yet: make one with `git add -A && git commit`")
    if git.path("shallow").exists():
        raise PairmarkError(
            f"`base: {revision}` is not a commit in {repo}, which is a shallow clone: "
            "check its spelling, or run `git fetch --unshallow --tags`"
        )
    raise PairmarkError(
        f"`base: {revision}` is not a commit in {repo}: check its spelling, or run `git fetch --tags`"
    )


def has_commit(repo: Path, commit: str) -> bool:
    """Whether the repo has a commit with all its files."""
    if not is_repo(repo):
        return False
    try:
        users(repo)("rev-list", "--objects", "--quiet", "--no-walk", commit)
    except GitError:
        return False
    return True


def refuse_unfinished_work(repo: Path) -> None:
    """Raise an error in the middle of a merge, which would put conflict markers in the base."""
    git = users(repo)
    git_dir = Path(git.text("rev-parse", "--absolute-git-dir"))
    for name, operation in _UNFINISHED.items():
        if (git_dir / name).exists():
            raise PairmarkError(
                f"a {operation} is in progress in {repo}: finish it, run `git {operation} --abort`, "
                "or name a commit with `base:`"
            )
    conflicts = {row.partition("\t")[2] for row in git.fields("ls-files", "--unmerged", "-z")}
    if conflicts:
        raise PairmarkError(
            f"{repo} has merge conflicts in {some(sorted(conflicts))}: resolve and `git add` them"
        )


def pushed_ancestor(repo: Path, commit: str) -> str | None:
    """The newest ancestor that a remote has, which outlasts an amend or a rebase. None if there is none."""
    unpushed = users(repo).text("rev-list", "--boundary", commit, "--not", "--remotes").split()
    if not unpushed:
        return commit
    boundary = [oid.removeprefix("-") for oid in unpushed if oid.startswith("-")]
    return boundary[0] if boundary else None


def settled_ancestor(repo: Path, commit: str) -> str | None:
    """The newest ancestor that lies well back on the main branch, where history is seldom rewritten."""
    git = users(repo)
    for branch in _MAIN_BRANCHES:
        if tip := _object_named(git, branch):
            settled = _object_named(git, f"{tip}~{_RECENT_COMMITS}")
            return (settled and git.text("merge-base", commit, settled, ok=1)) or None
    return None


def personal_excludes(repo: Path) -> bytes:
    """The ignore rules that are in no commit: the user's global file, then the repo's own."""
    git = users(repo)
    default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
    configured = git.text("config", "--path", "core.excludesFile", ok=1)
    files = [repo / (configured or default)]
    if is_repo(repo):
        files.append(git.path("info/exclude"))
    return b"".join(file.read_bytes() + b"\n" for file in files if file.is_file())


def left_behind(repo: Path, brought: list[str], generated: Generated) -> list[str]:
    """The ignored paths of the checkout that a tree does not get, apart from caches."""
    if not is_repo(repo):
        return []
    options = ("--others", "--ignored", "--exclude-standard", "--directory")
    ignored = users(repo).fields("ls-files", "-z", *options)
    absent = [path for path in ignored if not is_below(path.rstrip("/"), brought)]
    return [path for path in absent if not any(map(generated.has_name, path.split("/")))]


def _object_named(git: Git, name: str) -> str:
    """The id of an object, or "" if the name means none."""
    return git.text("rev-parse", "--verify", "--quiet", "--end-of-options", name, ok=1)
