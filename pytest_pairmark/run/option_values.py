"""Turning the text of a flag or an ini option into its value."""

import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args

from ..errors import OptionError, flag
from ..model import GateMode, Seal
from ..model.values import MAX_REPEAT, in_seconds, seal_mode
from ..options import Option
from ..selection import TASK_SUFFIXES
from ..tasks.keys import MAX_AGENTS
from ..text import one_line

Values = dict[str, Any]  # by the option's name
OUTPUTS = ("html", "json", "markdown", "csv")


def parse_value(option: Option, text: str, start: Path, source: str) -> Any:
    """The option's value. A path starts at `start`, and an error names the flag or ini option `source`."""
    if option.kind == "path":
        return Path(os.path.normpath(start / Path(text).expanduser())) if text else None
    if (option.kind, text) == ("gate", "task"):
        raise OptionError(
            f"the gate's mode `task` is gone: take out {source} to get `exact`, "
            f"and save the baseline again with {flag('save_baseline')}"
        )
    convert, is_valid, wanted = _KINDS[option.kind]
    try:
        value = convert(text.strip())
    except ValueError:
        value = None
    if value is None or not is_valid(value):
        raise OptionError(f"{source} takes {wanted}, not `{one_line(text, 60)}`")
    return value


def refuse_bad_outputs(paths: Mapping[str, Path]) -> None:
    """Raise OptionError if a file that an option is to write would replace source, or cannot be written."""
    for name, path in paths.items():
        if {path.suffix.lower(), Path(os.path.realpath(path)).suffix.lower()} & {*TASK_SUFFIXES, ".py"}:
            raise OptionError(f"{flag(name)} would overwrite {path}: give the flag a path of its own")
        nearest = next(each for each in (path, *path.parents) if each.exists())
        if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
            raise OptionError(f"{flag(name)}: {path} cannot be written: name a file in a folder of yours")
        if list(paths.values()).count(path) > 1:
            raise OptionError(f"two options name {path}, and one would overwrite it: give each its own")


def _names(text: str) -> list[str]:
    return [name for name in text.replace(",", " ").split() if name not in ("none", "[]")]


def _are_a_lineup(names: list[str]) -> bool:
    return len({name.lower() for name in names}) == len(names) <= MAX_AGENTS


def _share(text: str) -> float:
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


# The words are those that pytest takes in an ini file.
_SWITCH = dict.fromkeys(["y", "yes", "t", "true", "on", "1"], True)
_SWITCH |= dict.fromkeys(["n", "no", "f", "false", "off", "0"], False)

# For each kind: how to convert the text, whether the value is valid, and what an error asks for.
_KINDS: dict[str, tuple[Callable[[str], Any], Callable[[Any], bool], str]] = {
    "switch": (lambda text: _SWITCH.get(text.lower()), lambda _: True, "true or false"),
    "run": (str, lambda _: True, "a run"),
    "integer": (int, lambda _: True, "a whole number"),
    "repeat": (int, lambda number: 1 <= number <= MAX_REPEAT, f"a whole number from 1 to {MAX_REPEAT}"),
    "tokens": (int, lambda number: number >= 0, "a whole number, such as 5000000"),
    "share": (_share, lambda share: 0 <= share < 1, "a share from 0 to under 1, such as 0.1 or 10%"),
    "time": (in_seconds, lambda _: True, "a time, such as 90m, 6h or 0"),
    "seal": (seal_mode, lambda mode: mode in get_args(Seal), "false, auto or true"),
    "gate": (str, lambda mode: mode in get_args(GateMode), "exact or suite"),
    "judges": (_names, _are_a_lineup, f"up to {MAX_AGENTS} different names, or '' for none"),
    "agents": (
        _names,
        lambda names: bool(names) and _are_a_lineup(names),
        f"1 to {MAX_AGENTS} different names, such as claude,codex",
    ),
    "ratio": (
        lambda text: float(text.removesuffix("x")),
        lambda ratio: 0 < ratio < math.inf,
        "a ratio of new cost to old, such as 1.5",
    ),
    "usd": (
        lambda text: float(text.removeprefix("$")),
        lambda amount: 0 <= amount < math.inf,
        "an amount in US dollars, such as 20",
    ),
}
