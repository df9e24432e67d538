"""The built-in report hook: the HTML, the receipts, and the copies that flags ask for."""

from pathlib import Path

import pytest

from ..model import Run
from ..store import REPORT, write_whole


class Publisher:
    def __init__(self, outputs: dict[str, Path]) -> None:
        self._outputs = outputs

    @pytest.hookimpl(trylast=True)
    def pytest_pairmark_report(self, run: Run) -> None:
        # Imported here, because workers and --collect-only need no templates.
        from ..report import html, markdown, receipt

        receipt.write_receipts(run)
        html.write_report(run, run.folder / REPORT)
        if path := self._outputs.get("html"):
            html.write_report(run, path)
        if path := self._outputs.get("json"):
            write_whole(path, (run.folder / "run.json").read_text(encoding="utf-8"))
        if path := self._outputs.get("markdown"):
            write_whole(path, markdown.summary(run))
