"""Render a stored run again."""

import webbrowser
from argparse import ArgumentParser, Namespace

from ..report.outputs import write_outputs
from ..stats.standings import current_standings
from ..store import REPORT
from ..text import plain
from .flags import add_flags, typed_outputs
from .stored import race_named, run_arguments, store_here


def arguments(parser: ArgumentParser) -> None:
    run_arguments(parser)
    add_flags(parser, "report")
    parser.add_argument("--open", action="store_true", help="open the report in a browser")


def main(options: Namespace) -> None:
    run = store_here().load(options.run)
    anchor = ""
    if options.race:
        number = run.races.index(race_named(run, options.race)) + 1
        anchor = f"#r{number}"
    outputs = typed_outputs(options)
    write_outputs(run.but(standings=current_standings(run)), outputs)
    report = outputs.get("html", run.folder / REPORT)
    print(plain(f"{report}{anchor}"))
    if options.open:
        webbrowser.open(report.as_uri() + anchor)
