"""Frozen values. Nothing here runs git or a process."""

from .attempt import (
    NOT_CHECKED,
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
from .duel import TIE, Answer, Ballot, Citation, Duel, Hearing, Opinion, Scores, Side, Verdict
from .event import Event, EventKind
from .race import Base, Outcome, Race
from .run import FORMAT, Overrides, Run
from .standings import AgentStanding, Gate, GateAgent, JudgeStanding, PairStanding, Rate, Standings
from .task import Agent, Check, Expect, Kind, Price, Seal, Task, Timeouts

__all__ = [
    "FORMAT",
    "NOT_CHECKED",
    "TIE",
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
    "Duel",
    "Event",
    "EventKind",
    "Expect",
    "Figures",
    "FileChange",
    "Flag",
    "Gate",
    "GateAgent",
    "Hearing",
    "JudgeStanding",
    "Kind",
    "Opinion",
    "Outcome",
    "Overrides",
    "OwnTests",
    "PairStanding",
    "Price",
    "Race",
    "Rate",
    "Record",
    "Run",
    "Scores",
    "Seal",
    "Side",
    "Standings",
    "Status",
    "Task",
    "Timeouts",
    "Verdict",
    "known_sum",
    "label",
]
