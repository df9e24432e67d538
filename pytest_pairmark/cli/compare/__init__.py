"""Race agents on the task files until it is known which one to use. It asks before it spends anything."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from ...errors import PairmarkError
from ...model import Overrides, Run
from ...pytest_plugin.front import say_waiting
from ...store import lock_store
from ...text import one_line
from ..contestants import add_file_options, contestants, refuse_unknown
from ..flags import add_flags, typed_values
from ..project import Project
from ..todays_tasks import add_selection, marks_wanted
from .session import NOT_CONFIRMED, CompareCommand

_INTERRUPTED = 130
_DEFAULT_WAIT = 6 * 3600  # outlasts the five-hour limits of the subscriptions
_MOST_FRESH_STARTS = 4


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("agents", nargs="*", metavar="AGENT", help="a CLI, CLI:MODEL, or the name of an entry of `agents`")
    add_file_options(parser)
    add("--yes", "-y", action="store_true", help="do not ask before spending")
    add("--dry-run", action="store_true", help="stop after the forecast")
    add("-n", dest="workers", metavar="N", help="race this many tasks at a time")
    add_selection(parser)
    add_flags(parser, "compare", agents="the AGENT arguments")


def main(options: Namespace) -> int:
    project = Project.here()
    folders = project.need_folders()
    typed = typed_values(options)
    resumed = _resumed(project, typed["resume"]) if "resume" in typed else None
    if resumed and not options.agents:
        names, variants = resumed.overrides.agents or [], resumed.overrides.variants
    else:
        names, variants = contestants(options)
    refuse_unknown(project, Overrides(agents=names, variants=variants, comparing=True))
    typed |= {"agents": names, "variants": variants, "comparing": True, "reuse": True, "until_decided": True}
    if resumed:
        typed["resume"] = resumed.id  # while we wait for our turn, another run may become the last

    with nullcontext() if options.dry_run else lock_store(project.store.make(), say_waiting):
        comparison = CompareCommand(
            project=project,
            typed=typed,
            # The answer needs no verdicts.
            project_values={"wait": _DEFAULT_WAIT} | project.values_for("compare") | {"judges": []},
            flags=options.flags,
            continued=None if resumed else _stopped_last_time(project, options, names),
            yes=options.yes,
            dry_run=options.dry_run,
        )
        args = [*map(str, folders), *_pytest_arguments(options, resumed)]
        exit_code = comparison.run_pytest(args, folders[0])
        for _ in range(_MOST_FRESH_STARTS):
            if not (comparison.model_changes and comparison.run and comparison.run.finished):
                break
            # The forecast that the user agreed to no longer holds. The caps count what was spent so far.
            print(one_line(comparison.model_changes[0], 600), "The comparison starts again.")
            comparison = replace(comparison, continued=comparison.run, run=None, model_changes=[])
            exit_code = comparison.run_pytest(args, folders[0])
    if exit_code == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise PairmarkError(_why_no_task(options, folders))
    if comparison.run is None:
        return exit_code
    return _conclude(comparison.run) or (NOT_CONFIRMED if comparison.declined else 0)


def _resumed(project: Project, run_id: str) -> Run:
    run = project.store.load(run_id)
    if not run.overrides.comparing:
        raise PairmarkError(f"run {run.id} is no comparison: use `pairmark run --pairmark-resume {run.id}`")
    return run


def _stopped_last_time(project: Project, options: Namespace, names: list[str]) -> Run | None:
    """The last comparison of these contestants on this selection of tasks, if it did not come to its end."""
    question = (set(names), options.keywords or "", marks_wanted(options))
    for run in reversed(project.store.readable_runs(warn=lambda _: None)):  # the forecast warns
        if not (run.overrides.comparing and run.options) or run.rejudged_from:
            continue
        if (set(run.overrides.agents or []), run.options.keywords, run.options.marks) == question:
            held_up = any(race.stop_reason in ("agent_unavailable", "model_changed") for race in run.races)
            return None if run.finished and not held_up else run
    return None


def _pytest_arguments(options: Namespace, resumed: Run | None) -> list[str]:
    """pytest's own options: a quiet terminal, the selection of tasks, and the workers."""
    args = ["-qq", "-rN", "--override-ini=console_output_style=classic"]
    args.append("--capture=no")  # the question needs the real stdin
    args.append("--pairmark-until-decided")  # a conftest may ask pytest for this option
    if options.keywords or options.marks is not None or not resumed:
        args += ["-m", marks_wanted(options)]
    if options.keywords:
        args += ["-k", options.keywords]
    if options.workers:
        args += ["-n", options.workers]
    return args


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
    # A race that a mark skips has no reason of ours.
    reasons = {race.stop_reason or race.outcome for race in run.races} - {"skipped"}
    if run.finished and "unfit" in reasons and reasons <= {"passes_on_base", "unfit"}:
        raise PairmarkError("no task is fit to race, and nothing was spent: see why with `pairmark validate`")
    if run.finished and reasons == {"passes_on_base"}:
        raise PairmarkError(
            "no task has a check that fails on its base, so none can tell who solves more. Nothing was "
            "spent: give the tasks `hidden` tests, or make some with `pairmark mine`"
        )
    print(one_line(decision.reason, 1000))
    if not run.finished:
        return _INTERRUPTED
    kept_from_racing = decision.tasks == 0 and any(race.outcome == "error" for race in run.races)
    return 1 if kept_from_racing else 0
