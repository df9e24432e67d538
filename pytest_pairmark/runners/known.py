"""The runners that pairmark knows. A new one is a file beside this one, and a line here."""

from ..syntax.source import Source
from .cargo import CargoTest
from .django import Django
from .go import GoTest
from .jest import Jest
from .minitest import Minitest
from .mocha import Mocha
from .node import NodeTest
from .protocol import TestRunner
from .pytest import Pytest
from .unittest import Unittest
from .vitest import Vitest

RUNNERS: tuple[TestRunner, ...] = (
    Pytest(),
    Unittest(),
    Django(),
    Vitest(),
    Jest(),
    Mocha(),
    NodeTest(),
    CargoTest(),
    GoTest(),
    Minitest(),
)


def runners_of(path: str) -> list[TestRunner]:
    """Those that could run a file, by its suffix."""
    return [runner for runner in RUNNERS if path.endswith(runner.suffixes)]


def declares_tests(path: str, source: str) -> bool:
    """Whether a file has tests in it, as far as its text shows. Never, in a language of no known runner."""
    return bool(runners_of(path)) and Source(path, source).declares_tests
