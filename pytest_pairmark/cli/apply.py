"""Apply an agent's patch to the checkout with a 3-way merge, and stage it for `git diff --cached`."""

import shlex
import signal
from argparse import ArgumentParser, Namespace

from ..apply import Applied, ConflictError, UndoError, apply_patch
from ..errors import PairmarkError
from ..model import Attempt
from ..text import plain, plural, some
from .stored import run_arguments
from .stored_attempt import StoredAttempt

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT")
    run_arguments(parser)
    parser.add_argument("--markers", action="store_true", help="on a conflict, write conflict markers")


def main(options: Namespace) -> int:
    stored = StoredAttempt.chosen(options)
    attempt = stored.attempt
    if not attempt.files:
        raise PairmarkError(f"{attempt.agent} changed no file, so there is nothing to apply")
    _stop_cleanly()
    try:
        applied = apply_patch(
            stored.patch, stored.repo, attempt.agent, markers=options.markers, before_commit=_stop_no_more
        )
    except ConflictError as conflict:
        ways = "\n  ".join(_ways_on(conflict, stored, options))
        raise PairmarkError(f"{conflict}. Nothing was changed. Run\n  {ways}") from None
    except UndoError:
        raise
    except (PairmarkError, OSError) as error:
        raise PairmarkError(f"{str(error).rstrip('. ')}. Nothing was changed.") from None
    print(plain("\n".join(_outcome(applied, attempt))))
    return 1 if applied.conflicts else 0


def _stop_cleanly() -> None:
    """Treat each signal to stop like Ctrl-C, unless the caller ignores it, as `nohup` does."""
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def _stop_no_more() -> None:
    """It is too late to stop, and the user must not be told that we did."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _outcome(applied: Applied, attempt: Attempt) -> list[str]:
    lines = []
    if applied.recovered:
        lines.append("An earlier apply was killed halfway, and is undone.")
    if not applied.changed:
        return [*lines, f"The checkout already has the patch of {attempt.agent}."]
    files = plural(len(attempt.files), "file")
    lines.append(f"Applied the patch of {attempt.label}: {files}, {attempt.standing}.")
    for path, reason in applied.unstaged.items():
        lines.append(f"Not staged: {path}, because {reason}.")
    if applied.sparse:
        lines.append(f"Staged but not written, as your sparse checkout leaves out: {some(applied.sparse)}.")
    if len(applied.unstaged) < len(attempt.files):
        lines.append("Review it with: git diff --cached")
    return lines


def _ways_on(conflict: ConflictError, stored: StoredAttempt, options: Namespace) -> list[str]:
    """The commands that help with a conflict."""
    words = [options.agent, "--run", stored.run.folder.name]
    if options.race:
        words += ["--race", options.race]
    same = shlex.join(words)
    ways = [f"pairmark checkout {same} DIR   to see its tree, and copy what you want"]
    if conflict.markers_would_do:
        ways.insert(0, f"pairmark apply {same} --markers   to get conflict markers, and resolve them")
    return ways
