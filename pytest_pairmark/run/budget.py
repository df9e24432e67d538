"""The caps on money and tokens. A call that does not say what it used is never free under them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from ..model import PaidCall
from ..plan.coordinator import RaceRefusal
from ..text import money, plural
from .ledger import Ledger

_Unit = Literal["cost_usd", "tokens"]
# Such a call says nothing about what its entry reports when it is left to work.
_CUT_OFF = ("stopped", "lost", "unavailable")


@dataclass
class Budget:
    """Stops when the money or the tokens are spent. Reused work counts against no cap."""

    max_cost: float | None
    max_tokens: int | None
    ledger: Ledger
    carried: Sequence[PaidCall]  # of the stopped comparisons that this one goes on from
    accepted: Sequence[PaidCall]  # made before the user set these caps: they count, and stop nothing

    def refusal(self) -> RaceRefusal | None:
        why = self._why_spent()
        return RaceRefusal(outcome="skipped", reason="cap_reached", message=why) if why else None

    def _why_spent(self) -> str | None:
        given: dict[_Unit, float | None] = {"cost_usd": self.max_cost, "tokens": self.max_tokens}
        caps = {unit: cap for unit, cap in given.items() if cap is not None}
        if not caps:
            return None
        ended = [*self.carried, *self.ledger.ended]
        charges = {unit: _charges(ended, unit) for unit in caps}
        for unit, cap in caps.items():
            under_way = [_reported(call, unit) for call in self.ledger.running]
            spent = round(sum(filter(None, [*charges[unit], *under_way])), 9)
            if spent >= cap:
                pairs = zip(ended, charges[unit], strict=True)
                guessed = sum(bool(charge) and charge != _reported(call, unit) for call, charge in pairs)
                return _spent_in_words(spent, cap, unit, guessed)
        for call, *by_cap in zip(ended, *charges.values(), strict=True):
            unseen = all(charge is None for charge in by_cap)
            if unseen and call.status not in _CUT_OFF and call not in self.accepted:
                return _unseen_in_words(call, caps)
        return None


@dataclass
class _Dearest:
    """The most that some calls have used: in one call, and in one second."""

    call: float = 0
    second: float = 0

    def add(self, used: float, seconds: float | None) -> None:
        self.call = max(self.call, used)
        self.second = max(self.second, used / max(seconds or 0, 1))


def _charges(calls: Sequence[PaidCall], unit: _Unit) -> list[float | None]:
    """What each call counts as. None where it reported nothing, and no other call says what it may be."""
    by_entry: dict[tuple[str, str], _Dearest] = defaultdict(_Dearest)
    for call in calls:
        used = _reported(call, unit)
        if used is not None and call.status not in ("lost", "unavailable"):
            by_entry[call.role, call.name].add(used, call.seconds)
    of_any_entry = max((dearest.call for dearest in by_entry.values()), default=0)
    return [_charge(call, unit, by_entry.get((call.role, call.name)), of_any_entry) for call in calls]


def _charge(call: PaidCall, unit: _Unit, own: _Dearest | None, of_any_entry: float) -> float | None:
    """`own` is what the other calls of its entry used, and `of_any_entry` the run's dearest call."""
    used = _reported(call, unit)
    if call.status == "lost" and own:  # it went on after its last report
        return max(used or 0, own.call)
    if used is not None:
        return used
    if own is None:
        # A script or a hook that never reports. Only an agent's price is too uncertain to borrow.
        silent = call.status in ("finished", "answered", "invalid") and call.tokens is None
        may_borrow = silent and (call.role == "judge" or unit == "tokens")
        return of_any_entry if may_borrow and of_any_entry else None
    for_its_time = own.second * (call.seconds or 0)
    if call.status == "unavailable":  # most end at once, and an outage must not use up the cap
        return for_its_time
    return own.call if call.status == "stopped" else max(own.call, for_its_time)


def _reported(call: PaidCall, unit: _Unit) -> float | None:
    if unit == "cost_usd":
        return call.cost_usd
    return 0 if call.tokens is None and call.cost_usd == 0 else call.tokens


def _spent_in_words(spent: float, cap: float, unit: _Unit, guessed: int) -> str:
    amount = f"{money(spent)} of {money(cap)}" if unit == "cost_usd" else f"{spent:,.0f} of {cap:,} tokens"
    guess = f", with an estimate for {plural(guessed, 'call')} that reported none" if guessed else ""
    return f"the budget is spent: {amount}{guess}"


def _unseen_in_words(call: PaidCall, caps: Collection[_Unit]) -> str:
    missing = " or ".join("cost" if unit == "cost_usd" else unit for unit in caps)
    how = {"timed_out": "ran out of time and ", "crashed": "crashed and "}.get(call.status, "")
    if call.tokens is not None:
        fix = "give its entry a `price`, or cap the tokens too"
    else:
        fix = 'have it report what it uses, as {"cost_usd": 0} if it is free'
    return (
        f"the budget cannot hold, because {call.name} {how}reported no {missing}: {fix}. "
        "To go on, resume the run with a new cap"
    )
