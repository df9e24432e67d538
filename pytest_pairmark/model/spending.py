"""What a run has paid for, and what it has waited for."""

from datetime import datetime
from typing import Literal

from .base import Figures, Record

Role = Literal["agent", "judge"]


class PaidCall(Figures):
    """One call of an agent or a judge. It stays on record when its attempt is made again."""

    number: int  # its place among the calls of its run, from 0
    role: Role
    name: str
    # `lost` is a call whose end nobody saw, because its run or its worker was killed.
    status: str = "lost"
    cost_estimated: bool = False


class Wait(Record):
    """A time in which a run held calls back until a usage limit had ended."""

    role: Role
    name: str  # of the entry that met the limit. Those that share its login waited too
    race: str  # the name of the race in which it did
    detail: str  # the limit, in its CLI's words
    started: datetime
    until: datetime  # when the calls were to go on
    seconds: float = 0  # how long the run did wait. It is less if the run was stopped
