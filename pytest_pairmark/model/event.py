"""The one model of what happens during a race."""

from typing import Literal

from .attempt import Cause
from .base import Figures

EventKind = Literal[
    # The race as a whole.
    "race_started",  # text: the prompt
    "phase",  # text: preflight, base checks, agents, checks, judges or retries
    "check",  # text: its name; status: running, then its result; agent: None on the base
    "judge",  # agent: the judge; status: running, then the hearing's; text: its pick and reason
    "waiting",  # for a usage limit to end. text: whose, and until when; retry_at: that time
    "race_finished",  # text: the verdict in words; status: the outcome, or `stopped` by the user
    # One agent.
    "agent_started",  # text: its label
    "message",
    "thinking",
    "command",
    "output",  # of a command or a tool; status: failed, if it did
    "edit",  # text: the path
    "tool",  # any other tool call
    "warning",
    "usage",  # the figures so far
    "agent_finished",  # status: the attempt's, or `stopped` by the user; the final figures
]


class Event(Figures):
    kind: EventKind
    text: str = ""
    status: str | None = None
    cost_estimated: bool = False  # `cost_usd` comes from the entry's `price`
    cause: Cause | None = None  # at the end of a call, as in its result
    retry_at: float | None = None
    race: str = ""  # the race's id
    agent: str | None = None
    time: float = 0  # Unix time
