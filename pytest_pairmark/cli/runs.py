"""List the stored runs, newest first."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..errors import PairmarkError
from ..model import Run
from ..text import clip, money, plain, plural, some, table
from .stored import store_here


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def main(options: Namespace) -> None:
    if options.json:
        print(json.dumps([_facts(run) for run in _readable_runs()], indent=1))
    elif rows := [_row(run) for run in _readable_runs()]:
        print(*table([("run", "started", "tasks", "result", "outcome", "cost"), *rows]), sep="\n")
    else:
        print('There is no run yet: start one with pairmark "task" or pytest races/')


def _readable_runs() -> Iterator[Run]:
    store = store_here()
    for run_id in reversed(store.ids()):
        try:
            yield store.load(run_id)
        except PairmarkError as error:
            print(f"pairmark: {plain(str(error))}", file=sys.stderr)


def _facts(run: Run) -> dict[str, Any]:
    races = [
        {"name": race.name, "outcome": race.outcome, "result": race.result, "winner": race.winner}
        for race in run.races
    ]
    times = run.model_dump(mode="json", include={"id", "started", "finished"})
    return times | {"folder": str(run.folder), "races": races, "cost_usd": run.cost_usd}


def _row(run: Run) -> tuple[str, ...]:
    outcomes = [f"{n} {outcome}" for outcome, n in Counter(race.outcome for race in run.races).items()]
    wins = Counter(race.attempt(race.winner).label for race in run.races if race.winner)
    result = ", ".join(f"{name}: {plural(number, 'win')}" for name, number in wins.most_common())
    return (
        run.id,
        f"{run.started.astimezone():%Y-%m-%d %H:%M}" if run.started else "",
        clip(some(dict.fromkeys(race.task for race in run.races), 2), 50),
        run.races[0].labelled_headline if len(run.races) == 1 else result or "no winner",
        ", ".join(outcomes + ["unfinished"] * (not run.finished)),
        "-" if (cost := run.cost_usd) is None else money(cost),
    )
