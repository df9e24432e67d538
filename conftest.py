import os
from pathlib import Path

import pytest

pytest_plugins = ["pytester"]


@pytest.hookimpl(optionalhook=True)
def pytest_pairmark_report(config, run):
    """On GitHub Actions, tell later steps of the job where this run is stored."""
    if outputs := os.environ.get("GITHUB_OUTPUT"):
        with Path(outputs).open("a", encoding="utf-8") as file:
            print(f"pairmark-run={run.folder}", file=file)
