"""The `pairmark` command: a thin front on the plugin. A command is a module with `arguments` and `main`."""

import os
import signal
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from io import TextIOWrapper

from .. import __version__
from ..errors import OptionError, PairmarkError, did_you_mean, use_flags
from ..selection import STANDALONE
from ..text import one_line, plain

COMMANDS = {
    "compare": "race agents on the tasks until it is known which to use",
    "standings": "the standings and the decision over all stored runs",
    "run": "race the task files; takes pytest's arguments",
    "init": "write a commented races/ folder for this repo",
    "doctor": "check that a race could start; spends nothing",
    "runs": "list the stored runs",
    "report": "render a stored run again",
    "apply": "apply an agent's patch to the checkout, and stage it",
    "checkout": "rebuild an attempt's tree in a new folder",
    "rejudge": "judge stored patches again, into a new run",
    "mine": "write tasks from the repo's history",
    "validate": "check tasks for free",
    "clean": "remove kept trees and, if asked, runs",
}
_USAGE_ERROR, _PYTESTS_USAGE_ERROR, _INTERRUPTED = 2, 4, 130


def main(argv: Sequence[str] | None = None) -> int:
    args = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if args[0] == "help" and set(args[1:]) <= COMMANDS.keys():
        args = [*args[1:2], "--help"]
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ[STANDALONE] = "1"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _dispatch(args)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (PairmarkError, OSError) as error:
        from ..step.redactor import Redactor

        print(f"pairmark: {plain(Redactor().text(str(error)))}", file=sys.stderr)
        if isinstance(error, OptionError):  # a command that races ends as pytest would
            return _USAGE_ERROR if args[0] in ("report", "standings") else _PYTESTS_USAGE_ERROR
        return 1
    except KeyboardInterrupt:
        print("pairmark: stopped", file=sys.stderr)
        return _INTERRUPTED


def _dispatch(args: list[str]) -> int:
    if args[0] == "run":
        from .run import run

        return run(args[1:])
    if args[0] in COMMANDS:
        use_flags({})  # until the command adds its own
        command = import_module(f".{args[0]}", __name__)
        parser = ArgumentParser(f"pairmark {args[0]}", description=command.__doc__, allow_abbrev=False)
        command.arguments(parser)
        return int(command.main(parser.parse_args(args[1:])) or 0)
    from . import task

    parser = _top_parser()
    task.arguments(parser)
    options, rest = parser.parse_known_args(args)
    if doubt := _why_no_task(options.task, rest):
        print(f"pairmark: {doubt}", file=sys.stderr)
        return _USAGE_ERROR
    return task.main(parser.parse_args(args))


def _top_parser() -> ArgumentParser:
    listing = "\n".join(f"  {name:10}{text}" for name, text in COMMANDS.items())
    parser = ArgumentParser(
        "pairmark",
        usage='pairmark "task" [options]\n       pairmark COMMAND [options]',
        description="Race coding agents on this repo, and get a verdict with evidence.",
        epilog=f"commands:\n{listing}",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"pairmark {__version__}")
    return parser


def _why_no_task(text: str, rest: list[str]) -> str | None:
    """A race costs money, so whatever may be a mistyped command is refused."""
    words = text.split()
    how = 'To race a task, put a whole sentence in quotes: pairmark "fix the login bug"'
    if not words:
        return f"the task is empty. {how}"
    unquoted = any(not word.startswith("-") for word in rest[:1])
    near = get_close_matches(words[0].lower(), COMMANDS, n=1, cutoff=0.75)
    one_word = len(words) == 1 and (text.isascii() or len(text) < 5)  # some scripts have no spaces
    shaped_like_a_command = len(words) <= 2 or any(word.startswith("-") for word in words[1:3])
    if one_word or unquoted or (near and shaped_like_a_command):
        return f"`{one_line(words[0], 60)}` is not a command: {did_you_mean(words[0][:60], COMMANDS)}\n{how}"
    return None
