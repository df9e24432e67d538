"""Apply an agent's patch to the checkout with a 3-way merge, and stage it for `git diff --cached`."""

import shlex
from argparse import ArgumentParser, Namespace

from ..errors import PairmarkError
from ..text import plain, plural, some
from ..workspace.merge import Merge, changes_between
from ..workspace.scratch import scratch_folder
from .stored import StoredAttempt, run_arguments


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT")
    run_arguments(parser)
    parser.add_argument("--markers", action="store_true", help="on a conflict, write conflict markers")


def main(options: Namespace) -> int:
    stored = StoredAttempt.chosen(options)
    attempt = stored.attempt
    if not attempt.files:
        raise PairmarkError(f"{attempt.agent} changed no file, so there is nothing to apply")
    with scratch_folder() as scratch:
        template = stored.template(scratch / "template")
        stored.advance(template, attempt.start_patch)
        before = template.git.index()
        stored.advance(template, attempt.patch)
        merge = Merge(
            stored.repo, changes_between(template.git, before, template.git.index()), attempt.agent, scratch
        )
        if merge.blocked or (merge.conflicts and not options.markers):
            raise PairmarkError(_what_to_do(merge, stored, options))
        unstaged = merge.carry_out()
    if merge.is_empty:
        print(f"The checkout already has the patch of {attempt.agent}.")
        return 0
    print(f"Applied the patch of {attempt.label}: {plural(len(attempt.files), 'file')}, {attempt.standing}.")
    for path, why in unstaged.items():
        print(plain(f"Not staged: {path}, because {why}."))
    if len(unstaged) < len(attempt.files):
        print("Review it with: git diff --cached")
    return 1 if merge.conflicts else 0


def _what_to_do(merge: Merge, stored: StoredAttempt, options: Namespace) -> str:
    race = ["--race", options.race] if options.race else []
    same = shlex.join([options.agent, "--run", stored.run.id, *race])
    ways = [f"pairmark checkout {same} DIR   to see its tree, and copy what you want"]
    if not merge.blocked:
        ways.insert(0, f"pairmark apply {same} --markers   to get conflict markers, and resolve them")
    return (
        f"the patch conflicts with your changes to {some([*merge.blocked, *merge.conflicts], 10)}. "
        "Nothing was changed. Run\n  " + "\n  ".join(ways)
    )
