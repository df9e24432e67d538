"""Race coding agents on your own repo, as pytest items.

The types that hooks take and return load on first use, because every pytest run imports this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .model import (
        Agent,
        AgentResult,
        Answer,
        Attempt,
        Ballot,
        Check,
        CheckResult,
        Duel,
        Event,
        Flag,
        Race,
        Run,
        Task,
        Verdict,
    )
    from .workspace.patch import Patch
    from .workspace.tree import Tree

__version__ = "0.2.0"

__all__ = [
    "Agent",
    "AgentResult",
    "Answer",
    "Attempt",
    "Ballot",
    "Check",
    "CheckResult",
    "Duel",
    "Event",
    "Flag",
    "Patch",
    "Race",
    "Run",
    "Task",
    "Tree",
    "Verdict",
]

_OUTSIDE_THE_MODEL = {"Patch": ".workspace.patch", "Tree": ".workspace.tree"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_OUTSIDE_THE_MODEL.get(name, ".model"), __name__), name)
