"""The commits that change code and tests together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import PairmarkError
from ..grading import kinds
from ..workspace import source
from ..workspace.git import GITLINK, Git, users
from ..workspace.paths import inside, is_below

# Whatever the user's own diff settings are.
_DIFF = ("diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv")
_NOT_CODE = (".md", ".rst", ".txt", ".lock", "-lock.json", "-lock.yaml", ".png", ".svg")


@dataclass(frozen=True)
class Commit:
    repo: Path
    id: str
    parent: str
    changes: dict[str, str]  # A, D, M or T, by path

    @property
    def git(self) -> Git:
        return users(self.repo).using(GIT_LITERAL_PATHSPECS="1")

    @cached_property
    def message(self) -> str:
        shown = self.git("log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%B", self.id)
        return shown.decode(errors="replace").strip()

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @cached_property
    def tests(self) -> list[str]:
        """What becomes `hidden`."""
        return [path for path, change in self.changes.items() if change != "D" and kinds.is_test(path)]

    @property
    def rest(self) -> list[str]:
        """What becomes `solution`."""
        return sorted(self.changes.keys() - self.tests)

    @cached_property
    def code(self) -> list[str]:
        others = (path for path in self.rest if not kinds.is_test(path) and not path.endswith(_NOT_CODE))
        inner = (path for path in others if not path.startswith((".", "docs/")) and "." in path)
        return [path for path in inner if not kinds.is_configuration(path) and not kinds.is_mixed(path)]

    @property
    def allowed(self) -> list[str]:
        """The configuration that it changes, and the tests that it changes or removes."""
        return [
            path
            for path, change in self.changes.items()
            if kinds.changes_checks(path, self.before, self.after) or (kinds.is_test(path) and change != "A")
        ]

    def diff(self, paths: Sequence[str]) -> bytes:
        return self.git(*_DIFF, "--patch", "--binary", "--full-index", self.parent, self.id, "--", *paths)

    def added_lines(self, paths: Sequence[str]) -> list[str]:
        rows = self.diff(paths).decode(errors="replace").split("\n") if paths else []
        return [row[1:] for row in rows if row.startswith("+") and not row.startswith("+++ ")]

    def before(self, path: str) -> bytes | None:
        return None if self.changes[path] == "A" else self.git("cat-file", "blob", f"{self.parent}:{path}")

    def after(self, path: str) -> bytes | None:
        return None if self.changes[path] == "D" else self.git("cat-file", "blob", f"{self.id}:{path}")


def commits(repo: Path, since: str | None, races_folders: Sequence[Path]) -> list[Commit]:
    """Newest first. Merges are left out, because their own commits are there."""
    git, head = users(repo), source.commit_of(repo, None)
    try:
        span = f"{source.commit_of(repo, since)}..{head}" if since else str(head)
    except PairmarkError:
        raise PairmarkError(f"--since {since} is not a commit: check its spelling, or fetch it") from None
    listed = git("rev-list", "--no-merges", "--min-parents=1", "--parents", span)
    parents = dict(row.split() for row in listed.decode().splitlines())
    omitted = inside(repo, races_folders)
    found = (
        Commit(repo, oid, parents[oid], {p: c for p, c in changes.items() if not is_below(p, omitted)})
        for oid, changes in _changes(git.fields(*_DIFF, "--stdin", "--raw", "-z", input=listed))
    )
    return [commit for commit in found if commit.tests and commit.code]


def _changes(fields: list[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Read `diff-tree --stdin --raw -z`: a commit's id, then a record and a path for each of its files."""
    every: dict[str, dict[str, str]] = {}
    changes: dict[str, str] = {}
    stream = iter(fields)
    for field in stream:
        if not field.startswith(":"):
            changes = every.setdefault(field.strip(), {})
        elif (path := next(stream)) and GITLINK not in field[1:].split()[:2]:
            changes[path] = field[-1]
    return iter(every.items())
