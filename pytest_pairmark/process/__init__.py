"""The one way to start and stop a process that runs anything but our own git and file plumbing."""

from .environment import environment, withheld_secrets
from .managed import Exit, Job, Sink, interrupt_group
from .output import Completed, Tail, ask
from .shell import shell
from .watcher import watcher

__all__ = [
    "Completed",
    "Exit",
    "Job",
    "Sink",
    "Tail",
    "ask",
    "environment",
    "interrupt_group",
    "shell",
    "watcher",
    "withheld_secrets",
]
