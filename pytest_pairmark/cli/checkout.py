"""Rebuild an attempt's tree in a new folder: the base as its last commit, the patch as unstaged changes."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..ecosystems import GENERATED
from ..errors import PairmarkError
from ..text import plain
from ..workspace.git import Git, private
from ..workspace.paths import clear, copy, discard
from ..workspace.scratch import scratch_folder
from ..workspace.template import RepoTemplate, TemplateSpec, build_template
from .stored import run_arguments
from .stored_attempt import StoredAttempt

_HISTORY = 200


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT")
    parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")
    run_arguments(parser)


def main(options: Namespace) -> None:
    stored = StoredAttempt.chosen(options)
    folder = options.folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PairmarkError(f"{folder} is in use: name a new or empty folder")
    stored.patch.verify()
    with scratch_folder() as scratch:
        spec = TemplateSpec(base=stored.base, history=_HISTORY, generated=GENERATED)
        build_template(scratch / "template", spec, stored.store.home, stored.run.folder)
        template = RepoTemplate(scratch / "template")
        stored.patch.advance_to_start(template.git)
        start = template.git.text("write-tree")
        stored.patch.advance_to_end(template.git)

        folder.mkdir(parents=True, exist_ok=True)
        template.git.within(folder)("checkout-index", "--all")
        copy(template.git_dir, folder / ".git")
        git = private(folder / ".git").within(folder)
        git("read-tree", start)
        _lay_variant_files(stored, git)
        if git.text("write-tree") != template.tree:
            git("commit", "--quiet", "--message", "Starting point")
    print(plain(f"The tree of {stored.attempt.label} is in {folder}. Its dependencies are not installed."))


def _lay_variant_files(stored: StoredAttempt, git: Git) -> None:
    """Write or remove the `files` of the agent's entry in git's work tree, and stage that."""
    origins = stored.run.folder / (stored.attempt.variant_folder or "")
    laid, removed = [], []
    for path in stored.attempt.variant_files:
        if (origins / path).is_file():
            copy(origins / path, clear(git.cwd, path))
            laid.append(path)
        else:
            discard(git.cwd, path)
            removed.append(path)
    git.update(add=laid, remove=removed)
