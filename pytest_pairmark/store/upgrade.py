"""Bringing what earlier releases stored into today's shape. Loading runs this, and no file is rewritten.

A new field whose default is right for old data needs nothing here.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ..errors import PairmarkError
from ..model import Attempt, CheckResult, PaidCall, Race, Run
from ..model.checks import Failure


def refuse_later_format(path: Path, data: object, known: int) -> None:
    """Raise PairmarkError for a run or a baseline whose format is above the `known` one."""
    number = data.get("format") if isinstance(data, dict) else None
    if isinstance(number, int) and number > known:
        raise PairmarkError(f"{path} has format {number}: upgrade pytest-pairmark to read it")


def upgrade_run(run: Run) -> Run:
    """Upgrade a run's races, give it a ledger, and fail a gate that stored `passed` beside a regression."""
    run = run.but(races=[upgrade_race(race) for race in run.races])
    if "ledger" not in run.model_fields_set:
        run = run.but(ledger=paid_calls_in(run.races))
    if run.gate and run.gate.outcome == "passed" and any(race.regressed for race in run.races):
        run = run.but(gate=run.gate.but(outcome="failed"))
    return run


def upgrade_race(race: Race) -> Race:
    """A stored race in today's shape. Upgrading it again changes nothing."""
    if "stop_reason" in race.model_fields_set:  # the newest field that needs an upgrade
        return race
    return _with_all_failures(_with_typed_state(race))


def _with_typed_state(race: Race) -> Race:
    """Set `stop_reason` and `checked` where a release stored only a message for them."""
    unchecked = "its checks did not run"

    def upgraded(attempts: list[Attempt]) -> list[Attempt]:
        return [each.but(checked=False) if each.solved_reason == unchecked else each for each in attempts]

    if race.message == "The race was cut short.":
        race = race.but(stop_reason="cut_short")
    return race.but(attempts=upgraded(race.attempts), retries=upgraded(race.retries))


def _with_all_failures(race: Race) -> Race:
    """Give each failing test that was stored only as a name in `failed_tests` its entry in `failures`."""
    base_checks = [_with_failures(check, []) for check in race.base_checks]

    def upgraded(attempt: Attempt) -> Attempt:
        return attempt.but(
            checks=[_with_failures(check, base_checks) for check in attempt.checks],
            put_back_checks=[_with_failures(check, base_checks) for check in attempt.put_back_checks],
        )

    return race.but(
        base_checks=base_checks,
        attempts=[upgraded(attempt) for attempt in race.attempts],
        retries=[upgraded(attempt) for attempt in race.retries],
    )


def _bare_names(check: CheckResult) -> list[str]:
    names = (check.model_extra or {}).get("failed_tests")
    if not names:
        return []
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError("`failed_tests` is not a list of names")
    return [name for name in dict.fromkeys(names) if name not in check.failed_tests]


def _with_failures(check: CheckResult, base_checks: list[CheckResult]) -> CheckResult:
    """Bare names are new if all stored failures are or, with none stored, if the base fails only others."""
    names = _bare_names(check)
    if not names:
        return check
    if check.failures:
        new = all(failure.new for failure in check.failures)
    else:
        on_base = {name for each in base_checks if each.name == check.name for name in each.failed_tests}
        new = bool(on_base) and on_base.isdisjoint(names)
    return check.but(failures=[*check.failures, *(Failure(id=name, new=new) for name in names)])


def with_identity(attempt: Attempt, race: Race, digests: Mapping[str, str]) -> Attempt:
    """Give today's digests, by field, to an attempt that was stored before there were any.

    Loading cannot do this: resuming does, once it has seen that the task and the brief are unchanged.
    """
    if race.assessed:
        return attempt.but(**digests)
    if attempt.status != "finished":
        return attempt  # it may have been interrupted, which such a run does not record
    return attempt.but(**digests).but(grader=None)


def paid_calls_in(races: Iterable[Race]) -> list[PaidCall]:
    """The ledger of a run that was stored without one: the calls that its races show."""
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
