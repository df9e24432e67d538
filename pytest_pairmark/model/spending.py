"""What a run has paid for."""

from collections.abc import Iterable
from typing import Literal

from .attempt import Attempt
from .base import Figures
from .race import Race


class PaidCall(Figures):
    """One call of an agent or a judge. It stays on record when its attempt is made again."""

    number: int  # its place among the calls of its run, from 0
    role: Literal["agent", "judge"]
    name: str
    # `lost` is a call whose end nobody saw, because its run or its worker was killed.
    status: str = "lost"
    cost_estimated: bool = False


def paid_calls_in(races: Iterable[Race]) -> list[PaidCall]:
    """The calls that these races show, for a run that was stored with no ledger."""
    paid: list[PaidCall] = []
    for call in (call for race in races for call in race.calls if call.reused_from is None):
        entry = PaidCall(
            number=len(paid),
            role="judge",
            name=getattr(call, "judge", ""),
            status=call.status,
            cost_estimated=call.cost_estimated,
            **call.figures(),
        )
        if not isinstance(call, Attempt):
            paid.append(entry)
        elif call.kind != "patch":
            status = "stopped" if call.interrupted else call.status
            paid.append(entry.but(role="agent", name=call.agent, status=status))
    return paid
