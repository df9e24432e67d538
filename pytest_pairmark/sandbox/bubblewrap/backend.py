"""Whether bubblewrap works on this machine, and the fix where it does not."""

import os
import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ... import process
from ...text import one_line
from ..interface import Backend
from ..policy import Policy
from .seal import ISOLATION, BubblewrapSeal

_SECONDS = 30
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
_LIFT_APPARMOR = "run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`"
_INSTALL = "run `sudo apt-get install bubblewrap`, `sudo dnf install bubblewrap` or your system's equivalent"
_GET_OVERLAYS = (
    "Sealed races copy their dependencies. Overlays are quicker, and need bubblewrap 0.11, "
    "Linux 5.11 and a TMPDIR that is not itself on an overlay"
)


@dataclass(frozen=True)
class Bubblewrap(Backend):
    name = "bubblewrap"
    program: str = ""  # the path of bwrap

    def seal(self, policy: Policy, *, must_start: bool = True) -> BubblewrapSeal:
        return BubblewrapSeal(self.program, self, policy, must_start)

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
            return _succeeds(_sealed(self.program, overlay, ["rm", "-r", f"{lower}/folder"]))

    @cached_property
    def nests(self) -> bool:
        inner = [self.program, "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "true"]
        return self.works and _succeeds(_sealed(self.program, [], inner))

    def describe(self) -> tuple[str, list[str]]:
        version = _ask([self.program, "--version"]).stdout.strip()
        if self.overlays:
            return f"{version}, with overlays", []
        return f"{version}, without overlays", [_GET_OVERLAYS]

    def remove_from_overlay(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        os.mknod(path, stat.S_IFCHR, 0)  # a whiteout: the kernel's mark for a deleted file


def probe() -> Bubblewrap:
    """What bubblewrap can do on this machine. Each installation is tried once in a process."""
    program = shutil.which("bwrap")
    if program is None:
        return Bubblewrap(cause="bubblewrap is not installed", fix=_INSTALL)
    return _tried(program)


@cache
def _tried(program: str) -> Bubblewrap:
    answer = _ask(_sealed(program, [], ["true"]))
    if answer.returncode == 0:
        return Bubblewrap(program)
    said = one_line(answer.stderr, 300) or f"it exited {answer.returncode}"
    restricted = _APPARMOR.exists() and _APPARMOR.read_text().strip() == "1"
    contained = "container" in os.environ or any(mark.exists() for mark in _CONTAINER_MARKS)
    cause, fix = diagnose(said, restricted=restricted, contained=contained)
    return Bubblewrap(program, cause=f"{cause} ({said})", fix=fix)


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


def _sealed(program: str, options: Sequence[str], command: Sequence[str]) -> list[str]:
    return [program, "--ro-bind", "/", "/", *ISOLATION, *options, "--", *command]


def _succeeds(argv: Sequence[str]) -> bool:
    """Run a trial, and do not wait for the kernel to take its seal down, as a step does.

    Unmounting an overlay first writes out all that is pending on its disk, which can take seconds.
    """
    try:
        done = subprocess.run(
            argv,
            cwd="/",
            env={"PATH": os.defpath},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0


def _ask(argv: Sequence[str]) -> process.Completed:
    return process.ask(argv, cwd=Path("/"), env={"PATH": os.defpath}, timeout=_SECONDS)
