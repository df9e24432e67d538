"""Whether sealing works on this machine, and the fix where it does not."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from .. import process
from ..text import one_line

# --disable-userns is left out on purpose: Codex makes a sandbox of its own inside the seal.
OWN_MOUNTS = ("--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
ISOLATION = (*OWN_MOUNTS, "--unshare-all", "--proc", "/proc", "--dev", "/dev")
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
_LIFT_APPARMOR = "run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`"
_INSTALL = "run `sudo apt-get install bubblewrap`, `sudo dnf install bubblewrap` or your system's equivalent"


@dataclass(frozen=True)
class Support:
    program: str = ""  # the path of bwrap
    cause: str = ""  # why sealing does not work; empty if it does
    fix: str = ""

    @property
    def works(self) -> bool:
        return not self.cause

    @cached_property
    def overlays(self) -> bool:
        """Whether a seal can write over a folder without changing it. That takes bubblewrap 0.11."""
        if not self.works:
            return False
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as top:
            lower, upper, work = (tempfile.mkdtemp(dir=top) for _ in range(3))
            Path(lower, "folder").mkdir()
            Path(lower, "folder", "file").touch()
            overlay = ["--overlay-src", lower, "--overlay", upper, work, lower]
            return _trial(self.program, overlay, ["rm", "-r", f"{lower}/folder"]).returncode == 0

    @cached_property
    def nests(self) -> bool:
        """Whether a sealed program can make a sandbox of its own, as Codex does unless it is full-auto."""
        inner = [self.program, "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "true"]
        return self.works and _trial(self.program, [], inner).returncode == 0

    @property
    def summary(self) -> str:
        """One line for `pairmark doctor`."""
        if not self.works:
            return f"does not work here: {self.cause}"
        version = _ask([self.program, "--version"]).stdout.strip()
        return f"works ({version}, {'with' if self.overlays else 'without'} overlays)"

    @property
    def advice(self) -> list[str]:
        """What the user can do about each thing that does not work."""
        if not self.works:
            return [f"To seal races, {self.fix}"]
        if self.overlays:
            return []
        return [
            "Sealed races copy their dependencies. Overlays are quicker, and need bubblewrap 0.11, "
            "Linux 5.11 and a TMPDIR that is not itself on an overlay"
        ]


def support() -> Support:
    """What this machine can do. Each bubblewrap is tried once in a process."""
    if sys.platform != "linux":
        system = "macOS" if sys.platform == "darwin" else sys.platform
        return Support(cause=f"it needs Linux, and this is {system}", fix="race in a Linux machine or in CI")
    program = shutil.which("bwrap")
    if program is None:
        return Support(cause="bubblewrap is not installed", fix=_INSTALL)
    return _tried(program)


@cache
def _tried(program: str) -> Support:
    answer = _trial(program, [], ["true"])
    if answer.returncode == 0:
        return Support(program)
    said = one_line(answer.stderr, 300) or f"it exited {answer.returncode}"
    restricted = _APPARMOR.exists() and _APPARMOR.read_text().strip() == "1"
    contained = "container" in os.environ or any(mark.exists() for mark in _CONTAINER_MARKS)
    cause, fix = diagnose(said, restricted=restricted, contained=contained)
    return Support(program, f"{cause} ({said})", fix)


def diagnose(said: str, *, restricted: bool, contained: bool) -> tuple[str, str]:
    """The cause and the fix of bubblewrap's error. `restricted`: AppArmor limits user namespaces."""
    # AppArmor lets the namespace be made, and refuses its first use. A container refuses sooner.
    if re.search("uid map|RTM_NEWADDR", said) or (restricted and not contained):
        return "AppArmor blocks user namespaces, as on Ubuntu 24.04 and GitHub's runners", _LIFT_APPARMOR
    if "Unknown option" in said:
        return "bubblewrap is too old", "install version 0.4 or later"
    if contained:
        return (
            "this container may not make namespaces",
            "start it with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
            "--security-opt systempaths=unconfined`",
        )
    return (
        "user namespaces are switched off",
        "run `sudo sysctl -w user.max_user_namespaces=15000`, and on Debian also "
        "`sudo sysctl -w kernel.unprivileged_userns_clone=1`",
    )


def _trial(program: str, options: Sequence[str], command: Sequence[str]) -> process.Completed:
    return _ask([program, "--ro-bind", "/", "/", *ISOLATION, *options, "--", *command])


def _ask(argv: Sequence[str]) -> process.Completed:
    return process.ask(argv, cwd=Path("/"), env={"PATH": os.defpath}, timeout=30)
