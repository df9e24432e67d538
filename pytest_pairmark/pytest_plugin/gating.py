"""The gate's part in a session: its check before anything is spent, its result, and the saved baseline."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import pytest

from ..model import Gate, Race
from ..run.admission import Admission
from ..run.run_writer import own_command
from ..run.settings import Settings
from ..selection import STANDALONE
from ..stats.gate import baseline
from ..stats.gate.plan import GatePlan
from ..stats.gate.result import gate


def announce_gate(config: pytest.Config, settings: Settings, plan: GatePlan | None) -> list[str]:
    """The header's lines on the gate. Raise UsageError for a gate that no result could fail."""
    if settings.baseline_file is None:
        return []
    if plan is None:
        return ["not gated: this run replaces a baseline that could not fail it"]
    command = _save_command(config, settings, settings.baseline_file, plan)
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
    return gate(settings.baseline, races, settings.gate, settings.gate_cost, admission.gate_plan, over_budget)


def save_baseline(config: pytest.Config, settings: Settings, path: Path, races: Sequence[Race]) -> list[str]:
    """Write the races into the baseline, and say so. Say too if it could not fail a run of these tasks."""
    saved = baseline.updated(baseline.load(path) if path.exists() else None, races)
    baseline.save(saved, path)
    remarks = [f"baseline: {path}"]
    once_each = [(race, [each.agent for each in race.attempts]) for race in races if race.repeat == 1]
    plan = GatePlan(saved, settings.gate, once_each)
    if problem := plan.problem():
        remarks.append(f"warning: {problem}. To save it again: {_save_command(config, settings, path, plan)}")
    return remarks


def _save_command(config: pytest.Config, settings: Settings, path: Path, plan: GatePlan) -> str:
    """The command that saves a baseline with enough attempts, for the same tasks, agents and caps."""
    overrides = settings.overrides
    values = {
        "agents": overrides.agents and ",".join(overrides.agents),
        "judges": None if overrides.judges is None else ",".join(overrides.judges),
        "seal": overrides.seal,
        "max-cost": settings.max_cost,
        "max-tokens": settings.max_tokens,
        "repeat": plan.enough_attempts(),
        "save-baseline": os.path.relpath(path, config.invocation_params.dir),
    }
    words = list(dict.fromkeys(argument.partition("::")[0] for argument in config.args))
    if overrides.sandboxed:
        words.append("--pairmark-sandboxed")
    words += [f"--pairmark-{name}={value}" for name, value in values.items() if value is not None]
    return f"{_program(config)} {shlex.join(words)}"


def _program(config: pytest.Config) -> str:
    if STANDALONE in os.environ:
        return f"{own_command(config.invocation_params.dir)} run"
    is_on_path = shutil.which("pytest") == str(Path(sys.executable).with_name("pytest"))
    return "pytest" if is_on_path else shlex.join([sys.executable, "-m", "pytest"])
