"""Where a step's processes run: on the machine as it is, or in a seal."""

from . import toolchains
from .bubblewrap import PYTHON, Bubblewrap
from .hosts import Host
from .interface import ByProgram, MissingSandbox, NoSandbox, Refusal, Sandbox
from .policy import Policy, Profile, holds, is_within
from .probe import Support, support
from .project import Project
from .tools import TRANSCRIPTS, Tools

__all__ = [
    "PYTHON",
    "TRANSCRIPTS",
    "Bubblewrap",
    "ByProgram",
    "Host",
    "MissingSandbox",
    "NoSandbox",
    "Policy",
    "Profile",
    "Project",
    "Refusal",
    "Sandbox",
    "Support",
    "Tools",
    "holds",
    "is_within",
    "support",
    "toolchains",
]
