"""Writing all that is made from a stored run."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..model import Run
from ..store import REPORT, write_whole
from .html.pages import write_report
from .html.receipt import write_receipts
from .text.csv import write_csv
from .text.markdown import summary


def write_outputs(run: Run, copies: Mapping[str, Path]) -> None:
    """The report and the receipts in the run's folder, and any html, json, csv and markdown copies."""
    write_receipts(run)
    write_report(run, run.folder / REPORT)
    if "html" in copies:
        write_report(run, copies["html"])
    if "json" in copies:
        write_whole(copies["json"], (run.folder / "run.json").read_text(encoding="utf-8"))
    if "csv" in copies:
        write_csv(run, copies["csv"])
    if "markdown" in copies:
        _write_summary(summary(run), copies["markdown"])


def _write_summary(markdown: str, path: Path) -> None:
    """Replace the file, unless it is a GitHub step's summary: other commands of the step write there too."""
    step_summary = os.environ.get("GITHUB_STEP_SUMMARY")
    if step_summary and path.is_file() and path.resolve() == Path(step_summary).resolve():
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            gap = "\n\n" if file.tell() else ""
            file.write(gap + markdown)
    else:
        write_whole(path, markdown)
