"""The runners that pairmark knows. A new one is a file beside this one, and a line here."""

from .cargo import CargoTest
from .go import GoTest
from .jest import Jest
from .mocha import Mocha
from .node import NodeTest
from .protocol import TestRunner
from .pytest import Pytest
from .unittest import Unittest
from .vitest import Vitest

RUNNERS: tuple[TestRunner, ...] = (
    Pytest(),
    Unittest(),
    Vitest(),
    Jest(),
    Mocha(),
    NodeTest(),
    GoTest(),
    CargoTest(),
)
