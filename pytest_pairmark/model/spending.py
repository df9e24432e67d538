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
