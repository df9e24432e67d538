"""Remove the trees that runs have kept. Runs, with their patches and reports, go only with --runs."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from ..errors import PairmarkError
from ..model import Run
from ..text import plural
from ..trees.paths import remove
from ..trees.yard import KEPT_MARKER
from .stored import store_here


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--run", metavar="ID", help="only this run (default: all)")
    parser.add_argument("--runs", action="store_true", help="also remove the stored runs")


def main(options: Namespace) -> None:
    store = store_here()
    ids = [store.load(options.run).id] if options.run else store.ids()
    trees = 0
    for run_id in ids:
        with suppress(PairmarkError):  # a run that cannot be read names no tree
            trees += _remove_trees(store.load(run_id))
        if options.runs:
            remove(store.folder(run_id))
    if options.runs and not options.run:
        remove(store.root / "tasks")
    runs = f" and {plural(len(ids), 'run')}." if options.runs else ". The runs stay; --runs removes them too."
    print(f"Removed {plural(trees, 'tree')}{runs}")


def _remove_trees(run: Run) -> int:
    attempts = (attempt for race in run.races for attempt in (*race.attempts, *race.retries))
    # run.json may come from anywhere, so only a folder with our marker is deleted.
    roots = {Path(attempt.kept).parent for attempt in attempts if attempt.kept}
    ours = [root for root in roots if (root / KEPT_MARKER).is_file()]
    for root in ours:
        remove(root)
    return len(ours)
