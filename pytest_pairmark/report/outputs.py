"""Writing all that is made from a stored run."""

from collections.abc import Mapping
from pathlib import Path

from ..model import Run
from ..store import REPORT, write_whole
from .html import write_report
from .markdown import summary
from .receipt import write_receipts


def write_outputs(run: Run, copies: Mapping[str, Path]) -> None:
    """The report and the receipts in the run's folder, and any `html`, `json` and `markdown` copies."""
    write_receipts(run)
    write_report(run, run.folder / REPORT)
    if path := copies.get("html"):
        write_report(run, path)
    if path := copies.get("json"):
        write_whole(path, (run.folder / "run.json").read_text(encoding="utf-8"))
    if path := copies.get("markdown"):
        write_whole(path, summary(run))
