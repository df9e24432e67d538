"""Going on with an earlier run: what it keeps of its options, and the command that finishes it."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pytest

from ..errors import PairmarkError
from ..model import Run, RunOptions
from ..report.run_words import finishing_arguments
from ..run.run_writer import own_command
from ..selection import DEFAULT_FOLDERS, STANDALONE
from .comparison import COMPARISON

_RESUME = "--pairmark-resume"
Kept = dict[str, object]  # by the flag's name. None and False are kept too, against the ini options


class Selection(NamedTuple):
    keywords: str
    marks: str
    only_tasks: list[str] | None


def kept_by_resuming(run: Run, home: Path) -> Kept:
    """The options that a resumed run keeps, unless they are typed anew."""
    if run.rejudged_from and not run.finished:
        command = shlex.join(["pairmark", *finishing_arguments(run)])
        raise PairmarkError(f"run {run.id} only judges, and resuming would call agents: use `{command}`")
    # Its `overrides` hold these.
    kept: Kept = dict.fromkeys(["agents", "judges", "repeat", "seal"])
    kept |= {"reuse": run.reuse, "until-decided": run.until_decided} | kept_by_continuing(run)
    if options := run.options:
        kept |= {name: home / path for name, path in options.outputs.items()}
        kept |= {
            "baseline": home / options.baseline if options.baseline else None,
            "gate": options.gate,
            "gate-cost": options.gate_cost,
            "save-baseline": home / options.save_baseline if options.save_baseline else None,
            "keep": options.keep,
        }
    return kept


def kept_by_continuing(run: Run) -> Kept:
    """The options that a stopped comparison keeps when it is typed again. A cap may be added, not lost."""
    options = run.options or RunOptions()
    kept = {
        "seed": run.seed,
        "margin": run.margin,
        "max-cost": options.max_cost,
        "max-tokens": options.max_tokens,
    }
    return {name: value for name, value in kept.items() if value is not None}


def refuse_lost_gate(run: Run) -> None:
    """For a run that is resumed with no baseline. One that was stored without its options names none."""
    if run.gate or any(race.regressed or race.retries for race in run.races):
        raise PairmarkError(
            f"run {run.id} has a gate, and did not store its baseline: add --pairmark-baseline PATH"
        )


def selection(config: pytest.Config, resumed: Run | None) -> Selection:
    """A resumed run keeps to its own tasks, unless -k or -m is typed."""
    if resumed is None or any(str(arg).startswith(("-k", "-m")) for arg in config.invocation_params.args):
        return Selection(config.option.keyword, config.option.markexpr, None)
    options = resumed.options or RunOptions()
    planned = [re.sub(r"\[\d+\]$", "", race_id.partition("::")[2]) for race_id in resumed.planned]
    tasks = dict.fromkeys([*planned, *(race.task for race in resumed.races)])
    return Selection(options.keywords, options.marks, list(tasks))


def finishing_command(run: Run, config: pytest.Config) -> str:
    """The command that finishes a run, for the folder and the front in which it was started."""
    folder = config.invocation_params.dir
    if STANDALONE not in os.environ:
        # `python -m pytest` lets a conftest import from the current folder, and `pytest` does not.
        as_module = sys.argv[0].endswith("__main__.py")
        program = f"{shlex.quote(sys.executable)} -m pytest" if as_module else own_command(folder, "pytest")
        return f"{program} {shlex.join([_RESUME, run.id, *_without_resume(config)])}"
    arguments = finishing_arguments(run)
    if comparison := config.stash.get(COMPARISON, None):
        arguments += comparison.resume_flags
    elif not run.rejudged_from:
        arguments += _session_flags(config)
    return f"{own_command(folder)} {shlex.join(arguments)}"


def say_waiting() -> None:
    message = (
        "another comparison is under way in this checkout. Waiting for it, so that nothing is paid twice"
    )
    print(f"pairmark: {message}", file=sys.stderr, flush=True)


def _session_flags(config: pytest.Config) -> Iterator[str]:
    """The flags of `pairmark run` that are stored in no run: its workers, and where its tasks lie."""
    if workers := config.getoption("numprocesses", None):
        yield from ("-n", str(workers))
    if (folders := config.getini("pairmark_dirs")) != list(DEFAULT_FOLDERS):
        yield from ("-o", f"pairmark_dirs={shlex.join(folders)}")


def _without_resume(config: pytest.Config) -> list[str]:
    """pytest's arguments as they were typed: its workers and configuration are not ours to store."""
    typed = [str(arg) for arg in config.invocation_params.args]
    pairs = zip(["", *typed], typed, strict=False)
    return [arg for before, arg in pairs if before != _RESUME and arg.partition("=")[0] != _RESUME]
