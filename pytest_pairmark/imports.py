"""Keeping our own modules from pytest's assertion rewriting.

pytest rewrites every module of a plugin. That is slower than a plain import, and takes seconds in each run
where it cannot cache the result, as in most containers. Ours have no assertion that a user needs to see.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder

import pytest


class _OwnModules:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith(f"{__package__}.") else None


def import_without_rewriting(config: pytest.Config) -> None:
    """Have Python itself import the rest of this package, until the session ends."""
    finder = _OwnModules()
    sys.meta_path.insert(0, finder)
    config.add_cleanup(lambda: sys.meta_path.remove(finder))
