"""A process that cleans up after its owner, however the owner ends.

`finally` covers Ctrl-C, but not SIGKILL or a crashed worker. The watcher waits in a session of its own
for its pipe to close, then ends the marked processes and deletes the folders that it was told of.
Deleting there also keeps large trees off the owner's clock.
"""

import atexit
import json
import os
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path

from .marks import STEPS_PER_OWNER, Mark

# It imports nothing of ours unless a step was cut short, so that it starts and ends quickly.
_PROGRAM = """
import json, subprocess, sys
held = {}
for line in sys.stdin:
    key, value = json.loads(line)
    held[key] = value
folders = [folder for folder, doomed in held.items() if doomed is True]
if held.pop("steps", 0):
    sys.path[:] = json.loads(sys.argv[2])
    from pytest_pairmark.process.marks import Mark, end
    end(lambda: Mark(int(sys.argv[1])).bearers(folders=folders))
if folders:
    if subprocess.call(["rm", "-rf", "--", *folders]):
        subprocess.call(["chmod", "-R", "u+rwX", *folders])
        subprocess.call(["rm", "-rf", "--", *folders])
if folders := [folder for folder, doomed in held.items() if doomed == "if empty"]:
    subprocess.call(["rmdir", "--", *folders])
"""
_SMALL_CLEAN_UP = 0.5


class Watcher:
    def __init__(self) -> None:
        self._owner = secrets.randbits(38) + 1
        self._steps = count(1)
        self._running = 0
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self.dismiss)

    def begin_step(self) -> Mark:
        with self._lock:
            self._running += 1
            self._tell("steps", self._running)
            return Mark(self._owner, next(self._steps) % STEPS_PER_OWNER)

    def end_step(self) -> None:
        with self._lock:
            self._running -= 1
            self._tell("steps", self._running)

    def delete_at_exit(self, folder: Path, doomed: bool = True) -> None:
        self._tell(str(folder), doomed)

    def delete_at_exit_if_empty(self, folder: Path) -> None:
        self._tell(str(folder), "if empty")

    def dismiss(self) -> None:
        """Have it clean up now. A small clean-up is waited for; a large one goes on by itself."""
        with self._lock:
            process, self._process = self._process, None
        if process and process.stdin:
            with suppress(BrokenPipeError):
                process.stdin.close()
            reaper = threading.Thread(target=process.wait, daemon=True)
            with suppress(RuntimeError):  # no new threads while the interpreter exits
                reaper.start()
                reaper.join(_SMALL_CLEAN_UP)

    def _tell(self, key: str, value: int | str) -> None:
        with self._lock:
            if self._process is None:
                search_path = [str(Path(__file__).parents[2]), *map(os.path.abspath, sys.path)]
                self._process = subprocess.Popen(
                    [sys.executable, "-I", "-S", "-c", _PROGRAM, str(self._owner), json.dumps(search_path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    bufsize=0,
                    cwd="/",
                    start_new_session=True,
                )
            assert self._process.stdin
            with suppress(BrokenPipeError):  # an agent's `pkill python` must not end the race
                self._process.stdin.write(json.dumps([key, value]).encode() + b"\n")


watcher = Watcher()
