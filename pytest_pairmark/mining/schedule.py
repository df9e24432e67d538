"""Which commit is tried next, and which must wait. Pure."""

from collections.abc import Collection, Sequence

from ..proving.unfit import Reason, UnfitTaskError
from .commits import Commit

# From some point back, no commit works on this machine, even with the dependencies of its time.
MOST_FAILURES_IN_A_ROW = 50
_MOST_TO_TRY_ALONE = 10


class Schedule:
    """Commits start in order, and only while the limit has room for them.

    So the tasks are those that one worker would have kept, and no run is wasted.
    """

    def __init__(
        self, commits: Sequence[Commit], have: Collection[str], wanted: int, *, only_ready: bool = False
    ) -> None:
        """`have`: the ids of the commits that have a task. `wanted`: how many more tasks to keep.

        With `only_ready`, that is a goal and no limit. A task that is marked `review` does not count, and no
        worker idles before it is reached, so the commits that are under way by then may add a few more.
        """
        self.total = len(commits)
        self._wanted, self._only_ready = wanted, only_ready
        self._counted = 0
        self._waiting = list(commits)
        self._open = {commit.id for commit in commits}  # waiting, running or to be tried alone
        self.have = set(have)
        self._alone: list[tuple[Commit, UnfitTaskError]] = []
        self._failed_in_a_row = 0

    @property
    def done(self) -> int:
        return self.total - len(self._open)

    @property
    def share_done(self) -> float:
        """Of the commits or of the limit, whichever is nearer its end."""
        of_limit = min(self._counted / self._wanted, 1) if self._wanted else 0
        return max(self.done / max(self.total, 1), of_limit)

    @property
    def left(self) -> int:
        """How many commits could still make a task. A pull request counts only if none of its own does."""
        taken = self._open | self.have
        return len(self._open) - sum(not taken.isdisjoint(commit.merged) for commit in self._waiting)

    @property
    def has_given_up(self) -> bool:
        """Whether so many commits in a row have failed with their own code that the rest are left."""
        return self._failed_in_a_row >= MOST_FAILURES_IN_A_ROW and bool(self._waiting)

    @property
    def is_at_limit(self) -> bool:
        return self._counted >= self._wanted

    @property
    def _has_room(self) -> bool:
        under_way = len(self._open) - len(self._waiting)
        return self._counted + (0 if self._only_ready else under_way) < self._wanted

    def next(self) -> Commit | None:
        """A commit that may run beside others now."""
        if not self._has_room or self.has_given_up or len(self._alone) >= _MOST_TO_TRY_ALONE:
            return None
        for commit in list(self._waiting):
            # A pull request is a task only where none of its commits is.
            if not self.have.isdisjoint(commit.merged):
                self._waiting.remove(commit)
                self._open.remove(commit.id)
            elif self._open.isdisjoint(commit.merged):
                self._waiting.remove(commit)
                return commit
        return None

    def try_alone(self, commit: Commit, failure: UnfitTaskError) -> None:
        self._alone.append((commit, failure))

    def take_failed(self) -> list[tuple[Commit, UnfitTaskError]]:
        """The commits that failed beside others, each with that failure. Ask only while nothing runs."""
        failed, self._alone = self._alone, []
        return failed

    def keep(self, commit: Commit, *, is_ready: bool = True) -> None:
        self._open.remove(commit.id)
        self.have.add(commit.id)
        if is_ready or not self._only_ready:
            self._counted += 1
        self._failed_in_a_row = 0

    def drop(self, commit: Commit, reason: Reason) -> None:
        self._open.remove(commit.id)
        if reason in (Reason.FAILS_AFTER, Reason.CANNOT_RUN, Reason.CANNOT_INSTALL):
            self._failed_in_a_row += 1
        elif reason == Reason.PASSES_BEFORE:
            self._failed_in_a_row = 0
