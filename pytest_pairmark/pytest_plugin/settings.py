"""The flags and ini options, checked before anything is spent."""

import math
import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import pytest

from ..errors import PairmarkError
from ..model import Overrides, Record, Run
from ..options import INI_NAMES
from ..selection import TASK_SUFFIXES
from ..stats.baseline import Baseline, load
from ..store import Store
from ..tasks.keys import MAX_AGENTS
from ..tasks.values import MAX_REPEAT
from ..text import one_line

T = TypeVar("T")
GateMode = Literal["task", "suite"]


class Terms(Record):
    """What every process that races must agree on. The controller sends it to its workers."""

    run_id: str
    seed: int
    overrides: Overrides
    keep: bool
    parallel_checks: bool
    solved_by_default: Literal["any", "optional"]
    outputs: list[str]  # from the folder that holds .pairmark
    rejudged: list[str] | None  # the names of the races to judge again


@dataclass(frozen=True)
class Settings:
    seed: int
    overrides: Overrides
    keep: bool
    live: bool
    parallel_checks: bool
    outputs: dict[str, Path]  # by flag: html, json, markdown
    baseline: Baseline | None
    save_baseline: Path | None
    gate: GateMode
    max_cost: float | None
    max_tokens: int | None
    resumed: Run | None
    rejudged: Run | None

    @staticmethod
    def read(config: pytest.Config, store: Store) -> "Settings":
        options = _Options(config)
        resumed, rejudged = (options.value(name, store.load, "a run") for name in ("resume", "rejudge"))
        earlier = resumed or rejudged
        given = {
            "agents": options.value(
                "agents", _agents, f"1 to {MAX_AGENTS} different names, such as claude,codex"
            ),
            "judges": options.value("judges", _judges, f"up to {MAX_AGENTS} different names, or '' for none"),
            "repeat": options.value("repeat", _repeat, f"a whole number from 1 to {MAX_REPEAT}"),
            "sandboxed": options.switch("sandboxed") or None,
        }
        seed = options.value("seed", int, "a whole number")
        baseline, save_baseline = options.path("baseline"), options.output("save-baseline")
        if save_baseline and save_baseline.exists():
            load(save_baseline)  # it is updated, so a file that is no baseline must be known now
        outputs = {name: path for name in ("html", "json", "markdown") if (path := options.output(name))}
        files = [*outputs.values(), *filter(None, {baseline, save_baseline})]
        if twice := [path for path in files if files.count(path) > 1]:
            raise PairmarkError(f"two options name {twice[0]}, and one would overwrite it: give each its own")
        if baseline and baseline == save_baseline and not baseline.exists():
            baseline = None  # this run makes the first one
        elif config.getoption("pairmark_gate") and not baseline:
            raise PairmarkError("--pairmark-gate has nothing to compare with: add --pairmark-baseline PATH")
        return Settings(
            seed=seed if seed is not None else earlier.seed if earlier else secrets.randbelow(10**6),
            overrides=(earlier.overrides if earlier else Overrides()).but(
                **{name: value for name, value in given.items() if value is not None}
            ),
            keep=options.switch("keep"),
            live=options.switch("live"),
            parallel_checks=options.switch("parallel-checks"),
            outputs=outputs,
            baseline=load(baseline) if baseline else None,
            save_baseline=save_baseline,
            gate=options.value("gate", _GATE_MODES.__getitem__, "task or suite") or "task",
            max_cost=options.value("max-cost", _dollars, "an amount in US dollars, such as 20"),
            max_tokens=options.value("max-tokens", _tokens, "a whole number, such as 5000000"),
            resumed=resumed,
            rejudged=rejudged,
        )

    def terms(self, run_id: str, home: Path) -> Terms:
        return Terms(
            run_id=run_id,
            seed=self.seed,
            overrides=self.overrides,
            keep=self.keep,
            parallel_checks=self.parallel_checks,
            solved_by_default="optional" if self.baseline is not None or self.save_baseline else "any",
            outputs=[os.path.relpath(path, home) for path in self.outputs.values()],
            rejudged=[race.name for race in self.rejudged.races if race.duels] if self.rejudged else None,
        )


_GATE_MODES: dict[str, GateMode] = {"task": "task", "suite": "suite"}


@dataclass(frozen=True)
class _Options:
    config: pytest.Config

    def value(self, name: str, parse: Callable[[str], T], wanted: str) -> T | None:
        if (text := self._raw(name)[0]) is None:
            return None
        try:
            return parse(text.strip())
        except (KeyError, ValueError):
            raise PairmarkError(f"--pairmark-{name} takes {wanted}, not `{one_line(text, 60)}`") from None

    def switch(self, name: str) -> bool:
        key = _key(name)
        return bool(self.config.getoption(key) or self.config.getini(key))

    def path(self, name: str) -> Path | None:
        text, start = self._raw(name)
        return Path(os.path.normpath(start / Path(text).expanduser())) if text else None

    def output(self, name: str) -> Path | None:
        if not (path := self.path(name)):
            return None
        if path.suffix.lower() in (*TASK_SUFFIXES, ".py"):
            raise PairmarkError(f"--pairmark-{name} would overwrite {path}: give the flag a path of its own")
        nearest = next(each for each in (path, *path.parents) if each.exists())
        if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
            raise PairmarkError(
                f"--pairmark-{name}: {path} cannot be written: name a file in a folder of yours"
            )
        return path

    def _raw(self, name: str) -> tuple[Any, Path]:
        """The flag or else the ini option, and the folder that a path in it starts from."""
        config, key = self.config, _key(name)
        if (typed := config.getoption(key)) is not None or key not in INI_NAMES:
            return typed, config.invocation_params.dir
        try:
            value = config.getini(key)
        except TypeError as error:
            raise PairmarkError(f"{error}: put the value in quotes") from None
        text = (
            ",".join(map(str, value)) if isinstance(value, list) else value if value is None else str(value)
        )
        # The `pairmark` command passes ini options on with /dev/null as the ini file.
        return text, config.inipath.parent if config.inipath and config.inipath.is_file() else config.rootpath


def _key(name: str) -> str:
    return f"pairmark_{name}".replace("-", "_")


def _judges(text: str) -> list[str]:
    names = [name for name in text.replace(",", " ").split() if name not in ("none", "[]")]
    if len({name.lower() for name in names}) < len(names) or len(names) > MAX_AGENTS:
        raise ValueError
    return names


def _agents(text: str) -> list[str]:
    if not (names := _judges(text)):
        raise ValueError
    return names


def _repeat(text: str) -> int:
    if not 1 <= (number := int(text)) <= MAX_REPEAT:
        raise ValueError
    return number


def _dollars(text: str) -> float:
    if not 0 <= (amount := float(text.removeprefix("$"))) < math.inf:
        raise ValueError
    return amount


def _tokens(text: str) -> int:
    if (number := int(text)) < 0:
        raise ValueError
    return number
