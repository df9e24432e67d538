"""Questions to the user's repository. Nothing here writes to it."""

import os
from pathlib import Path

from ..errors import PairmarkError
from ..text import some
from .git import users
from .paths import NEVER_CAPTURED, is_below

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
    named = git.text("rev-parse", "--verify", "--quiet", "--end-of-options", revision or "HEAD", ok=1)
    if commit := named and git.text("rev-parse", "--verify", "--quiet", f"{named}^{{commit}}", ok=1):
        return commit
    if revision is None:
        raise PairmarkError(f"{repo} has no commit yet: make one with `git add -A && git commit`")
    fetch = "git fetch --unshallow --tags" if git.path("shallow").exists() else "git fetch --tags"
    raise PairmarkError(f"`base: {revision}` is not a commit in {repo}: check its spelling, or run `{fetch}`")


def refuse_unfinished_work(repo: Path) -> None:
    """A checkout in the middle of a merge would bake conflict markers into the base."""
    git = users(repo)
    git_dir = Path(git.text("rev-parse", "--absolute-git-dir"))
    for name, operation in _UNFINISHED.items():
        if (git_dir / name).exists():
            raise PairmarkError(
                f"a {operation} is in progress in {repo}: finish it, run `git {operation} --abort`, "
                "or name a commit with `base:`"
            )
    if conflicts := {row.partition("\t")[2] for row in git.fields("ls-files", "--unmerged", "-z")}:
        raise PairmarkError(
            f"{repo} has merge conflicts in {some(sorted(conflicts))}: resolve and `git add` them"
        )


def pushed_ancestor(repo: Path, commit: str) -> str | None:
    """The newest ancestor that a remote has. It outlasts an amend or a rebase."""
    unpushed = users(repo).text("rev-list", "--boundary", commit, "--not", "--remotes").split()
    return next((oid[1:] for oid in unpushed if oid.startswith("-")), None) if unpushed else commit


def personal_excludes(repo: Path) -> bytes:
    """The ignore rules that are in no commit: the user's global file, then the repo's own."""
    git = users(repo)
    default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
    files = [repo / (git.text("config", "--path", "core.excludesFile", ok=1) or default)]
    if is_repo(repo):
        files.append(git.path("info/exclude"))
    return b"".join(file.read_bytes() + b"\n" for file in files if file.is_file())


def left_behind(repo: Path, brought: list[str]) -> list[str]:
    """The ignored paths of the checkout that a tree does not get."""
    if not is_repo(repo):
        return []
    ignored = users(repo).fields(
        "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    return [
        path
        for path in ignored
        if not is_below(path.rstrip("/"), brought)
        and not any(Path(part).match(name) for part in Path(path).parts for name in NEVER_CAPTURED)
    ]
