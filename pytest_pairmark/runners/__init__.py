"""The test runners: one file each, which finds it, reads its per-test results and selects its tests."""

from .selection import select_tests

__all__ = ["select_tests"]
