"""Remove the trees that runs have kept. Runs, with their patches and reports, go only with --runs."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import PairmarkError
from ..store import held, stored_races
from ..text import plural
from ..workspace.paths import remove
from ..workspace.pool import KEPT_MARKER
from .stored import store_here


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--run", metavar="ID", help="only this run (default: all)")
    parser.add_argument("--runs", action="store_true", help="also remove the stored runs")


def main(options: Namespace) -> None:
    store = store_here()
    ids = store.ids() if options.run is None else [store.load(options.run).id]
    trees = runs = 0
    for folder in map(store.folder, ids):
        try:
            with held(folder):
                trees += _remove_trees(folder)
                if options.runs:
                    remove(folder)
                    runs += 1
        except PairmarkError as error:
            print(f"Left as it is: {error}")
    if options.runs and not store.ids():
        remove(store.root / "tasks")
    rest = f" and {plural(runs, 'run')}." if options.runs else ". The runs stay; --runs removes them too."
    print(f"Removed {plural(trees, 'tree')}{rest}")


def _remove_trees(run_folder: Path) -> int:
    attempts = (attempt for race in stored_races(run_folder) for attempt in (*race.attempts, *race.retries))
    # A stored path may come from anywhere, so only a folder with our marker is deleted.
    roots = {Path(attempt.kept).parent for attempt in attempts if attempt.kept}
    ours = [root for root in roots if (root / KEPT_MARKER).is_file()]
    for root in ours:
        remove(root)
    return len(ours)
