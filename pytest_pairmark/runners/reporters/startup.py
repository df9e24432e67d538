"""Runs as `sitecustomize` in each Python below a check. It does nothing until a test runner is imported."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False  # importing `typing` would slow every Python that starts
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


PACKAGE = "pairmark_reporters"
CACHE = os.environ.get(
    "PAIRMARK_CACHE"
)  # a folder that outlasts this run. Only mining has one, and takes shortcuts


class ImportWatcher:
    """Notices the imports of test runners, and imports our own modules."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name == "_pytest":
            _own("report").load_into_pytest()
        elif name in ("tox", "nox"):
            _own("report").pass_to_children()
        elif name == "unittest.runner":
            return _watched(name, path, lambda module: _own("unittest_reporter").watch(module.TextTestRunner))
        elif name == "django.db.migrations.executor" and CACHE:
            cache = _own("shortcuts").cache_migrations
            return _watched(name, path, lambda module: cache(module.MigrationExecutor, CACHE))
        elif name == "django.contrib.auth.hashers" and CACHE:
            return _watched(name, path, _own("shortcuts").hash_passwords_quickly)
        elif name.partition(".")[0] == PACKAGE:
            loader: Any = self
            return ModuleSpec(name, loader, is_package=name == PACKAGE)
        return None

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        name = module.__name__.partition(".")[2] or "__init__"
        module.__file__ = f"{self._folder}/{PACKAGE}/{name}.py"
        # Under a name such as this, coverage.py does not count our code as the project's.
        with open(module.__file__, "rb") as source:  # noqa: PTH123
            exec(compile(source.read(), f"<{module.__name__}>", "exec"), vars(module))


def _own(module: str) -> Any:
    return import_module(f"{PACKAGE}.{module}")


def _watched(name: str, path: Any, on_import: Callable[[Any], None]) -> Any:
    """The spec of a module, which calls `on_import` with it once it is loaded."""
    spec: Any = PathFinder.find_spec(name, path)
    if spec is None:
        return None
    execute = spec.loader.exec_module

    def execute_and_watch(module: Any) -> None:
        execute(module)
        on_import(module)

    spec.loader.exec_module = execute_and_watch
    return spec


def start(folder: str) -> None:
    """Watch imports, leave the import path, and run the `sitecustomize` that ours stands in front of."""
    sys.meta_path.insert(0, ImportWatcher(folder))
    sys.path[:] = [entry for entry in sys.path if os.path.normpath(entry) != folder]
    if CACHE:
        _own("shortcuts").cache_bytecode(CACHE)
    ours = sys.modules.pop("sitecustomize")
    try:
        import_module("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
