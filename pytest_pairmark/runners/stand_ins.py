"""The scripts that stand first on a check's PATH under the names of test runners."""

import os
import shlex
import sys
from functools import cache
from pathlib import Path

from .. import process

_LAUNCH = 'folder={folder}\nprogram={program}\n. "$folder/pairmark_reporters/launch.sh"\n'
# It hands the loader's variables past the shell, as commands that `shell.sh` runs.
_BEFORE_THE_SHELL = """#!{python} -IS
import os, shlex, signal, sys
lost = [name for name in os.environ if name.startswith("DYLD_") and name.isidentifier()]
exports = [f"export {{name}}={{shlex.quote(os.environ[name])}};" for name in lost]
os.environ["PAIRMARK_LOADER"] = "".join(exports)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
os.execv("/bin/sh", ["/bin/sh", "-c", {script!r}, *sys.argv])
"""


def write_stand_in(folder: Path, program: str) -> None:
    """Write `folder/bin/program`. It is a shell script, unless starting one would lose variables."""
    script = _LAUNCH.format(folder=shlex.quote(str(folder)), program=program)
    text = f"#!/bin/sh\n{script}"
    python = folder / "python"  # a link, as the first line of a script cannot name a path with a space
    if _shell_drops_loader_variables() and " " not in str(python):
        if not python.is_symlink():
            python.symlink_to(Path(getattr(sys, "_base_executable", sys.executable)).resolve())
        text = _BEFORE_THE_SHELL.format(python=python, script=script)
    (folder / "bin" / program).write_text(text)
    (folder / "bin" / program).chmod(0o755)


@cache
def _shell_drops_loader_variables() -> bool:
    """macOS does so, unless its System Integrity Protection is off."""
    env = {"PATH": os.defpath, "DYLD_PAIRMARK": "kept"}
    return "kept" not in process.ask(["/bin/sh", "-c", "echo $DYLD_PAIRMARK"], cwd=Path("/"), env=env).stdout
