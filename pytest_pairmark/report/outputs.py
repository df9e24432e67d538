"""Writing all that is made from a stored run."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from ..model import Run
from ..store import REPORT, make_folder, write_whole
from .html.pages import write_report
from .html.receipt import write_receipts
from .text.csv import write_csv
from .text.markdown import summary


def write_outputs(run: Run, copies: Mapping[str, Path]) -> None:
    """The report and the receipts in the run's folder, and any html, json, csv and markdown copies."""
    receipts = write_receipts(run)
    write_report(run, run.folder / REPORT, receipts)
    write_copies(run, copies)


def write_copies(run: Run, copies: Mapping[str, Path]) -> None:
    """The files that options name. Those of an unfinished run are replaced when they are written again."""
    if "html" in copies:
        write_report(run, copies["html"])
    if "json" in copies:
        write_whole(copies["json"], (run.folder / "run.json").read_text(encoding="utf-8"))
    if "csv" in copies:
        write_csv(run, copies["csv"])
    if "markdown" in copies:
        write_summary(summary(run), copies["markdown"], run)


def write_summary(markdown: str, path: Path, run: Run | None = None) -> None:
    """Replace the file, unless it is a GitHub step's summary: other commands of the step write there too."""
    step_summary = os.environ.get("GITHUB_STEP_SUMMARY")
    if not (step_summary and path.resolve() == Path(step_summary).resolve()):
        write_whole(path, markdown)
        return
    mark = f"<!-- pairmark {run and run.id} so far -->"
    if run and not run.finished:
        markdown = f"{mark}\n\n{markdown}\n{mark}\n"
    earlier = path.read_bytes() if path.is_file() else b""
    others = re.sub(f"(?s)(\n\n)?{re.escape(mark)}.*{re.escape(mark)}\n".encode(), b"", earlier)
    # In place, as the runner may have mounted this very file.
    make_folder(path.parent)
    path.write_bytes(others + (b"\n\n" if others else b"") + markdown.encode(errors="backslashreplace"))
