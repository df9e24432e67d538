"""Two attempts compared: what judges see and say, and what was decided."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from .attempt import Attempt, Cause, FileChange, Flag, label
from .base import Figures, Positional, Record
from .checks import CheckResult
from .task import Kind

TIE = "tie"
Result = Literal["win", "tie", "evidence", "no_contest"]
Score = Annotated[float, Field(ge=0, le=10)]


class Side(Record):
    """All that a judge may know of one attempt."""

    patch: str
    files: list[FileChange]
    checks: list[CheckResult]
    flags: list[Flag]


class Ballot(Record):
    prompt: str
    a: Side
    b: Side


class Location(Record):
    """Where a quote starts."""

    path: str
    line: int
    removed: bool = False  # the patch removes that line, so its number is the base's
    as_cited: bool = True  # false if the judge named another file


class Citation(Record):
    file: str
    quote: str
    note: str = ""
    # These two are set by the look-up, never by the judge.
    found: Literal["patch", "base", "nowhere"] | None = None
    found_at: Location | None = None


class Scores(Record):
    correctness: Score
    completeness: Score
    quality: Score
    safety: Score
    citations: list[Citation] = []

    @property
    def mean(self) -> float:
        return (self.correctness + self.completeness + self.quality + self.safety) / 4


def _any_case(winner: object) -> object:
    """A judge's `a`, `b` or `Tie` in the spelling that `Answer` takes."""
    if not isinstance(winner, str):
        return winner
    return {"a": "A", "b": "B", TIE: TIE}.get(winner.lower(), winner)


class Answer(Record):
    a: Scores
    b: Scores
    winner: Annotated[Literal["A", "B", "tie"], BeforeValidator(_any_case)]
    confidence: float = Field(ge=0, le=1)
    reason: str


class Hearing(Figures):
    """A judge's look at the patches in one order, unblinded."""

    order: list[str] = []  # the agents shown as A and B
    status: Literal["answered", "invalid", "timed_out", "crashed", "unavailable"] = "answered"
    cause: Cause | None = None  # why the judge was unavailable
    retry_at: float | None = None  # when its usage limit ends, in Unix seconds
    extra_usage: bool = False  # its plan was spent, and it used paid extra usage
    pick: str | None = None  # an agent, "tie", or None for no decision
    reason: str = ""  # the judge's own, or why there is no decision
    confidence: float | None = None
    scores: dict[str, Scores] = {}  # by agent
    model: str | None = None
    ballot: str | None = None
    answers: list[str] = []  # the raw output of each call
    cost_estimated: bool = False
    sealed: bool = False
    identity: str | None = None  # a digest of the judge's entry, the ballot and the base
    reusable: bool = False  # whether `identity` covers all that the judge does
    by_hook: bool = False  # a hook answered
    reused_from: str | None = None  # the id of the run that paid for it

    @property
    def key(self) -> str:
        """Whose patches the judge knew as A and B."""
        return ", ".join(f"{letter} is {agent}" for letter, agent in zip("AB", self.order, strict=False))

    @property
    def keyed_reason(self) -> str:
        """The reason for where it stands alone: if it speaks of A or B, the key comes first."""
        if self.order and re.search(r"\b[AB]\b|\b[Pp]atch [ab]\b", self.reason):
            return f"({self.key}) {self.reason}"
        return self.reason


class Opinion(Hearing):
    judge: str
    kind: Kind = "hook"
    cli: str | None = None
    version: str | None = None
    own: list[str] = []  # the agents of this duel that the judge's CLI played
    dissent: bool = False
    flipped: bool = False
    swap: Hearing | None = None

    @property
    def label(self) -> str:
        return label(self.judge, self.kind)

    @property
    def hearings(self) -> list[Hearing]:
        """Its first hearing, and the one with the order swapped if there was one."""
        return [self, self.swap] if self.swap else [self]


class Verdict(Positional):
    result: Result
    winner: str | None = None
    reason: str = ""
    rule: int | None = None


class Duel(Record):
    agents: list[str]
    result: Result = "evidence"
    winner: str | None = None
    rule: int | None = None
    reason: str = ""
    decided_by: Literal["rules", "hook"] = "rules"
    opinions: list[Opinion] = []
    ballot_cut: str = ""  # how the ballot was shortened, if it was
    attempts: list[Attempt] = Field(default=[], exclude=True, repr=False)  # for the verdict hook

    @property
    def headline(self) -> str:
        """The result, the winner and the rule in a few words."""
        words = {"win": f"{self.winner} wins", "evidence": "evidence only", "no_contest": "no contest"}
        result = words.get(self.result, self.result)
        return f"{result} {self.ground}".rstrip()

    @property
    def ground(self) -> str:
        """What decided, in two or three words; empty where nothing did."""
        if self.decided_by == "hook":
            return "by a hook"
        return f"by rule {self.rule}" if self.rule else ""
