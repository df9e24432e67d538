"""Race agents on the task files until it is known which one to use. It asks before it spends anything."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path

import pytest

from ..agents import CLIS
from ..errors import PairmarkError
from ..model import FileVariant, Overrides, Run
from ..pytest_plugin.comparison import Comparison
from ..pytest_plugin.resuming import say_waiting
from ..run.forecast import Forecast
from ..step.conftests import Conftests
from ..store import reusing
from ..tasks.loader import Loader
from ..text import one_line
from .file_variants import file_variants
from .forecast import forecast_lines
from .project import Project
from .session import race_with_pytest

_NOT_CONFIRMED = 2
_INTERRUPTED = 130
_DEFAULT_MARKS = "not review"
# Options that become pytest's --pairmark-NAME as they are.
_PASSED_ON = ("max_cost", "max_tokens", "margin", "seed", "seal", "html", "markdown", "csv")


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("agents", nargs="*", metavar="AGENT", help="a CLI, CLI:MODEL, or the name of an entry of `agents`")
    add("--file", type=Path, metavar="PATH", help="compare one agent with and without this instruction file")
    add("--against", metavar="REV", help="with --file: against that revision's file, not against none")
    add("--judges", metavar="A,B", help="also ask these judges (default: none)")
    add("--resume", metavar="RUN", help="finish a stopped comparison: its id, or `last`")
    add("--yes", "-y", action="store_true", help="do not ask before spending")
    add("--dry-run", action="store_true", help="stop after the forecast")
    add("-n", dest="workers", metavar="N", help="race this many tasks at a time")
    add("-k", dest="keywords", metavar="EXPRESSION", help="only tasks whose names match, as in pytest")
    add("-m", dest="marks", metavar="EXPRESSION", help="only tasks with these marks (default: not review)")
    add("--max-cost", metavar="USD", help="start no race once this much is spent")
    add("--max-tokens", metavar="N", help="start no race once this many tokens are used")
    add("--margin", metavar="SHARE", help="how much less a cheaper agent may solve (default: 0.1)")
    add("--seed", metavar="N", help="fixes the order of the tasks")
    add("--seal", metavar="MODE", help="false, auto or true (default: the task's, else auto)")
    add("--sandboxed", action="store_true", help="use the CLIs' restricted modes")
    add("--live", action="store_true", help="serve the live page")
    for kind in ("html", "markdown", "csv"):
        add(f"--{kind}", metavar="PATH", help=f"also write the result as {kind}")


def main(options: Namespace) -> int:
    project = Project.here()
    folders = project.need_folders()
    resumed = _resumed(project, options) if options.resume else None
    if resumed and not options.agents:
        names, variants = resumed.overrides.agents or [], resumed.overrides.variants
    else:
        names, variants = _contestants(project, options)
    _refuse_unknown(project, Overrides(agents=names, variants=variants, comparing=True))

    args = [*map(str, folders), *_pytest_arguments(options, names, resumed)]
    ini = {key: value for key, value in project.ini.items() if _bears_on_a_comparison(key)}
    with nullcontext() if options.dry_run else reusing(project.store.make(), say_waiting):
        continued = None if resumed else _stopped_last_time(project, options, names)
        comparison = Comparison(variants, partial(_confirm, options), continued, _resume_flags(options))
        exit_code = race_with_pytest(project, args, folders[0], ini, plugins=[comparison])
    if exit_code == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise PairmarkError(_why_no_task(options, folders))
    if comparison.run is None:
        return exit_code
    return _conclude(comparison.run)


def _contestants(project: Project, options: Namespace) -> tuple[list[str], dict[str, FileVariant]]:
    """Their names, and those among them that --file makes."""
    names = [name for given in options.agents for name in given.split(",") if name]
    if options.against and not options.file:
        raise PairmarkError("--against names a revision of a file: add --file PATH")
    variants = {}
    if options.file:
        if len(names) != 1:
            raise PairmarkError("--file compares one agent with itself: name only one")
        variants = file_variants(names[0], options.file, options.against, project.top)
        names = list(variants)
    if len({name.lower() for name in names}) < max(len(names), 2):
        raise PairmarkError("name two or more different agents, or one with --file PATH")
    return names, variants


def _resumed(project: Project, options: Namespace) -> Run:
    run = project.store.load(options.resume)
    if not run.overrides.comparing:
        raise PairmarkError(f"run {run.id} is no comparison: use `pairmark run --pairmark-resume {run.id}`")
    return run


def _stopped_last_time(project: Project, options: Namespace, names: list[str]) -> Run | None:
    """The last comparison of these contestants on this selection of tasks, if it did not come to its end."""
    question = (set(names), options.keywords or "", _marks(options))
    for run in reversed(project.store.readable_runs(warn=lambda _: None)):  # the forecast warns
        if not (run.overrides.comparing and run.options) or run.rejudged_from:
            continue
        if (set(run.overrides.agents or []), run.options.keywords, run.options.marks) == question:
            return None if run.finished else run
    return None


def _marks(options: Namespace) -> str:
    return _DEFAULT_MARKS if options.marks is None else str(options.marks)


def _resume_flags(options: Namespace) -> list[str]:
    """What was typed about this session alone, and so is stored in no run."""
    flags = ["-n", options.workers] if options.workers else []
    return [*flags, "--yes"] if options.yes else flags


def _refuse_unknown(project: Project, overrides: Overrides) -> None:
    """Say once that a name is unknown, where pytest would say it for every task file."""
    loader = Loader(project.folders, CLIS, overrides)
    for file in islice(loader.task_files(project.folders[0]), 1):
        try:
            loader.load(file, Conftests(project.top).hooks(file.parent).roles())
        except PairmarkError as error:
            raise PairmarkError(str(error).removeprefix(f"{file}: --pairmark-agents: ")) from None


def _bears_on_a_comparison(ini_key: str) -> bool:
    """The project's baseline, agents and outputs are for its own batches."""
    kept = ("dirs", "sandboxed", "seal", "max_cost", "max_tokens", "margin", "parallel_checks")
    return ini_key.removeprefix("pairmark_") in kept


def _pytest_arguments(options: Namespace, names: list[str], resumed: Run | None) -> list[str]:
    args = [
        "-qq",
        "--override-ini=console_output_style=classic",
        "--capture=no",  # the question needs the real stdin
        "--pairmark-reuse",
        "--pairmark-until-decided",
        f"--pairmark-agents={','.join(names)}",
    ]
    if resumed:
        args.append(f"--pairmark-resume={resumed.id}")
    if options.judges is not None or not resumed:
        args.append(f"--pairmark-judges={options.judges or ''}")
    if options.keywords or options.marks is not None or not resumed:
        args += ["-m", _marks(options)]
    if options.workers:
        args += ["-n", options.workers]
    if options.keywords:
        args += ["-k", options.keywords]
    for name in _PASSED_ON:
        if getattr(options, name) is not None:
            args.append(f"--pairmark-{name.replace('_', '-')}={getattr(options, name)}")
    args += [f"--pairmark-{name}" for name in ("sandboxed", "live") if getattr(options, name)]
    return args


def _confirm(options: Namespace, notices: list[str], forecast: Forecast) -> int | None:
    """Show the forecast and ask. Return an exit code to stop with, or None to go on."""
    print(*forecast_lines(forecast), *notices, sep="\n", flush=True)
    if options.dry_run:
        return 0
    if options.yes:
        return None
    if not sys.stdin.isatty():
        print("There is no terminal to ask on: add --yes to go on.")
        return _NOT_CONFIRMED
    try:
        reply = input("Go on? [y/N] ")
    except EOFError:
        reply = ""
    return None if reply.strip().lower() in ("y", "yes") else _NOT_CONFIRMED


def _why_no_task(options: Namespace, folders: list[Path]) -> str:
    where = ", ".join(os.path.relpath(folder) for folder in folders)
    if options.keywords or options.marks:
        return f"no task in {where} matches: change -k or -m"
    return (
        f"there is no task in {where} that is not marked `review`: make some with `pairmark mine`, "
        "or add -m '' to take the marked ones too"
    )


def _conclude(run: Run) -> int:
    """Say the answer last. Whatever it is, only a run that was stopped or kept from racing has failed."""
    decision = run.standings.decision
    assert decision
    if all(race.stop_reason == "passes_on_base" for race in run.races):
        raise PairmarkError(
            "no task has a check that fails on its base, so none can tell who solves more. Nothing was "
            "spent: give the tasks `hidden` tests, or make some with `pairmark mine`"
        )
    print(one_line(decision.reason, 1000))
    if not run.finished:
        return _INTERRUPTED
    kept_from_racing = decision.tasks == 0 and any(race.outcome == "error" for race in run.races)
    return 1 if kept_from_racing else 0
