"""One run of a task, as it is stored."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from .attempt import Attempt
from .base import Record
from .checks import CheckResult
from .duel import Duel, Hearing, Result
from .task import Expect

Outcome = Literal["passed", "failed", "error", "skipped"]
# Why a race did not take place, or did not end. Code goes by this, and people read the race's `message`.
StopReason = Literal[
    "cut_short",  # it was stored while it was under way
    "passes_on_base",  # no check fails on the base, so none can show a solution
    "unfit",  # its own solution does not solve it
    "cap_reached",  # of cost or tokens
    "not_confirmed",  # the user saw what the first tasks cost, and stopped there
    "decided",  # the comparison needs it no more
    "agent_unavailable",  # in an earlier race
    "model_changed",  # a call showed that the attempts so far are those of another model
]


class Base(Record):
    """The files that every agent starts from. The run's `objects` folder and `anchor` rebuild them."""

    repo: str  # from the folder that holds .pairmark
    name: str  # the repo's folder name
    revision: str | None = None  # the task's `base`; None for the checkout as the user saw it
    commit: str | None = None  # None for a folder with no history
    dirty: bool = False
    tree: str  # the git tree id
    omitted: list[str] = []
    anchor: str | None = None  # a lasting commit of the repo, whose objects the run does not store again
    content: str = ""  # an id of the files in a tree, for the identity of an attempt


class Race(Record):
    id: str
    task: str
    repeat: int = 1
    repeats: int = 1
    outcome: Outcome = "passed"
    message: str = ""  # why it did not pass
    stop_reason: StopReason | None = None
    winner: str | None = None
    attempts: list[Attempt] = []
    duels: list[Duel] = []
    assessed: bool = False  # false if it ended before every attempt was checked and every duel decided
    retries: list[Attempt] = []  # the gate's further tries; in no standings
    regressed: list[str] = []
    expect: Expect = Field(default_factory=Expect)
    prompt: str = ""
    brief: str | None = None
    task_file: str | None = None  # from the folder that holds .pairmark
    folder: str | None = None
    base: Base | None = None
    base_checks: list[CheckResult] = []
    workdir: str = "."
    sandboxed: bool = False
    task_fingerprint: str = ""  # of what a baseline compares: prompt, checks, hidden files, explicit base
    task_parts: dict[str, str] = {}  # a digest of each of those keys by itself
    fingerprint: str = ""  # of all that bears on the result, for resuming
    instructions: dict[str, str] = {}  # a digest of each of today's files that lies over the base, by path
    judged_by: str = ""  # a digest of the judges and of the hooks that judge and decide
    started: datetime | None = None
    seconds: float | None = None
    notes: list[str] = []

    @property
    def name(self) -> str:
        return self.task if self.repeats == 1 else f"{self.task}[{self.repeat}]"

    @property
    def stopped(self) -> bool:
        """Whether it was still under way when its run ended."""
        return self.stop_reason == "cut_short"

    @property
    def xfailed(self) -> bool:
        """Whether it missed `expect` in a task where only the share of repeats counts."""
        return self.outcome == "failed" and self.expect.rate is not None and not self.regressed

    @property
    def base_red(self) -> bool:
        """Whether the base left something that counts for a patch to turn green."""
        return any(not check.passed and not check.excused for check in self.base_checks)

    @property
    def result(self) -> Result | None:
        """The race's result as a whole; None if no agent ran."""
        if not self.attempts:
            return None
        if not all(attempt.available for attempt in self.attempts):
            return "no_contest"
        if self.winner:
            return "win"
        return "tie" if any(duel.result == "tie" for duel in self.duels) else "evidence"

    @property
    def headline(self) -> str:
        """The result, the winner and the rule in a few words."""
        if len(self.duels) == 1:
            return self.duels[0].headline
        if self.winner:
            return f"{self.winner} wins all its duels"
        words = {None: "not raced", "no_contest": "no contest", "tie": "tie", "evidence": "evidence only"}
        return words[self.result]

    @property
    def labelled_headline(self) -> str:
        """The headline for where it stands alone: a scripted winner is shown as such."""
        if self.winner is None:
            return self.headline
        return self.headline.replace(self.winner, self.attempt(self.winner).label, 1)

    @property
    def calls(self) -> list[Attempt | Hearing]:
        """Its attempts, further tries and hearings."""
        hearings = [each for duel in self.duels for opinion in duel.opinions for each in opinion.hearings]
        return [*self.attempts, *self.retries, *hearings]

    def attempt(self, agent: str) -> Attempt:
        return {attempt.agent: attempt for attempt in self.attempts}[agent]
