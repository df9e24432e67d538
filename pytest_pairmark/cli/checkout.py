"""Rebuild an attempt's tree in a new folder: the base as its last commit, the patch as unstaged changes."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import PairmarkError
from ..text import plain
from ..workspace.git import private
from ..workspace.paths import clear, copy, discard
from ..workspace.scratch import scratch_folder
from .stored import StoredAttempt, run_arguments

_HISTORY = 200


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT")
    parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")
    run_arguments(parser)


def main(options: Namespace) -> None:
    stored, folder = StoredAttempt.chosen(options), options.folder.resolve()
    attempt = stored.attempt
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PairmarkError(f"{folder} is in use: name a new or empty folder")
    with scratch_folder() as scratch:
        template = stored.template(scratch / "template", _HISTORY)
        stored.advance(template, attempt.start_patch)
        start = template.git.text("write-tree")
        stored.advance(template, attempt.patch)
        folder.mkdir(parents=True, exist_ok=True)
        template.git.within(folder)("checkout-index", "--all")
        copy(template.git_dir, folder / ".git")
        git = private(folder / ".git").within(folder)
        git("read-tree", start)
        _lay_variant_files(stored, folder)
        laid = [path for path in attempt.variant_files if (folder / path).is_file()]
        git.update(add=laid, remove={*attempt.variant_files} - {*laid})
        if git.text("write-tree") != template.tree:
            git("commit", "--quiet", "--message", "Starting point")
    print(plain(f"The tree of {attempt.label} is in {folder}. Its dependencies are not installed."))


def _lay_variant_files(stored: StoredAttempt, folder: Path) -> None:
    for path in stored.attempt.variant_files:
        origin = stored.run.folder / (stored.attempt.variant_folder or "") / path
        copy(origin, clear(folder, path)) if origin.is_file() else discard(folder, path)
