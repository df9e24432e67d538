"""What a seal refused, in words for the report.

The gateway knows each host that it refused. A missing tool, file or local server leaves no trace but the
process's own complaint, so its output is searched for complaints about things that the machine does have.
"""

import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

from ..process import Sink
from ..text import one_line
from .hosts import Host
from .interface import Refusal, RefusalKind
from .policy import Policy, holds, is_within

_MOST_LINES = 20
_MOST_LOOKUPS = 500
_CONTEXT = 400  # bytes either side of a complaint
_COMPLAINT = re.compile(
    rb"not found|No such file|ENOENT|[Cc]an(?:no|')t open|find module|ECONNREFUSED|Failed to connect"
)
_LINE_END = re.compile(rb"\n|\\n")  # a CLI quotes its commands' output in JSON
_PROGRAM = re.compile(r"(?:^|[\s'\"‘])([\w.+-]+)['’]?: (?:command not found|not found|No such file)")
_PATH = re.compile(r"(?<![\w./-])/[\w.+@~-]+(?:/[\w.+@~-]+)+")
_LOCAL_PORT = re.compile(r"(?:127\.0\.0\.1|localhost)(?::| port )(\d{1,5})\b")


class Withheld:
    """The refusals of one step, without repeats."""

    def __init__(self) -> None:
        self._refusals: dict[Refusal, None] = {}

    def refusals(self) -> list[Refusal]:
        return list(self._refusals)

    def add(self, kind: RefusalKind, text: str) -> None:
        if len(self._refusals) < _MOST_LINES:
            self._refusals[Refusal(kind, one_line(text, 600))] = None

    def add_host(self, host: Host, kind: RefusalKind = "host") -> None:
        wanted = host if host.is_loopback or host.port not in (80, 443) else Host(host.name)
        self.add(kind, f"the host {host} was refused: allow it with `network: {wanted}`")


class Complaints:
    """Reads a sealed process's output for what it missed because of the seal."""

    def __init__(
        self,
        withheld: Withheld,
        *,
        env: Mapping[str, str],
        withholds: Callable[[Path], bool],
        policy: Policy,
        allowed: Sequence[Host] | None,
    ) -> None:
        self._withheld = withheld
        self._env = env
        self._withholds = withholds
        self._policy = policy
        self._allowed = allowed
        self._seen: set[str] = set()

    def before(self, sink: Sink) -> Sink:
        """A sink that reads each chunk and passes it on."""
        earlier = b""

        def hear(chunk: bytes) -> None:
            nonlocal earlier
            sink(chunk)
            text = earlier + chunk  # a complaint may come in two writes
            earlier = text[-_CONTEXT:]
            self._search(text)

        return hear

    def _search(self, text: bytes) -> None:
        for found in _COMPLAINT.finditer(text):
            if len(self._seen) >= _MOST_LOOKUPS:
                return
            start = _LINE_END.split(text[max(0, found.start() - _CONTEXT) : found.start()])[-1]
            end = _LINE_END.split(text[found.start() : found.end() + _CONTEXT])[0]
            line = os.fsdecode(start + end)
            for pattern, look_up in (
                (_PROGRAM, self._program),
                (_PATH, self._path),
                (_LOCAL_PORT, self._port),
            ):
                for word in pattern.findall(line):
                    if word not in self._seen:
                        self._seen.add(word)
                        look_up(word)

    def _program(self, name: str) -> None:
        path = shutil.which(name, path=self._env.get("PATH"))
        if path and os.path.isabs(path):  # noqa: PTH117 (it is text)
            self._path(path)

    def _path(self, text: str) -> None:
        if text.startswith(("/proc/", "/dev/")) or not os.path.exists(text):  # noqa: PTH110 (never raises)
            return
        path = Path(os.path.normpath(text))
        if not self._withholds(path):
            return
        real = path.resolve()
        closed = [*self._policy.answers, self._policy.root.parent]
        if holds(real, [*closed, *self._policy.checkouts]) or is_within(real, closed):
            self._withheld.add("answer", f"it looked for {path}, which no seal shows")
            return
        kind: RefusalKind = "checkout" if is_within(real, self._policy.checkouts) else "need"
        self._withheld.add(kind, f"{path} is outside the seal: allow it with `expose: {path}`")

    def _port(self, text: str) -> None:
        host = Host("127.0.0.1", int(text))
        if self._allowed is None or host.is_among(self._allowed):
            return
        connections = psutil.net_connections("tcp")
        if any(each.status == psutil.CONN_LISTEN and each.laddr[1:] == (host.port,) for each in connections):
            self._withheld.add_host(host, "need")
