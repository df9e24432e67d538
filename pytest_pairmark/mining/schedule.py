"""Which commit is tried next, and which must wait. Pure."""

from collections.abc import Collection, Sequence

from .commits import Commit
from .drops import DroppedError


class Schedule:
    """Commits start in order, and only while the limit has room for them.

    So the tasks are those that one worker would have kept, and no run is wasted.
    """

    def __init__(self, commits: Sequence[Commit], have: Collection[str], wanted: int | None) -> None:
        """`have`: the ids of the commits that have a task. `wanted`: how many more tasks to keep."""
        self.kept = 0
        self.wanted = wanted
        self._waiting = list(commits)
        self._open = {commit.id for commit in commits}  # waiting, running or to be tried alone
        self._have = set(have)
        self._started = 0  # and not yet kept or dropped
        self._alone: list[tuple[Commit, DroppedError]] = []

    @property
    def left(self) -> int:
        return len(self._open)

    def next(self) -> Commit | None:
        """A commit that may run beside others now."""
        if self.wanted is not None and self.kept + self._started >= self.wanted:
            return None
        for commit in list(self._waiting):
            # A pull request is a task only where none of its commits is.
            if not self._have.isdisjoint(commit.merged):
                self._waiting.remove(commit)
                self._open.remove(commit.id)
            elif self._open.isdisjoint(commit.merged):
                self._waiting.remove(commit)
                self._started += 1
                return commit
        return None

    def next_alone(self) -> tuple[Commit, DroppedError] | None:
        """A commit that failed beside others, with that failure. Ask only while nothing runs."""
        return self._alone.pop(0) if self._alone else None

    def try_alone(self, commit: Commit, failure: DroppedError) -> None:
        self._alone.append((commit, failure))

    def finish(self, commit: Commit, *, kept: bool) -> None:
        self._open.remove(commit.id)
        self._started -= 1
        if kept:
            self.kept += 1
            self._have.add(commit.id)
