"""The calls that a worker may make to the process that the user started, and what they carry.

Under xdist they travel as JSON, so every argument and result is a record or plain data.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, Protocol

from ..model import Attempt, Base, CheckResult, Event, Hearing, Outcome, Race, Record, Role, StopReason
from .bases import BaseRequest
from .identity import TaskIdentity


class PlannedRace(Record):
    """A race as it is known before anything is spent."""

    race: Race
    base: BaseRequest
    accounts: dict[str, str]  # by agent, a key that is equal for entries that one usage limit stops
    judge_accounts: dict[str, str] = {}  # the same by judge
    judges: int
    uncosted: list[str]  # the agents and judges that are known to report no cost
    patches: list[str] = []  # the agents that are stored patches, and so cost nothing
    identity: TaskIdentity | None = None  # None if a mark skips the race, or if it has a `problem`
    brief: str | None = None  # asked for beforehand only where stored attempts may stand in
    problem: str | None = None  # why it cannot start
    unsealable: dict[str, str] = {}  # the agents that may not start here, as no seal works, and why

    @property
    def agents(self) -> list[str]:
        return list(self.accounts)

    def account(self, role: Role, name: str) -> str:
        return (self.accounts if role == "agent" else self.judge_accounts).get(name, name)


class Plan(Record):
    races: list[PlannedRace]
    notices: list[str]  # for the header


class RaceRefusal(Record):
    """Why a race does not take place."""

    outcome: Outcome
    reason: StopReason
    message: str


class Clearance(Record):
    """The answer to a race that is about to make paid calls. With neither field, it may."""

    wait: float = 0  # the seconds that are left of a usage limit
    refusal: RaceRefusal | None = None


class ReusedAttempt(Record):
    """An attempt that is already paid for, with its files in the folder of the race that it joins."""

    attempt: Attempt
    base_checks: list[CheckResult]  # those that it was graded against
    same_rivals: bool = False  # its `own_tests` were tried on the stored attempts that it joins


class Assignment(Record):
    """What a worker is to do about one race."""

    action: Literal["race", "reuse", "refuse"]  # a reused race is judged, unless it is `assessed`
    race: Race
    report: str  # the path of the HTML report
    dropped: list[str] = []  # agents that can no longer be the answer
    stored_attempts: list[ReusedAttempt] = []
    stored_hearings: list[Hearing] = []
    no_spending: RaceRefusal | None = None  # what becomes of the race if it turns out to need a paid call
    # By agent, how many failures running make a regression against the baseline.
    regression_after: dict[str, int] = {}


class Coordinator(Protocol):
    def plan(self, plan: Plan) -> list[str]:
        """Say what was collected. Return the ids of the races in the order to run them."""

    def admit(self, race_id: str) -> Assignment:
        """Ask whether and how a race may start."""

    def clear(self, race_id: str, role: Role, names: list[str], late: bool) -> Clearance:
        """Ask whether these entries may be called now. `late`: after a wait, or for another try."""

    def base(self, request: BaseRequest) -> Base:
        """The run's one base for this request."""

    def publish(self, event: Event) -> None:
        """Pass an event on. Any thread may call this, and it does not wait."""

    def checkpoint(self, race: Race) -> None:
        """Store a race that is under way."""

    def finish(self, race: Race) -> None:
        """Store a race that has ended."""

    def give_up(self, race_id: str) -> None:
        """Say that a race was interrupted."""

    def recall(self, key: str) -> str | None:
        """What some worker has remembered under this key, if it is still kept."""

    def remember(self, key: str, value: str) -> None:
        """Share a result with the other workers."""

    def kept(self, key: str) -> str | None:
        """What an earlier run has kept under this key. None in a run that reuses nothing."""

    def keep(self, key: str, value: str) -> None:
        """Store a result for later runs, if this one reuses stored work too."""

    def take_turn(self, name: str) -> None:
        """Wait until no other worker holds this lock, and take it."""

    def end_turn(self, name: str) -> None:
        """Release a lock."""


@contextmanager
def turn(coordinator: Coordinator, name: str) -> Iterator[None]:
    """Hold a lock that all workers of the run share."""
    coordinator.take_turn(name)
    try:
        yield
    finally:
        coordinator.end_turn(name)
