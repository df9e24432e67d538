"""Write tasks from commits that change code and tests together. Spends no model tokens without --draft."""

import os
import shlex
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import PairmarkError
from ..mining.commits import commits
from ..mining.miner import DroppedError, Miner
from ..mining.validator import TaskValidator
from ..selection import folder_of, is_data
from ..text import duration, one_line, plain, plural
from .project import Project
from .validate import positive, runs_argument


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", type=positive, metavar="N", help="stop at this many tasks")
    parser.add_argument("--since", metavar="REV", help="only commits after this one")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: races/mined")
    parser.add_argument("--draft", metavar="CLI", help="have this agent write each prompt as a bug report")
    runs_argument(parser)


def main(options: Namespace) -> int:
    project, started = Project.here(), time.monotonic()
    default = project.rootdir / project.folder_names[0]
    out = (options.out or default / "mined").resolve()
    if project.top.is_relative_to(out) or out.is_file():
        raise PairmarkError(f"{out} cannot hold the tasks: name a folder of their own, such as races/mined")
    races = list(dict.fromkeys([default, *project.folders]))
    if (folder := folder_of(out, races)) and is_data(out, folder):
        raise PairmarkError(f"{out} would never be raced, as a name in it starts with _: choose another")
    candidates = commits(project.top, options.since, [*races, out])
    miner = Miner(
        TaskValidator(project.top, options.runs), out, races if folder else [*races, out], options.draft
    )
    print(f"{plural(len(candidates), 'commit')} change code and tests together.", flush=True)
    have = kept = tried = 0
    for number, commit in enumerate(candidates, 1):
        if have + kept == options.limit:
            break
        if miner.has(commit):
            have += 1
            continue
        tried += 1
        progress = f"[{number}/{len(candidates)}, {have + kept} kept]"
        print(progress, commit.id[:10], one_line(commit.subject, 60), end=": ", flush=True)
        try:
            print(one_line(miner.mine(commit), 400))
            kept += 1
        except DroppedError as reason:
            print(f"dropped: {one_line(str(reason), 300)}")
    earlier = f", beside {have} from before" if have else ""
    print(
        f"Kept {kept} of {plural(tried, 'commit')} tried{earlier}, in {duration(time.monotonic() - started)}."
    )
    if not have + kept:
        return 1
    listed = [] if folder else ["-o", f"pairmark_dirs={shlex.quote(os.path.relpath(out, project.rootdir))}"]
    command = shlex.join(["pairmark", "run", os.path.relpath(out), *listed])
    print(plain(f"Read the prompts, then race them: {command}"))
    return 0
