"""Where a step's processes run: on the machine as it is, or in a seal."""

from .interface import NoSandbox, Sandbox

__all__ = ["NoSandbox", "Sandbox"]
