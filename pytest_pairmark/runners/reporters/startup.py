"""Runs as `sitecustomize` in each Python below a check. It does nothing until a test runner is imported."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder

TYPE_CHECKING = False  # importing `typing` would slow every Python that starts
if TYPE_CHECKING:
    from typing import Any


class ImportWatcher:
    """A finder that finds nothing of its own, and only notices imports."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name == "_pytest":
            _own("report").load_into_pytest()
        elif name in ("tox", "nox"):
            _own("report").pass_to_children()
        elif name == "unittest.runner":
            return _spec_that_reports(name, path)
        return None


def _own(module: str) -> Any:
    return import_module(f"{__package__}.{module}")


def _spec_that_reports(name: str, path: Any) -> Any:
    spec: Any = PathFinder.find_spec(name, path)
    if spec is None:
        return None
    execute = spec.loader.exec_module

    def execute_and_watch(module: Any) -> None:
        execute(module)
        _own("unittest_reporter").watch(module.TextTestRunner)

    spec.loader.exec_module = execute_and_watch
    return spec


def start(folder: str) -> None:
    """Watch imports, leave the import path, and run the `sitecustomize` that ours stands in front of."""
    sys.meta_path.insert(0, ImportWatcher())
    sys.path[:] = [entry for entry in sys.path if os.path.normpath(entry) != folder]
    ours = sys.modules.pop("sitecustomize")
    try:
        import_module("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
