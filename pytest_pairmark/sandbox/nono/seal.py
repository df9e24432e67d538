"""Running the processes of one step under nono."""

import os
import secrets
import socket
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from ... import process
from .. import files
from ..gateway import Gateway
from ..interface import Backend
from ..policy import PYTHON, Policy
from ..seal import Seal
from .denials import Denials
from .homes import Homes, mirrored
from .rules import Rules, shown_by

_LAUNCHER = Path(__file__).with_name("launcher.py")
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
# Claude Code has a variable of its own, and zsh one for its here-documents.
_TEMPORARY_VARIABLES = {"TMPDIR": "", "TMP": "", "TEMP": "", "CLAUDE_CODE_TMPDIR": "", "TMPPREFIX": "/zsh"}
_LONGEST_TMPDIR = 50  # a socket's whole path must fit in 104 bytes
_KEYCHAINS = "Library/Keychains"
_CERTIFICATES = "/etc/ssl/cert.pem"


class NonoSeal(Seal):
    """A seal made of rules on paths and ports. `library` is the folder of nono's package."""

    def __init__(self, library: Path, backend: Backend, policy: Policy, must_start: bool) -> None:
        self._denials = Denials(policy)
        super().__init__(backend, policy, must_start, self._denials)
        self._library = library
        self._rules: Rules | None = None
        self._homes: Homes | None = None
        self._variables: dict[str, str] = {}

    @contextmanager
    def _prepared(self, job: process.Job, state: Path) -> Iterator[None]:
        policy, home = self._policy, _home(job.env)
        # A guarded and a confined process may share a tree, and the second must not find the first's links.
        own = state / ("g" if policy.keeps_machine else "c")
        own.mkdir(exist_ok=True)
        own.chmod(0o700)  # an earlier process may have closed it
        on_macos = sys.platform == "darwin"
        keychains = [home / _KEYCHAINS] if on_macos and home and policy.profile.keychain else []
        self._rules = self._denials.rules = rules = Rules(policy, home, [own, *keychains])
        self._variables = {}
        with ExitStack() as stack:
            if not policy.keeps_machine:
                self._homes = self._denials.homes = homes = Homes(policy, home, own)
                homes.link(path for path in (*shown_by(policy), *keychains) if rules.access(path) != "none")
                self._variables = homes.environment(job.env, rules)
            elif home and not on_macos and rules.is_split(home):
                self._variables = {"HOME": str(stack.enter_context(mirrored(home, own, rules)))}
            if not (policy.keeps_machine and on_macos):
                temporary = stack.enter_context(_temporary_folder(own))
                self._variables |= {name: f"{temporary}{end}" for name, end in _TEMPORARY_VARIABLES.items()}
            if on_macos and self.limits_network and not keychains and "SSL_CERT_FILE" not in job.env:
                self._variables["SSL_CERT_FILE"] = _CERTIFICATES  # the system's own are in the Keychain
            yield

    def _private_place(self, path: Path) -> tuple[Path, Path] | None:
        return self._homes.place(path) if self._homes else None

    def _launch(self, job: process.Job) -> tuple[process.Exit, bool]:
        assert self._rules
        words = [f"{access}:{path}" for path, access in self._rules.by_path.items()]
        env = dict(job.env)
        with ExitStack() as stack:
            if self.limits_network:
                gateway = Gateway(self._policy.allowed_hosts, job.env, self._withheld.add_host)
                proxy = stack.enter_context(_served(gateway))
                env = gateway.environment() | dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{proxy}")
                words += [f"port:{port}" for port in (proxy, *gateway.local_ports)]
            ours, theirs = map(stack.enter_context, socket.socketpair())
            launcher = [
                str(PYTHON),
                "-I",
                "-S",
                "-B",
                str(_LAUNCHER),
                str(self._library),
                str(theirs.fileno()),
            ]
            argv = [*launcher, *words, "--", *job.argv]
            ended = replace(job, argv=argv, env=env | self._variables, pass_fds=[theirs.fileno()]).run()
            theirs.sendall(b".")  # so that there is something to read
            return ended, ours.recv(64).startswith(b"started")


def _home(env: Mapping[str, str]) -> Path | None:
    """The user's HOME. A container gives `/` to a user who has none."""
    home = Path(env.get("HOME", ""))
    return home if home.is_absolute() and home.name else None


@contextmanager
def _temporary_folder(own: Path) -> Iterator[Path]:
    """The seal's folder for temporary files, by a path that leaves room for the names of sockets."""
    with files.opened(own, Path("tmp")):
        folder = own / "tmp"
    if len(os.fsencode(folder)) <= _LONGEST_TMPDIR or not os.access("/tmp", os.W_OK):
        yield folder
        return
    link = Path(f"/tmp/pairmark-{secrets.token_hex(6)}")
    link.symlink_to(folder)
    process.watcher.delete_at_exit(link)
    try:
        yield link
    finally:
        link.unlink(missing_ok=True)
        process.watcher.delete_at_exit(link, doomed=False)


@contextmanager
def _served(gateway: Gateway) -> Iterator[int]:
    """Serve the gateway's proxy on a free port of this machine."""
    ours, theirs = socket.socketpair()
    with socket.create_server(("127.0.0.1", 0), backlog=128) as proxy, ours, theirs:
        thread = threading.Thread(target=gateway.serve, args=(proxy,), kwargs={"until": theirs}, daemon=True)
        thread.start()
        try:
            yield proxy.getsockname()[1]
        finally:
            ours.shutdown(socket.SHUT_RDWR)
            thread.join()
