"""The test runners: one file each, which reads its per-test results and selects its tests.

`protocol.py` says what a runner must offer, and `known.py` lists them. `recording.py` gets their results out
of any command, with the code in `reporters/`. `selection.py` narrows a command to some tests.
"""

from .known import RUNNERS
from .selection import select_tests

__all__ = ["RUNNERS", "select_tests"]
