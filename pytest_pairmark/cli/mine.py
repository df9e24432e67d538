"""Write tasks from commits that change code and tests together. Spends no model tokens without --draft."""

import gc
import os
import shlex
import threading
import time
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from ..errors import PairmarkError, use_flags
from ..mining.commits import Commit
from ..mining.head_setup import set_up_head
from ..mining.history import candidates, is_shallow, lacks_files
from ..mining.miner import Miner
from ..mining.own_time import OwnTime
from ..mining.progress import MiningProgress
from ..mining.prospect import USUALLY_ENOUGH, Prospect
from ..mining.schedule import MOST_FAILURES_IN_A_ROW, Schedule
from ..mining.task_folder import DropLog, TaskFolder
from ..mining.workers import Workers
from ..proving.trial import Workbench
from ..selection import folder_of, git_top, is_data
from ..step.conftests import Conftests
from ..step.hooks import Hooks
from ..step.preflight import refuse_unready
from ..text import duration, one_line, plain, plural
from ..workspace.git import GitError
from .project import Project
from .validate import positive

# A flaky test does most harm where it fails a right patch. Each race runs both sides once more.
_RUNS_ON_BASE, _RUNS_WITH_SOLUTION = 1, 2
_REVIEW = ("pairmark", "validate", "-v", "--runs=1")
_SHALLOW = (
    "This clone is shallow, so its older commits are missing: run `git fetch --unshallow` to mine them."
)
_PARTIAL = (
    "This is a partial clone, so commits whose files it lacks are left out. To mine them, run "
    "`git fetch --refetch --no-filter`, or clone it again without --filter."
)
_OWN_DEFAULTS = (
    "This folder's defaults are about another repo: give this one its own with `--out races/NAME`."
)
_GIVEN_UP = (
    f"Stopped, as {MOST_FAILURES_IN_A_ROW} commits in a row failed with their own code, even with the "
    "dependencies of their time. Run this again to go on."
)
_SHOWN_LOAD_ERRORS = 3
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # syntax trees are many objects, and a collection stops every worker


def arguments(parser: ArgumentParser) -> None:
    use_flags({"judges": "--draft"})
    parser.add_argument(
        "--limit",
        type=positive,
        metavar="N",
        help=f"stop at this many tasks (default: at {USUALLY_ENOUGH} ready ones)",
    )
    parser.add_argument("--repo", type=Path, metavar="PATH", help="add this other repo's tasks to the folder")
    parser.add_argument("--since", metavar="REV", help="only commits after this one")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: races/mined")
    parser.add_argument("--draft", metavar="CLI", help="have this agent write each prompt as a bug report")
    parser.add_argument("--retry", action="store_true", help="try the commits that were dropped before")
    parser.add_argument(
        "-n",
        dest="workers",
        type=_workers,
        default="auto",
        metavar="N",
        help="commits at once (default: cores)",
    )
    parser.add_argument(
        "--runs",
        type=positive,
        metavar="N",
        help="of a commit's tests on each side (default: once on the base, twice with its code)",
    )


def main(options: Namespace) -> int:
    project, started = Project.here(), time.monotonic()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    out, races = _folders(project, options.out)
    repo = _other_repo(options.repo) if options.repo else project.top
    commits = _find_commits(repo, options.since, [*races, out])
    if not commits:
        return 1

    hooks = Conftests(project.top).hooks(out)
    folder = TaskFolder(out, repo, races if folder_of(out, races) else [*races, out], hooks, options.draft)
    for author in folder.pattern.judges:
        refuse_unready(author, full_auto=False)
    halt = threading.Event()
    new_bench = partial(Workbench, project.top, halt, keeps_caches=True)
    benches = [new_bench() for _ in range(min(options.workers, len(commits)))]
    have = {commit.id for commit in commits if folder.known.has(commit)}
    prospect = Prospect(*folder.known.count_ready(commits), goal=options.limit or USUALLY_ENOUGH)
    wanted = max(options.limit - len(have) if options.limit else USUALLY_ENOUGH - prospect.had, 0)
    if too_few := prospect.at_most(len(commits) - len(have)):
        print(too_few, flush=True)
    if wanted != 0 and len(have) < len(commits):
        _set_up(folder, benches[0], hooks)

    drops = DropLog(folder, forget=options.retry)
    untried = [commit for commit in commits if commit.id not in have and commit not in drops]
    remembered = len(commits) - len(have) - len(untried)
    runs = (options.runs or _RUNS_ON_BASE, options.runs or _RUNS_WITH_SOLUTION)
    times: list[float] = []
    own_time = OwnTime()
    schedule = Schedule(untried, have, wanted, only_ready=not options.limit)
    miners = [Miner(folder, each, new_bench(), hooks, times, own_time, *runs) for each in benches]
    workers = Workers(miners, halt, schedule, drops, MiningProgress(schedule), prospect)
    try:
        workers.run()
    finally:
        _print_summary(workers, len(have), remembered, time.monotonic() - started)
    if not (have or workers.kept):
        return 1
    _print_next_steps(project, out, races)
    return 0


def _other_repo(path: Path) -> Path:
    top = git_top(path.resolve()) if path.is_dir() else None
    if top is None:
        raise PairmarkError(f"--repo {path} is in no git repo: name the folder of a clone")
    return top


def _find_commits(repo: Path, since: str | None, races: list[Path]) -> list[Commit]:
    """The candidates. It says how many there are, and what the clone lacks."""
    try:
        commits = candidates(repo, since, races)
    except GitError as error:
        if not lacks_files(repo):
            raise
        raise PairmarkError(f"{error}. {_PARTIAL}") from None
    change = "changes" if len(commits) == 1 else "change"
    print(f"{plural(len(commits), 'commit')} {change} code and tests together.", flush=True)
    if is_shallow(repo):
        print(_SHALLOW, flush=True)
    if lacks_files(repo):
        print(_PARTIAL, flush=True)
    return commits


def _workers(text: str) -> int:
    if text != "auto":
        return positive(text)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _folders(project: Project, chosen: Path | None) -> tuple[Path, list[Path]]:
    """The folder for the tasks, and the project's races folders."""
    default = project.rootdir / project.folder_names[0]
    out = (chosen or default / "mined").resolve()
    if project.top.is_relative_to(out) or out.is_file():
        raise PairmarkError(f"{out} cannot hold the tasks: name a folder of their own, such as races/mined")
    races = list(dict.fromkeys([default, *project.folders]))
    around = folder_of(out, races)
    if around and is_data(out, around):
        raise PairmarkError(f"{out} would never be raced, as a name in it starts with _: choose another")
    return out, races


def _set_up(folder: TaskFolder, bench: Workbench, hooks: Hooks) -> None:
    try:
        for remark in set_up_head(folder, bench, hooks):
            print(plain(remark), flush=True)
    except PairmarkError as error:
        if folder.is_guest:
            raise PairmarkError(f"{error} {_OWN_DEFAULTS}") from None
        raise


def _print_summary(workers: Workers, have: int, remembered: int, seconds: float) -> None:
    kept, tried = len(workers.kept), len(workers.kept) + workers.dropped.total()
    earlier = f", beside {have} from before" if have else ""
    print(f"Kept {kept} of {plural(tried, 'commit')} tried{earlier}, in {duration(seconds)}.")
    doubted = sum(bool(each.doubts) for each in workers.kept)
    if kept:
        print(f"{kept - doubted:6} ready\n{doubted:6} marked `review`")
    for reason, count in workers.dropped.most_common():
        print(f"{count:6} dropped: {reason}")
    if remembered:
        log = os.path.relpath(workers.drops.path)
        print(plain(f"{remembered:6} dropped before: see {log}, or add --retry"))
    for error, count in workers.load_errors.most_common(_SHOWN_LOAD_ERRORS):
        if count > 1:
            print(f"The tests of {count} commits do not load: {one_line(error, 200)}")
    if workers.schedule.has_given_up:
        print(_GIVEN_UP)
    if kept or have:
        untried = 0 if workers.schedule.has_given_up else workers.schedule.left
        print(workers.prospect.outcome(kept - doubted, untried, is_at_limit=workers.schedule.is_at_limit))


def _print_next_steps(project: Project, out: Path, races: list[Path]) -> None:
    print(plain(f"See each prompt beside its tests: {shlex.join([*_REVIEW, os.path.relpath(out)])}"))
    if folder_of(out, races):
        print("Then race them to learn which agent to use: pairmark compare claude codex")
        return
    setting = f"pairmark_dirs={shlex.quote(os.path.relpath(out, project.rootdir))}"
    command = ["pairmark", "run", os.path.relpath(out), "-o", setting]
    print(plain(f"Then race them: {shlex.join(command)}"))
