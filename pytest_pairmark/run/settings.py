"""How a run is to go, as its flags and ini options say."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..model import GateMode, Overrides, PaidCall, Run, RunOptions
from ..stats.gate.baseline import Baseline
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
    continued: Run | None  # a stopped comparison that was typed again: its caps and its spending carry over
    keywords: str  # pytest's -k
    marks: str  # pytest's -m
    only_tasks: list[str] | None  # the tasks of a resumed run, unless they are selected anew

    @property
    def paid_before(self) -> list[PaidCall]:
        """The calls of earlier sessions that count against the caps."""
        earlier = self.resumed or self.continued
        return [*earlier.carried, *earlier.ledger] if earlier else []

    @property
    def has_new_caps(self) -> bool:
        earlier = self.resumed or self.continued
        before = earlier.options if earlier else None
        return before is None or (before.max_cost, before.max_tokens) != (self.max_cost, self.max_tokens)

    def to_store(self, home: Path) -> RunOptions:
        def stored(path: Path) -> str:
            return str(path.relative_to(home) if path.is_relative_to(home) else path)

        return RunOptions(
            max_cost=self.max_cost,
            max_tokens=self.max_tokens,
            baseline=stored(self.baseline_file) if self.baseline_file else None,
            gate=self.gate,
            gate_cost=self.gate_cost,
            save_baseline=stored(self.save_baseline) if self.save_baseline else None,
            outputs={name: stored(path) for name, path in self.outputs.items()},
            keep=self.keep,
            keywords=self.keywords,
            marks=self.marks,
        )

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
            only_tasks=self.only_tasks,
            rejudged=[race.name for race in self.rejudged.races if race.duels] if self.rejudged else None,
        )
