"""How a run is to go, as its flags and ini options say."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..model import GateMode, Overrides, Run
from ..stats.baseline import Baseline
from .worker import WorkerSettings


@dataclass(frozen=True)
class Settings:
    seed: int
    overrides: Overrides
    keep: bool
    live: bool
    parallel_checks: bool
    outputs: dict[str, Path]  # by flag: html, json, markdown, csv
    baseline: Baseline | None
    baseline_file: Path | None
    save_baseline: Path | None
    gate: GateMode
    gate_cost: float | None
    max_cost: float | None
    max_tokens: int | None
    reuse: bool
    until_decided: bool
    margin: float
    resumed: Run | None
    rejudged: Run | None

    def for_workers(self, home: Path) -> WorkerSettings:
        measuring = self.baseline is not None or self.save_baseline or self.overrides.comparing
        return WorkerSettings(
            seed=self.seed,
            overrides=self.overrides,
            keep=self.keep,
            parallel_checks=self.parallel_checks,
            until_decided=self.until_decided,
            may_reuse=self.reuse or self.resumed is not None,
            solved_by_default="optional" if measuring else "any",
            outputs=[os.path.relpath(path, home) for path in self.outputs.values()],
            rejudged=[race.name for race in self.rejudged.races if race.duels] if self.rejudged else None,
        )
