"""What a seal refused, in words for the report.

The gateway knows each host that it refused. A missing tool, file or local server leaves no trace but the
process's own complaint, so its output is searched for complaints about things that the machine does have.
"""

import os
import re
import shutil
from collections.abc import Callable, Mapping
from functools import partial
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
    rb"|[Pp]ermission denied|[Oo]peration not permitted|EACCES|EPERM"
)
_LINE_END = re.compile(rb"\n|\\n")  # a CLI quotes its commands' output in JSON
_PROGRAM = re.compile(
    r"(?:^|[\s'\"‘])([\w.+-]+)['’]?: (?:command not found|not found|No such file|Permission)"
)
PATH = re.compile(r"(?<![\w./-])/[\w.+@~-]+(?:/[\w.+@~-]+)+")
_LOCAL_PORT = re.compile(r"(?:127\.0\.0\.1|localhost)(?::| port )(\d{1,5})\b")


class Withheld:
    """The refusals of one step, without repeats."""

    def __init__(self, policy: Policy, withholds: Callable[[Path], bool]) -> None:
        """`withholds` says whether the seal keeps a path of the machine from its current process."""
        self.refusals: list[Refusal] = []
        self._policy = policy
        self._withholds = withholds
        self._seen: set[str] = set()

    def add(self, kind: RefusalKind, text: str) -> None:
        refusal = Refusal(kind, one_line(text, 600))
        if len(self.refusals) < _MOST_LINES and refusal not in self.refusals:
            self.refusals.append(refusal)

    def add_host(self, host: Host, kind: RefusalKind = "host") -> None:
        if not host.is_among(map(Host.parse, self._policy.profile.telemetry)):
            wanted = host if host.is_loopback or host.port not in (80, 443) else Host(host.name)
            self.add(kind, f"the host {host} was refused: allow it with `network: {wanted}`")

    def watch(self, sink: Sink, env: Mapping[str, str]) -> Sink:
        """A sink that passes a new process's output on, and searches it for what the seal kept from it."""
        self._seen.clear()
        earlier = b""

        def hear(chunk: bytes) -> None:
            nonlocal earlier
            sink(chunk)
            text = earlier + chunk  # a complaint may come in two writes
            earlier = text[-_CONTEXT:]
            self._search(text, env)

        return hear

    def _search(self, text: bytes, env: Mapping[str, str]) -> None:
        for found in _COMPLAINT.finditer(text):
            if len(self._seen) >= _MOST_LOOKUPS:
                return
            start = _LINE_END.split(text[max(0, found.start() - _CONTEXT) : found.start()])[-1]
            end = _LINE_END.split(text[found.start() : found.end() + _CONTEXT])[0]
            self._examine(os.fsdecode(start + end), env)

    def _examine(self, complaint: str, env: Mapping[str, str]) -> None:
        for pattern, look_up in (
            (_PROGRAM, partial(self._program, env)),
            (PATH, self._path),
            (_LOCAL_PORT, self._port),
        ):
            for word in pattern.findall(complaint):
                if word not in self._seen:
                    self._seen.add(word)
                    look_up(word)

    def _program(self, env: Mapping[str, str], name: str) -> None:
        path = shutil.which(name, path=env.get("PATH"))
        if path and os.path.isabs(path):  # noqa: PTH117 (it is text)
            self._path(path)

    def _path(self, text: str) -> None:
        if text.startswith(("/proc/", "/dev/")) or not os.path.exists(text):  # noqa: PTH110 (never raises)
            return
        path = Path(os.path.normpath(text))
        profile = self._policy.profile
        if path in (*profile.files, *profile.logins) or not self._withholds(path):
            return
        real = path.resolve()
        closed = [*self._policy.answers, self._policy.root.parent]
        if holds(real, [*closed, *self._policy.checkouts]) or is_within(real, closed):
            self.add("answer", f"it looked for {path}, which no seal shows")
            return
        kind: RefusalKind = "checkout" if is_within(real, self._policy.checkouts) else "need"
        self.add(kind, f"{path} is outside the seal: allow it with `expose: {path}`")

    def _port(self, text: str) -> None:
        host = Host("127.0.0.1", int(text))
        if self._policy.hosts is None or host.is_among(self._policy.allowed_hosts):
            return
        if self._would_answer(host):
            self.add_host(host, "need")

    def _would_answer(self, host: Host) -> bool:
        """Whether a local port could have been reached without the seal."""
        try:
            connections = psutil.net_connections("tcp")
        except (psutil.Error, OSError):
            return False
        return any(
            each.status == psutil.CONN_LISTEN and each.laddr[1:] == (host.port,) for each in connections
        )
