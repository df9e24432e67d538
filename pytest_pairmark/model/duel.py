"""Two attempts compared: what judges see and say, and what was decided."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from .attempt import Attempt, FileChange, Flag, label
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


class Citation(Record):
    file: str
    quote: str
    note: str = ""
    found: Literal["patch", "base", "nowhere"] | None = None  # set by the look-up, never by the judge


class Scores(Record):
    correctness: Score
    completeness: Score
    quality: Score
    safety: Score
    citations: list[Citation] = Field(default_factory=list)

    @property
    def mean(self) -> float:
        return (self.correctness + self.completeness + self.quality + self.safety) / 4


def _any_case(winner: object) -> object:
    return {"a": "A", "b": "B", TIE: TIE}.get(winner.lower(), winner) if isinstance(winner, str) else winner


class Answer(Record):
    a: Scores
    b: Scores
    winner: Annotated[Literal["A", "B", "tie"], BeforeValidator(_any_case)]
    confidence: float = Field(ge=0, le=1)
    reason: str


class Hearing(Figures):
    """A judge's look at the patches in one order, unblinded."""

    order: list[str] = Field(default_factory=list)  # the agents shown as A and B
    status: Literal["answered", "invalid", "timed_out", "crashed", "unavailable"] = "answered"
    pick: str | None = None  # an agent, "tie", or None for no decision
    reason: str = ""  # the judge's own, or why there is no decision
    confidence: float | None = None
    scores: dict[str, Scores] = Field(default_factory=dict)  # by agent
    model: str | None = None
    ballot: str | None = None
    answers: list[str] = Field(default_factory=list)  # the raw output of each call
    cost_estimated: bool = False
    sealed: bool = False
    identity: str | None = None  # a digest of the judge's entry, the ballot and the base
    reused_from: str | None = None  # the id of the run that paid for it


class Opinion(Hearing):
    judge: str
    kind: Kind = "hook"
    cli: str | None = None
    version: str | None = None
    own: list[str] = Field(default_factory=list)  # the agents of this duel that the judge's CLI played
    dissent: bool = False
    flipped: bool = False
    swap: Hearing | None = None

    @property
    def label(self) -> str:
        return label(self.judge, self.kind)

    @property
    def hearings(self) -> list[Hearing]:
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
    opinions: list[Opinion] = Field(default_factory=list)
    ballot_cut: str = ""  # how the ballot was shortened, if it was
    attempts: list[Attempt] = Field(default_factory=list, exclude=True, repr=False)  # for the verdict hook

    @property
    def headline(self) -> str:
        """The result, the winner and the rule in a few words."""
        words = {"win": f"{self.winner} wins", "evidence": "evidence only", "no_contest": "no contest"}
        how = " by a hook" if self.decided_by == "hook" else f" by rule {self.rule}" if self.rule else ""
        return words.get(self.result, self.result) + how
