"""Where a step's processes run: on the machine as it is, or in a seal."""

import sys
from dataclasses import replace
from functools import cache

from .bubblewrap.backend import probe as probe_bubblewrap
from .hosts import Host
from .interface import Backend, ByProgram, MissingSandbox, NoSandbox, Refusal, Sandbox
from .nono.backend import probe as probe_nono
from .policy import PYTHON, Policy, Profile, holds, is_within
from .proof import PROVEN, flaw_of
from .tools import Tools

__all__ = [
    "PROVEN",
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
    "backends",
    "holds",
    "is_within",
]

# One for each back end, the preferred one first.
_PROBES = (probe_bubblewrap, probe_nono) if sys.platform == "linux" else (probe_nono,)


def backends() -> list[Backend]:
    """The back ends that were tried on this machine, up to the first that works."""
    tried = []
    for probe in _PROBES:
        tried.append(_proven(probe()))
        if tried[-1].works:
            break
    return tried


def backend() -> Backend:
    """The first back end that works and has given its proof. If none has, one that says why not."""
    tried = backends()
    if tried[-1].works:
        return tried[-1]
    return replace(tried[0], cause=", and ".join(each.cause for each in tried))


@cache
def _proven(candidate: Backend) -> Backend:
    """The back end as it is if it holds, and otherwise as one that does not work."""
    flaw = flaw_of(candidate) if candidate.works else None
    if flaw is None:
        return candidate
    cause = f"{candidate.name} failed its proof: {flaw}"
    return replace(candidate, cause=cause, fix="race on a Linux machine where bubblewrap works")
