"""Running a short helper, such as a CLI with `--version`, for what it prints."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .managed import Job

_KEPT_BYTES = 8 << 20


@dataclass(frozen=True)
class Completed:
    """How a command ended, with the last 8 MiB of each stream."""

    returncode: int
    stdout: str
    stderr: str
    timed_out: bool = False


class Tail:
    """A sink that remembers the end of a stream."""

    def __init__(self, size: int = _KEPT_BYTES) -> None:
        self._size, self._kept = size, bytearray()

    def __call__(self, chunk: bytes) -> None:
        self._kept += chunk
        del self._kept[: -self._size]

    def __str__(self) -> str:
        return self._kept.decode(errors="replace")


def ask(
    argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], input: str = "", timeout: float = 60
) -> Completed:
    out, err = Tail(), Tail()
    deadline = time.monotonic() + timeout
    ended = Job(
        argv=argv, cwd=cwd, env=env, input=input.encode(), stdout=out, stderr=err, deadline=deadline
    ).run()
    return Completed(ended.code, str(out), str(err), ended.timed_out)
