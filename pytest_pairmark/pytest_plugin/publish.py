"""The built-in report hook."""

from pathlib import Path

import pytest

from ..model import Run


class Publisher:
    def __init__(self, outputs: dict[str, Path]) -> None:
        self._outputs = outputs

    @pytest.hookimpl(trylast=True)
    def pytest_pairmark_report(self, run: Run) -> None:
        from ..report.outputs import write_outputs  # workers and --collect-only need no templates

        write_outputs(run, self._outputs)
