"""Where a step's processes run: on the machine as it is, or in a seal."""

from .bubblewrap.backend import probe as probe_bubblewrap
from .hosts import Host
from .interface import Backend, ByProgram, MissingSandbox, NoSandbox, Refusal, Sandbox
from .policy import PYTHON, Policy, Profile, holds, is_within
from .tools import Tools

__all__ = [
    "PYTHON",
    "Backend",
    "ByProgram",
    "Host",
    "MissingSandbox",
    "NoSandbox",
    "Policy",
    "Profile",
    "Refusal",
    "Sandbox",
    "Tools",
    "backend",
    "holds",
    "is_within",
]

_PROBES = (probe_bubblewrap,)  # one for each back end, the preferred one first


def backend() -> Backend:
    """The first back end that works on this machine. If none does, the preferred one, which says why."""
    probed = (probe() for probe in _PROBES)
    return next((each for each in probed if each.works), None) or _PROBES[0]()
