"""Whether nono can seal on this machine."""

import sys
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ..interface import Backend
from ..policy import Policy
from .launcher import load_nono
from .seal import NonoSeal

_NEWER_KERNEL = "use Linux 6.7 or later with Landlock switched on, or bubblewrap"
_NO_NAMESPACES = (
    "This seal has no /tmp or network of its own: a step must use $TMPDIR, and an agent can serve only on "
    "the ports in `network`"
)
_NO_SCOPES = "Before Linux 6.12, a sealed process can send signals to your other processes"
_UNTRIED = "Sealing on macOS has never been run by its authors. It rests on the proof above"


@dataclass(frozen=True)
class Nono(Backend):
    name = "nono"
    library: Path = Path()  # the folder of the package
    mechanism: str = ""
    advice: tuple[str, ...] = ()

    def seal(self, policy: Policy, *, must_start: bool = True) -> NonoSeal:
        return NonoSeal(self.library, self, policy, must_start)

    @property
    def nests(self) -> bool:
        """Landlock forbids mounts, and Seatbelt forbids a second profile."""
        return False

    def describe(self) -> tuple[str, list[str]]:
        return f"nono, with {self.mechanism}", [_NO_NAMESPACES, *self.advice]


@cache
def probe() -> Nono:
    """What nono can do on this machine."""
    package = find_spec("nono_py")
    if package is None or package.origin is None:
        return Nono(cause="nono-py is not installed", fix="install pytest-pairmark again")
    library = Path(package.origin).parent
    if sys.platform == "darwin":
        return Nono(library, "Seatbelt", (_UNTRIED,))
    try:
        landlock = load_nono(str(library)).detect_abi()
    except (ImportError, RuntimeError) as error:
        return Nono(cause=f"Landlock is not available ({error})", fix=_NEWER_KERNEL)
    if not landlock.has_network:
        return Nono(cause="this kernel's Landlock cannot limit the network", fix=_NEWER_KERNEL)
    return Nono(library, f"Landlock {landlock.version}", () if landlock.has_scoping else (_NO_SCOPES,))
