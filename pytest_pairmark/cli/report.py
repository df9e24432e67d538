"""Render a stored run again."""

import webbrowser
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..report.outputs import write_outputs
from ..stats.standings import current_standings
from ..store import REPORT
from ..text import plain
from .stored import race_named, run_arguments, store_here


def arguments(parser: ArgumentParser) -> None:
    run_arguments(parser)
    parser.add_argument("--html", type=Path, metavar="PATH", help="also write the report here")
    parser.add_argument("--markdown", type=Path, metavar="PATH", help="write a summary here")
    parser.add_argument("--csv", type=Path, metavar="PATH", help="write one row for each attempt here")
    parser.add_argument("--open", action="store_true", help="open the report in a browser")


def main(options: Namespace) -> None:
    run = store_here().load(options.run)
    anchor = ""
    if options.race:
        number = run.races.index(race_named(run, options.race)) + 1
        anchor = f"#r{number}"
    wanted = {"html": options.html, "markdown": options.markdown, "csv": options.csv}
    outputs = {name: path.absolute() for name, path in wanted.items() if path}
    write_outputs(run.but(standings=current_standings(run)), outputs)
    report = outputs.get("html", run.folder / REPORT)
    print(plain(f"{report}{anchor}"))
    if options.open:
        webbrowser.open(report.as_uri() + anchor)
