"""One agent's work in a race. Paths of stored files are relative to the run's folder."""

from datetime import datetime
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field

from .base import Figures, Positional, Record
from .checks import CheckResult, OwnTests
from .task import Kind

Status = Literal["finished", "timed_out", "crashed", "unavailable"]
# Why an agent was unavailable. The first two last, so its later races are not started.
Cause = Literal["login", "usage_limit", "outage", "start", "rerouted"]
LATEST_TIME = 10**11  # in Unix seconds. A time in milliseconds is above it
UnixTime = Annotated[float, Field(ge=0, lt=LATEST_TIME)]


class _CallResult(Figures):
    """What an `AgentResult` and the `Attempt` that is made of it share."""

    status: Status = "finished"
    summary: str = ""
    detail: str = ""  # why it did not finish
    cause: Cause | None = None
    retry_at: UnixTime | None = None  # when its usage limit ends
    extra_usage: bool = False  # its plan was spent, and it used paid extra usage
    model: str | None = None  # the one that served
    asked_model: str | None = None  # the one that its CLI asked for
    rerouted: bool = False  # by a fallback or by the provider, `model` served in place of `asked_model`
    denials: int | None = None  # tool calls that a restricted mode refused
    allowed: list[str] = []  # the commands that a restricted mode lets through
    cached_tokens: int | None = None  # those of `context_tokens` that were read from the provider's cache
    cost_estimated: bool = False  # `cost_usd` comes from the entry's `price`, or from a list of prices


class Tokens(Record):
    context_tokens: int
    cached_tokens: int = 0  # a part of `context_tokens`
    output_tokens: int


class AgentResult(_CallResult):
    """How a call of an agent ended."""

    positional_fields: ClassVar[tuple[str, ...]] = ("status", "summary")

    notes: list[str] = []  # such as what the figures leave out
    tokens_by_model: dict[str, Tokens] = {}  # where several models served, each at its own price

    def with_implied_cause(self) -> Self:
        """A time to come back at, with no cause, tells of a usage limit."""
        is_implied = self.status == "unavailable" and self.retry_at is not None and self.cause is None
        return self.but(cause="usage_limit") if is_implied else self


class UserSetup(Record):
    """What the user's own settings and instruction files made of a CLI. No entry shows this."""

    named_model: str | None = None  # as the entry, a variable or a setting names it; it may be an alias
    resolved_model: str | None = None  # what the CLI, asked beforehand, said that it would use
    parts: dict[str, str] = {}  # a digest of each file, setting and variable that bears on its work
    changed: datetime | None = None  # when a file behind `parts` was last written


class Flag(Positional):
    kind: str
    detail: str = ""
    bars: bool = False  # whether it keeps the patch from winning by rule 2


class FileChange(Record):
    path: str
    added: int | None = None  # None for a binary file
    removed: int | None = None
    change: Literal["added", "modified", "deleted", "renamed"] = "modified"
    old_path: str | None = None

    @property
    def base_path(self) -> str:
        """Its path before the patch."""
        return self.old_path or self.path


class AgainstSolution(Record):
    """A patch beside its task's solution, by their source files. In the standings, each is a median."""

    size_ratio: float  # its changed lines over the solution's
    extra_files: int | float  # those that only it touched
    copied: float  # the share of the solution's new lines that it has word for word


class Attempt(_CallResult):
    agent: str
    kind: Kind = "hook"
    cli: str | None = None
    version: str | None = None
    effort: str | None = None
    variant_files: list[str] = []
    variant_folder: str | None = None  # holds those of them that were laid, not removed
    solved: bool | None = None
    solved_reason: str = ""
    checked: bool = True  # false from the end of its agent until it is graded
    flags: list[Flag] = []
    against_solution: AgainstSolution | None = None  # None where no solution changes source
    copied_long_solution: bool = False  # which suggests that its model remembers the repo
    patch: str | None = None  # exact bytes, for `git apply`
    diff: str | None = None  # the same to read: no binary data, keys masked
    start_patch: str | None = None  # what setup and the prepare hook changed before it began
    files: list[FileChange] = []
    steps: list[CheckResult] = []  # installs and setup before its checks
    checks: list[CheckResult] = []
    put_back: list[str] = []
    put_back_checks: list[CheckResult] = []
    tree: str | None = None  # alpha, beta, ...
    kept: str | None = None  # the tree's full path, if it was kept
    events: str | None = None  # one Event a line
    stdout: str | None = None
    stderr: str | None = None
    patch_digest: str | None = None  # SHA-256 of the file `patch`
    sealed: bool = False
    unguarded: bool = False  # no seal was in force, so it could read the answer. Not stored by 0.1.0
    withheld: list[str] = []  # what its seal refused, with the key that allows it
    own_tests: OwnTests | None = None
    interrupted: bool = False  # the user stopped it, so its status is not its own doing
    # The identities are digests, and None in a run that was stored before they existed.
    contestant: str | None = None  # of its entry, whatever its name
    conditions: str | None = None  # of all that it was given, which is the same for its rivals
    identity: str | None = None  # of contestant, conditions and repeat number
    grader: str | None = None  # of what graded it; None while it is not graded
    grade_as_of: datetime | None = None  # its checks ran then or later; the same for those graded together
    user_setup: UserSetup | None = None  # of a CLI; None in a run that was stored without it
    reusable: bool = False  # whether `identity` covers all that the entry does
    made: datetime | None = None  # when its agent ended
    reused_from: str | None = None  # the id of the run that paid for it

    def without_grade(self) -> Self:
        """A copy that has yet to be graded, and counts as not solved until then."""
        return self.but(checked=False, grader=None, solved=False, solved_reason="its checks did not run")

    @property
    def made_at(self) -> float:
        """`made` as a number to sort by. An attempt that was stored without it comes first."""
        return self.made.timestamp() if self.made else 0.0

    @property
    def available(self) -> bool:
        return self.status != "unavailable"

    @property
    def succeeded(self) -> bool:
        """Solved, or green and unproven: what `expect` and the gate ask for."""
        return self.available and self.solved is not False

    @property
    def label(self) -> str:
        return label(self.agent, self.kind)

    @property
    def standing(self) -> str:
        """`solved` in words."""
        if self.interrupted:
            return "stopped"
        if not self.available:
            return "unavailable"
        if not self.checked:
            return "not checked"
        return {True: "solved", False: "not solved", None: "green, unproven"}[self.solved]


def label(name: str, kind: Kind) -> str:
    """A name to show: nothing scripted may pass for a model's work."""
    return name if kind == "cli" else f"{name} ({'stored patch' if kind == 'patch' else kind})"
