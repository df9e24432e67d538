"""Render a stored run again."""

import webbrowser
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..report.outputs import write_outputs
from ..stats.standings import standings
from ..store import REPORT
from ..text import plain
from .stored import race_named, run_arguments, store_here


def arguments(parser: ArgumentParser) -> None:
    run_arguments(parser)
    parser.add_argument("--html", type=Path, metavar="PATH", help="also write the report here")
    parser.add_argument("--markdown", type=Path, metavar="PATH", help="write a summary here")
    parser.add_argument("--open", action="store_true", help="open the report in a browser")


def main(options: Namespace) -> None:
    run = store_here().load(options.run)
    anchor = f"#r{run.races.index(race_named(run, options.race)) + 1}" if options.race else ""
    if not run.finished:
        run = run.but(standings=standings(run.races))
    outputs = {name: path.absolute() for name in ("html", "markdown") if (path := getattr(options, name))}
    write_outputs(run, outputs)
    report = outputs.get("html", run.folder / REPORT)
    print(plain(f"{report}{anchor}"))
    if options.open:
        webbrowser.open(report.as_uri() + anchor)
