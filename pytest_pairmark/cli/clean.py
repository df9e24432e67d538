"""Remove kept trees and installed dependencies. Runs, with their patches and reports, go only with --runs."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from ..environments.cache import DependencyCache
from ..errors import PairmarkError
from ..store import kept, lock_run, lock_store, stored_races
from ..text import plain, plural
from ..workspace.paths import remove
from ..workspace.pool import KEPT_MARKER
from .stored import store_here


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--run", metavar="ID", help="only this run (default: all)")
    parser.add_argument("--runs", action="store_true", help="also remove the stored runs")


def main(options: Namespace) -> None:
    store = store_here()
    # No `run.json` is read, so that a damaged run can be removed.
    folders = store.folders() if options.run is None else [store.find(options.run)]
    with ExitStack() as holding:
        remove_runs = options.runs
        if remove_runs and folders:
            try:
                holding.enter_context(lock_store(store.root, _refuse_while_reused))
            except PairmarkError as error:
                print(f"The runs are left as they are: {error}")
                remove_runs = False
        trees, runs = _clean(folders, remove_runs=remove_runs)
    if options.run is None:
        _empty_cache(store.home)
    if not options.runs:
        print(f"Removed {plural(trees, 'tree')}. The runs stay; --runs removes them too.")
        return
    if not store.folders():
        remove(store.root / "tasks")
        remove(store.root / kept.FOLDER)
    print(f"Removed {plural(trees, 'tree')} and {plural(runs, 'run')}.")


def _empty_cache(home: Path) -> None:
    try:
        if installs := DependencyCache(home).empty():
            print(f"Removed {plural(installs, 'set')} of older commits' dependencies.")
    except PairmarkError as error:
        print(plain(f"Left as it is: {error}"))


def _refuse_while_reused() -> None:
    raise PairmarkError("a comparison that reuses them is still under way: wait for it to end")


def _clean(folders: list[Path], *, remove_runs: bool) -> tuple[int, int]:
    """Return how many trees and runs were removed."""
    trees = runs = 0
    for folder in folders:
        try:
            with lock_run(folder):
                trees += _remove_trees(folder)
                if remove_runs:
                    remove(folder)
                    runs += 1
        except PairmarkError as error:
            print(plain(f"Left as it is: {error}"))
    return trees, runs


def _remove_trees(run_folder: Path) -> int:
    """Delete the trees that a run has kept, and return how many there were."""
    roots = set()
    for race in stored_races(run_folder):
        for attempt in (*race.attempts, *race.retries):
            if attempt.kept:
                roots.add(Path(attempt.kept).parent)
    # A stored path may come from anywhere, so only a folder with our marker is deleted.
    ours = [root for root in roots if (root / KEPT_MARKER).is_file()]
    for root in ours:
        remove(root)
    return len(ours)
