"""When tests count as hanging. A bug that a commit fixes, or a changed name, can make a loop endless."""

from statistics import median

_SLOWDOWN = 5
_MARGIN_SECONDS = 30


def time_limit(solution_seconds: float) -> float:
    """For tests that take this long with the solution."""
    return solution_seconds * _SLOWDOWN + _MARGIN_SECONDS


def is_too_short(limit: float, solution_seconds: float) -> bool:
    """Whether tests that ran past a limit may only have been slow."""
    return solution_seconds * _SLOWDOWN > limit


class Pace:
    """How long the tests of the commits so far took with their solutions."""

    def __init__(self) -> None:
        self._seconds: list[float] = []

    def add(self, seconds: float) -> None:
        self._seconds.append(seconds)

    @property
    def usual_limit(self) -> float:
        """For the first run of a commit, whose own time is not known yet."""
        return time_limit(median(self._seconds or [0]))
