"""The flags and ini options, checked before anything is spent."""

import math
import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args

import pytest

from ..errors import PairmarkError
from ..model import GateMode, Overrides, Run, Seal
from ..model.values import MAX_REPEAT, seal_mode
from ..options import INI_NAMES
from ..run.settings import Settings
from ..selection import TASK_SUFFIXES
from ..stats.decision.decide import DEFAULT_MARGIN
from ..stats.gate.baseline import load
from ..store import BASELINE, Store
from ..tasks.keys import MAX_AGENTS
from ..text import one_line
from . import resuming
from .comparison import COMPARISON

T = TypeVar("T")
_OUTPUTS = ("html", "json", "markdown", "csv")
_GATE_MODES: dict[str, GateMode] = {mode: mode for mode in get_args(GateMode)}


def read_settings(config: pytest.Config, store: Store) -> Settings:
    """Raise PairmarkError for a value that is wrong, or for options that do not go together."""
    options = _Options(config)
    resumed = options.value("resume", store.load, "a run")
    rejudged = options.value("rejudge", store.load, "a run")
    earlier = resumed or rejudged
    comparison = config.stash.get(COMPARISON, None)
    continued = comparison.continued if comparison else None
    if resumed:
        options = _Options(config, resuming.kept_by_resuming(resumed, store.home))
    elif continued:
        options = _Options(config, resuming.kept_by_continuing(continued))
    selection = resuming.selection(config, resumed)
    outputs = {name: path for name in _OUTPUTS if (path := options.output(name))}
    baseline, save_baseline = _baselines(options, outputs)
    kept_copy = resumed.folder / BASELINE if resumed and options.is_kept("baseline") else None
    seed = options.value("seed", int, "a whole number")
    if seed is None:
        seed = earlier.seed if earlier else secrets.randbelow(10**6)
    margin = options.value("margin", parse_margin, "a share from 0 to under 1, such as 0.1 or 10%")
    if margin is None:
        margin = earlier.margin if earlier else DEFAULT_MARGIN
    gate = options.value("gate", _gate_mode, "exact or suite") or "exact"
    overrides = _overrides(options, earlier)
    if save_baseline and gate == "exact" and not earlier:
        overrides = overrides.but(repeat_for_gate=True)
    settings = Settings(
        seed=seed,
        overrides=overrides,
        keep=options.switch("keep"),
        live=options.switch("live"),
        parallel_checks=options.switch("parallel-checks"),
        outputs=outputs,
        baseline=load(kept_copy or baseline) if baseline else None,
        baseline_file=baseline,
        save_baseline=save_baseline,
        gate=gate,
        gate_cost=options.value("gate-cost", _ratio, "a ratio of new cost to old, such as 1.5"),
        max_cost=options.value("max-cost", _dollars, "an amount in US dollars, such as 20"),
        max_tokens=options.value("max-tokens", _tokens, "a whole number, such as 5000000"),
        reuse=options.switch("reuse"),
        until_decided=options.switch("until-decided"),
        margin=margin,
        resumed=resumed,
        rejudged=rejudged,
        continued=continued,
        keywords=selection.keywords,
        marks=selection.marks,
        only_tasks=selection.only_tasks,
    )
    if resumed and not baseline:
        resuming.refuse_lost_gate(resumed)
    if baseline and settings.reuse:
        raise PairmarkError(
            "--pairmark-reuse would hide from the baseline what an agent does today: "
            "leave out that or --pairmark-baseline"
        )
    if baseline and settings.until_decided:
        raise PairmarkError(
            "--pairmark-until-decided would skip tasks that the gate must see: "
            "leave out that or --pairmark-baseline"
        )
    return settings


def parse_margin(text: str) -> float:
    """`0.1` or `10%`. Raise ValueError for anything but a share under 1."""
    margin = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= margin < 1:
        raise ValueError
    return margin


def _overrides(options: "_Options", earlier: Run | None) -> Overrides:
    """What the flags change in every task. A resumed run keeps what is not given again."""
    given = {
        "agents": options.value(
            "agents", _agents, f"1 to {MAX_AGENTS} different names, such as claude,codex"
        ),
        "judges": options.value("judges", _judges, f"up to {MAX_AGENTS} different names, or '' for none"),
        "repeat": options.value("repeat", _repeat, f"a whole number from 1 to {MAX_REPEAT}"),
        "sandboxed": options.switch("sandboxed") or None,
        "seal": options.value("seal", _seal, "false, auto or true"),
    }
    overrides = earlier.overrides if earlier else Overrides()
    if comparison := options.config.stash.get(COMPARISON, None):
        overrides = overrides.but(comparing=True, variants=comparison.variants)
    return overrides.but(**{name: value for name, value in given.items() if value is not None})


def _baselines(options: "_Options", outputs: dict[str, Path]) -> tuple[Path | None, Path | None]:
    """The baseline to read and the one to write."""
    baseline = options.path("baseline")
    save_baseline = options.output("save-baseline")
    if save_baseline and save_baseline.exists():
        load(save_baseline)  # it is updated, so a file that is no baseline must be known now
    files = [*outputs.values(), *filter(None, {baseline, save_baseline})]
    for path in files:
        if files.count(path) > 1:
            raise PairmarkError(f"two options name {path}, and one would overwrite it: give each its own")
    if baseline and baseline == save_baseline and not baseline.exists():
        return None, save_baseline  # this run makes the first one
    for name in ("gate", "gate-cost"):
        if options.config.getoption(_key(name)) and not baseline:
            raise PairmarkError(
                f"--pairmark-{name} has nothing to compare with: add --pairmark-baseline PATH"
            )
    return baseline, save_baseline


@dataclass(frozen=True)
class _Options:
    """Each option is what was typed, else what an earlier run keeps, else what the project sets."""

    config: pytest.Config
    kept: resuming.Kept = field(default_factory=dict)

    def value(self, name: str, parse: Callable[[str], T], wanted: str) -> T | None:
        if (text := self._raw(name)[0]) is None:
            return None
        try:
            return parse(text.strip())
        except (KeyError, ValueError):
            raise PairmarkError(f"--pairmark-{name} takes {wanted}, not `{one_line(text, 60)}`") from None

    def switch(self, name: str) -> bool:
        if self.is_kept(name):
            return bool(self.kept[name])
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

    def is_kept(self, name: str) -> bool:
        """A flag from `addopts` is the project's, and was not typed."""
        spellings = (f"--pairmark-{name}", _key(name), f"-o{_key(name)}")
        typed = (str(arg).partition("=")[0] for arg in self.config.invocation_params.args)
        return name in self.kept and not any(arg in spellings for arg in typed)

    def _raw(self, name: str) -> tuple[Any, Path]:
        """The flag or else the ini option, and the folder that a path in it starts from."""
        config, key = self.config, _key(name)
        if self.is_kept(name):
            return None if self.kept[name] is None else str(self.kept[name]), config.rootpath
        if (typed := config.getoption(key)) is not None or key not in INI_NAMES:
            return typed, config.invocation_params.dir
        try:
            value = config.getini(key)
        except TypeError as error:
            raise PairmarkError(f"{error}: put the value in quotes") from None
        if isinstance(value, list):
            value = ",".join(map(str, value))
        text = None if value is None else str(value)
        if config.inipath and config.inipath.is_file():
            return text, config.inipath.parent
        # The `pairmark` command passes ini options on with /dev/null as the ini file.
        return text, config.rootpath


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


def _seal(text: str) -> Seal:
    modes: dict[str, Seal] = {mode: mode for mode in get_args(Seal)}
    return modes[seal_mode(text)]


def _gate_mode(text: str) -> GateMode:
    if text == "task":
        raise PairmarkError(
            "the gate's mode `task` is gone: take out --pairmark-gate or pairmark_gate to get `exact`, "
            "and save the baseline again with --pairmark-save-baseline"
        )
    return _GATE_MODES[text]


def _ratio(text: str) -> float:
    if not 0 < (ratio := float(text.removesuffix("x"))) < math.inf:
        raise ValueError
    return ratio


def _dollars(text: str) -> float:
    if not 0 <= (amount := float(text.removeprefix("$"))) < math.inf:
        raise ValueError
    return amount


def _tokens(text: str) -> int:
    if (number := int(text)) < 0:
        raise ValueError
    return number
