"""The one way to start and stop a process that runs anything but our own git and file plumbing."""

from .environment import environment
from .managed import Exit, Sink, run
from .output import Completed, Tail, ask
from .watcher import watcher

__all__ = ["Completed", "Exit", "Sink", "Tail", "ask", "environment", "run", "watcher"]
