"""What a batch is held to as a whole: its baseline, and the results `[gate]` and `task[rate]`."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pytest

from ..errors import flag
from ..model import Gate, Race, Rate, Run, RunOptions
from ..run.admission import Admission
from ..run.settings import Settings
from ..stats.gate import baseline
from ..stats.gate.plan import GatePlan
from ..stats.gate.result import gate
from ..text import plain
from .front import Front

_GATE = "pairmark::[gate]"
_LAST_FAILED = "cache/lastfailed"
_Phase = Literal["setup", "call", "teardown"]
_Outcome = Literal["passed", "failed", "skipped"]


def announce_gate(
    config: pytest.Config, front: Front, settings: Settings, plan: GatePlan | None
) -> list[str]:
    """The header's lines on the gate. Raise UsageError for a gate that no result could fail."""
    if settings.baseline_file is None:
        return []
    if plan is None:
        return ["not gated: this run replaces a baseline that could not fail it"]
    command = _save_command(config, front, settings.options, settings.baseline_file, plan)
    if problem := plan.problem():
        raise pytest.UsageError(f"{problem}. Nothing was spent. To save the baseline again:\n  {command}")
    return list(plan.header(command))


def gate_result(settings: Settings, admission: Admission, races: Sequence[Race]) -> Gate | None:
    if settings.baseline is None or admission.gate_plan is None:
        return None
    over_budget = []
    for race in races:
        planned = admission.planned.get(race.id)
        # A race that a mark skips has no identity.
        if race.outcome == "skipped" and planned and planned.identity and admission.budget.refusal():
            over_budget.append(race)
    return gate(
        settings.baseline,
        races,
        settings.options.gate,
        settings.options.gate_cost,
        admission.gate_plan,
        over_budget,
    )


def save_baseline(
    config: pytest.Config, front: Front, options: RunOptions, path: Path, races: Sequence[Race]
) -> list[str]:
    """Write the races into the baseline, and say so. Say too if it could not fail a run of these tasks."""
    saved = baseline.updated(baseline.load(path) if path.exists() else None, races)
    baseline.save(saved, path)
    remarks = [f"baseline: {path}"]
    once_each = [(race, [each.agent for each in race.attempts]) for race in races if race.repeat == 1]
    plan = GatePlan(saved, options.gate, once_each)
    if problem := plan.problem():
        command = _save_command(config, front, options, path, plan)
        remarks.append(f"warning: {problem}. To save it again: {command}")
    return remarks


def _save_command(
    config: pytest.Config, front: Front, options: RunOptions, path: Path, plan: GatePlan
) -> str:
    """The command that saves a baseline with enough attempts, for the same tasks, agents and caps."""
    values = {
        "agents": options.agents and ",".join(options.agents),
        "judges": None if options.judges is None else ",".join(options.judges),
        "seal": options.seal,
        "max_cost": options.max_cost,
        "max_tokens": options.max_tokens,
        "repeat": plan.enough_attempts(),
        "save_baseline": os.path.relpath(path, config.invocation_params.dir),
    }
    words = list(dict.fromkeys(argument.partition("::")[0] for argument in config.args))
    if options.sandboxed:
        words.append(flag("sandboxed"))
    words += [f"{flag(name)}={value}" for name, value in values.items() if value is not None]
    return f"{front.batch_program(config)} {shlex.join(words)}"


def report_batch(session: pytest.Session, races: list[Race], rates: list[Rate], gate: Gate | None) -> None:
    ids = {race.task: _rate_id(race) for race in races}
    for rate in rates:
        _report(session, ids[rate.task], rate)
    if gate:
        _report(session, _GATE, gate.but(outcome=gate.item_outcome))


def remember_for_last_failed(config: pytest.Config, run: Run) -> None:
    """`--lf` cannot collect these results. It should repeat the races behind a failed one."""
    if not (hasattr(config, "cache") and (run.rates or run.gate)):
        return
    failed = config.cache.get(_LAST_FAILED, {})
    behind = [race.id for race in run.races if _GATE in failed or _rate_id(race) in failed]
    results = {_GATE, *map(_rate_id, run.races)}
    config.cache.set(_LAST_FAILED, dict.fromkeys([*(failed.keys() - results), *behind], True))


def _rate_id(race: Race) -> str:
    return f"{race.id.partition('::')[0]}::{race.task}[rate]"


def _report(session: pytest.Session, nodeid: str, result: Gate | Rate) -> None:
    hook = session.config.hook
    path, _, name = nodeid.partition("::")
    location = (path, 0, name)
    message = plain(result.message)

    def log(when: _Phase, outcome: _Outcome = "passed", why: Any = None) -> None:
        properties = [("message", message)]
        report = pytest.TestReport(nodeid, location, {}, outcome, why, when, user_properties=properties)
        hook.pytest_runtest_logreport(report=report)

    session.testscollected += 1
    hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
    if result.outcome == "error":
        log("setup", "failed", message)
    else:
        log("setup")
        why = {"passed": None, "failed": message, "skipped": (path, 1, message)}[result.outcome]
        log("call", result.outcome, why)
    log("teardown")
    hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
