"""Settling a run's options before anything is spent, and loading the stored runs and files that they name."""

import re
import secrets
import shlex
from dataclasses import dataclass
from pathlib import Path

from ..errors import OptionError, PairmarkError, flag
from ..model import PaidCall, Run, RunOptions
from ..report.run_words import finishing_arguments
from ..stats.decision.order import DEFAULT_SEED
from ..stats.gate.baseline import Baseline, load
from ..store import BASELINE, Store
from .option_values import OUTPUTS, Values, refuse_bad_outputs

_CAPS = ("max_cost", "max_tokens")
_OF_ONE_SESSION = {"live", "parallel_checks", "rejudge", "only_races", "flags"}


@dataclass(frozen=True)
class Settings:
    """A run's options, and what they name. Only the controller has these; workers get the options."""

    options: RunOptions
    outputs: dict[str, Path]
    baseline: Baseline | None
    baseline_file: Path | None
    save_baseline: Path | None
    resumed: Run | None
    rejudged: Run | None
    continued: Run | None  # a stopped comparison that was typed again: its caps and its spending carry over

    @property
    def paid_before(self) -> list[PaidCall]:
        """The calls of earlier sessions that count against the caps."""
        earlier = self.resumed or self.continued
        return [*earlier.carried, *earlier.ledger] if earlier else []

    @property
    def has_new_caps(self) -> bool:
        earlier = self.resumed or self.continued
        before = earlier.options if earlier else None
        return before is None or any(getattr(before, cap) != getattr(self.options, cap) for cap in _CAPS)


def settle(typed: Values, project: Values, store: Store, continued: Run | None = None) -> Settings:
    """Take each option as it was typed, else as an earlier run keeps it, else as the project sets it.

    Raise PairmarkError for options that do not go together, or that name what is not there.
    """
    given = project | typed
    resumed = store.load(given["resume"]) if "resume" in given else None
    rejudged = store.load(given["rejudge"]) if "rejudge" in given else None
    kept: Values = {}
    if resumed:
        kept = _kept_by_resuming(resumed)
    elif rejudged:
        kept = _kept_by_rejudging(rejudged)
    elif continued:
        kept = continued.asked.model_dump(include={"margin", *_CAPS}, exclude_none=True)
    values: Values = project | kept | typed
    # A new order of tasks at each asking would be a new roll of the dice.
    values.setdefault("seed", DEFAULT_SEED if values.get("until_decided") else secrets.randbelow(10**6))

    named = {name: values.pop(name, None) for name in (*OUTPUTS, "baseline", "save_baseline")}
    paths = {name: store.home / path for name, path in named.items() if path}
    baseline_file, save_baseline = _checked_baselines(paths)
    outputs = {name: paths[name] for name in OUTPUTS if name in paths}

    def stored(path: Path) -> str:
        return str(path.relative_to(store.home) if path.is_relative_to(store.home) else path)

    options = RunOptions(**values).but(
        outputs={name: stored(path) for name, path in outputs.items()},
        baseline=stored(baseline_file) if baseline_file else None,
        save_baseline=stored(save_baseline) if save_baseline else None,
        resume=resumed.id if resumed else None,
    )
    if save_baseline and options.gate == "exact" and not resumed:
        options = options.but(repeat_for_gate=True)
    baseline = None
    if baseline_file:
        is_kept = "baseline" in kept and "baseline" not in typed
        baseline = load(resumed.folder / BASELINE if resumed and is_kept else baseline_file)
    _refuse_conflicts(options, resumed)
    return Settings(options, outputs, baseline, baseline_file, save_baseline, resumed, rejudged, continued)


def _kept_by_resuming(run: Run) -> Values:
    """All that the run stored, and its own tasks. A cap or the restricted mode may be added, but not lost."""
    if run.rejudged_from and not run.finished:
        command = shlex.join(["pairmark", *finishing_arguments(run)])
        raise PairmarkError(f"run {run.id} only judges, and resuming would call agents: use `{command}`")
    asked = run.asked
    kept = {name: getattr(asked, name) for name in asked.model_fields_set - _OF_ONE_SESSION}
    for limit in (*_CAPS, "sandboxed"):
        if getattr(asked, limit) is None or getattr(asked, limit) is False:
            kept.pop(limit, None)
    kept |= kept.pop("outputs", {})
    planned = [re.sub(r"\[\d+\]$", "", race_id.partition("::")[2]) for race_id in run.planned]
    return kept | {"only_tasks": list(dict.fromkeys([*planned, *(race.task for race in run.races)]))}


def _kept_by_rejudging(run: Run) -> Values:
    """What the run's tasks meant, and which of its races have something to judge."""
    return dict(run.overrides) | {
        "seed": run.seed,
        "margin": run.margin,
        "only_races": [race.name for race in run.races if race.duels],
        "optional_tasks": sorted({race.task for race in run.races if race.expect.solved == "optional"}),
    }


def _checked_baselines(paths: dict[str, Path]) -> tuple[Path | None, Path | None]:
    """Check all files that the run will write, and return the baseline to read and the one to write."""
    to_write = dict(paths)
    baseline = to_write.pop("baseline", None)
    save_baseline = to_write.get("save_baseline")
    refuse_bad_outputs(to_write)
    if save_baseline and save_baseline.exists():
        load(save_baseline)  # it is updated, so a file that is no baseline must be known now
    if baseline != save_baseline and baseline in to_write.values():
        raise OptionError(f"two options name {baseline}, and one would overwrite it: give each its own")
    if baseline and baseline == save_baseline and not baseline.exists():
        return None, save_baseline  # this run makes the first one
    return baseline, save_baseline


def _refuse_conflicts(options: RunOptions, resumed: Run | None) -> None:
    if options.baseline:
        fix = f"leave out that or {flag('baseline')}"
        if options.reuse:
            raise OptionError(f"{flag('reuse')} would hide from the baseline what an agent does today: {fix}")
        if options.until_decided:
            raise OptionError(f"{flag('until_decided')} would skip tasks that the gate must see: {fix}")
    elif resumed and (resumed.gate or any(race.regressed or race.retries for race in resumed.races)):
        raise OptionError(
            f"run {resumed.id} has a gate, and did not store its baseline: add {flag('baseline')} PATH"
        )
