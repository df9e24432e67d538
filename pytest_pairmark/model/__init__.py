"""Frozen values. Nothing here runs git or a process."""

from .attempt import (
    AgainstSolution,
    AgentResult,
    Attempt,
    Cause,
    FileChange,
    Flag,
    Status,
    label,
)
from .base import Figures, Record, known_sum
from .checks import Case, CheckResult, OwnTests
from .duel import TIE, Answer, Ballot, Citation, Duel, Hearing, Location, Opinion, Scores, Side, Verdict
from .event import Event, EventKind
from .race import Base, Outcome, Race, StopReason
from .run import FORMAT, FileVariant, Overrides, Run, RunOptions
from .spending import PaidCall
from .standings import (
    AgentStanding,
    Decision,
    Gate,
    GateAgent,
    GateMode,
    JudgeStanding,
    PairStanding,
    Rate,
    Standings,
)
from .task import Agent, Check, Expect, Kind, Price, Seal, Task, Timeouts

__all__ = [
    "FORMAT",
    "TIE",
    "AgainstSolution",
    "Agent",
    "AgentResult",
    "AgentStanding",
    "Answer",
    "Attempt",
    "Ballot",
    "Base",
    "Case",
    "Cause",
    "Check",
    "CheckResult",
    "Citation",
    "Decision",
    "Duel",
    "Event",
    "EventKind",
    "Expect",
    "Figures",
    "FileChange",
    "FileVariant",
    "Flag",
    "Gate",
    "GateAgent",
    "GateMode",
    "Hearing",
    "JudgeStanding",
    "Kind",
    "Location",
    "Opinion",
    "Outcome",
    "Overrides",
    "OwnTests",
    "PaidCall",
    "PairStanding",
    "Price",
    "Race",
    "Rate",
    "Record",
    "Run",
    "RunOptions",
    "Scores",
    "Seal",
    "Side",
    "Standings",
    "Status",
    "StopReason",
    "Task",
    "Timeouts",
    "Verdict",
    "known_sum",
    "label",
]
