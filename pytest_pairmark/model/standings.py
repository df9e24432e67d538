"""What a batch shows as a whole."""

from typing import Literal

from pydantic import Field

from .base import Record
from .task import Kind


class AgentStanding(Record):
    agent: str
    kind: Kind = "hook"
    tasks: int  # those whose base was red
    solve_rate: float | None
    interval: tuple[float, float] | None
    seconds_per_solved: float | None = None
    tokens_per_solved: float | None = None
    cost_per_solved: float | None = None


class PairStanding(Record):
    agents: list[str]
    wins: list[int]
    ties: int
    p_value: float
    p_adjusted: float | None = None  # after Holm's correction
    leader: str | None = None
    tasks_needed: int | None = None  # roughly how many more, while there is no leader


class JudgeStanding(Record):
    judge: str
    kind: Kind = "hook"
    opinions: int
    own_chances: int  # decisions in duels where its CLI made exactly one patch
    own_picks: int
    swaps: int
    flips: int


class Standings(Record):
    agents: list[AgentStanding] = Field(default_factory=list)
    pairs: list[PairStanding] = Field(default_factory=list)
    judges: list[JudgeStanding] = Field(default_factory=list)


class GateAgent(Record):
    """One agent against its baseline, over the tasks that both have."""

    agent: str
    tasks: int
    before: float  # mean solved share
    now: float
    p_value: float
    worse: bool
    improved: list[str] = Field(default_factory=list)
    declined: list[str] = Field(default_factory=list)


class Gate(Record):
    mode: Literal["task", "suite"]
    outcome: Literal["passed", "failed", "error", "skipped"]
    message: str
    agents: list[GateAgent] = Field(default_factory=list)
    new: list[str] = Field(default_factory=list)
    missing: list[str] = Field(default_factory=list)
    changed: list[str] = Field(default_factory=list)


class Rate(Record):
    """The share of a task's repeats that met `expect`."""

    task: str
    outcome: Literal["passed", "failed", "error", "skipped"]
    message: str
