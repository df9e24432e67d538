"""Finding the commits and merged pull requests that change code and tests together."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from ..errors import PairmarkError
from ..workspace import source
from ..workspace.git import GITLINK, Git, lines, users
from ..workspace.paths import inside, is_below
from .commits import DIFF, Commit
from .repeats import without_repeats
from .shipped import shipped_folders

_MOST_MERGED = 20  # a longer branch is a release, and no pull request
_MOST_BEHIND = 500  # how far back a pull request may have branched off
_Changes = dict[str, tuple[str, str]]  # the kind of change and the new mode, by path


def candidates(repo: Path, since: str | None, races_folders: Sequence[Path]) -> list[Commit]:
    """The commits that may make a task, newest first. A pull request follows the last of its commits."""
    git = users(repo)
    head = str(source.commit_of(repo, None))
    parents = _parents(git, head, since)
    pull_requests = _pull_requests(parents)
    chosen = [oid for oid in parents if len(parents[oid]) == 1 or oid in pull_requests]
    changes = _changes(git, {oid: parents[oid][0] for oid in chosen}, omitted=inside(repo, races_folders))
    shipped = shipped_folders(git, head)

    found = []
    for oid in _merges_after_their_commits(chosen, pull_requests):
        commit = Commit(
            repo=repo,
            id=oid,
            parent=parents[oid][0],
            changes={path: kind for path, (kind, _) in changes[oid].items()},
            modes={path: mode for path, (_, mode) in changes[oid].items()},
            shipped=shipped,
            merged=pull_requests.get(oid, ()),
        )
        if commit.tests and commit.code:
            found.append(commit)
    if lacks_files(repo):
        found = [
            each
            for each in found
            if source.has_commit(repo, each.id) and source.has_commit(repo, each.parent)
        ]
    return without_repeats(git, found)


def is_shallow(repo: Path) -> bool:
    return users(repo).text("rev-parse", "--is-shallow-repository") == "true"


@cache
def lacks_files(repo: Path) -> bool:
    """Whether it is a partial clone that lacks files. None is fetched, as that would change the repo."""
    git = users(repo)
    if not git.text("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$", ok=1):
        return False
    return bool(git.text("rev-list", "--objects", "--quiet", "--missing=print", "HEAD"))


def _parents(git: Git, head: str, since: str | None) -> dict[str, list[str]]:
    """The parents of each commit in the range, newest first."""
    span = head
    if since:
        try:
            span = f"{source.commit_of(git.cwd, since)}..{head}"
        except PairmarkError:
            raise PairmarkError(f"--since {since} is not a commit: check its spelling, or fetch it") from None
    rows = git.text("rev-list", "--date-order", "--parents", span).splitlines()
    return {oid: parents for oid, *parents in map(str.split, rows)}


def _pull_requests(parents: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """The merges of a short branch of several commits, each with those commits, oldest first."""
    found = {}
    for oid, own_parents in parents.items():
        if len(own_parents) == 2:
            branch = _branch(oid, parents)
            if len(branch) > 1:
                found[oid] = branch
    return found


def _branch(merge: str, parents: Mapping[str, list[str]]) -> list[str]:
    """The commits that a merge brings in, oldest first, less merges. Empty if there are too many."""
    target, oid = parents[merge]
    mainline: set[str] = set()
    while target in parents and len(mainline) < _MOST_BEHIND:
        mainline.add(target)
        target = next(iter(parents[target]), "")

    commits: list[str] = []
    while oid in parents and oid not in mainline:
        if len(commits) == _MOST_MERGED or not parents[oid]:
            return []
        if len(parents[oid]) == 1:
            commits.insert(0, oid)
        elif parents[oid][1] not in mainline:  # it holds pull requests of its own
            return []
        oid = parents[oid][0]
    return commits


def _merges_after_their_commits(ids: list[str], pull_requests: Mapping[str, list[str]]) -> list[str]:
    position = {oid: number for number, oid in enumerate(ids)}

    def place(oid: str) -> tuple[int, bool]:
        if oid in pull_requests:
            return position[pull_requests[oid][0]], True
        return position[oid], False

    return sorted(ids, key=place)


def _changes(git: Git, parents: Mapping[str, str], omitted: list[str]) -> dict[str, _Changes]:
    """What each commit changes against the given parent, by path. Submodules are left out."""
    pairs = lines(f"{oid} {parent}" for oid, parent in parents.items())
    # The output is a commit's id, then a record and a path for each of its files.
    fields = iter(git.fields(*DIFF, "--stdin", "--raw", "-z", input=pairs))
    changes: dict[str, _Changes] = defaultdict(dict)
    oid = ""
    for field in fields:
        if not field.startswith(":"):
            oid = field.strip()
            continue
        old_mode, new_mode, _, _, kind = field[1:].split()
        path = next(fields)
        if GITLINK not in (old_mode, new_mode) and not is_below(path, omitted):
            changes[oid][path] = (kind, new_mode)
    return changes
